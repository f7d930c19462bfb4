/** Words that ACK spells in capitals, as Go does. */
const INITIALISMS =
  'ACL AMI API ARN ARNs CIDR CPU DNS EBS EC2 ENA GPU HTTP IAM ID IDs IO IOPS IP IPs IPv4 IPv6 KMS RAM TCP UDP URI URL VCPU VPC';
const SPELLING = new Map(INITIALISMS.split(' ').map((word) => [word.toLowerCase(), word]));

/** Names whose words cannot be told apart by their capitals. */
const IRREGULAR: Record<string, string> = {
  IP: 'iP',
  JA3Fingerprint: 'ja3Fingerprint',
  JA4Fingerprint: 'ja4Fingerprint',
  RamDiskId: 'ramDiskID',
  VCpuCount: 'vCPUCount',
};

/** ACK's name for a member of an SDK structure: `KmsKeyId` is `kmsKeyID`. */
export function ackNameOf(member: string): string {
  const [first = '', ...rest] = member.match(/[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+/g) ?? [];
  return (
    IRREGULAR[member] ?? first.toLowerCase() + rest.map((word) => SPELLING.get(word.toLowerCase()) ?? word).join('')
  );
}
