import type { EC2, SecurityGroupRule } from '@aws-sdk/client-ec2';
import type { Call } from './proxy/faults.ts';
import type { Sandbox } from './sandbox.ts';
import { until } from './wait.ts';

export const operations = (calls: Call[]) => calls.map(({ operation }) => operation);

/** The names of the AWS writes that are sent while `action` runs. */
export async function writesDuring({ proxy }: Sandbox, action: () => unknown): Promise<string[]> {
  const start = proxy.calls.length;
  await action();
  return operations(proxy.writes(start));
}

const PAUSE_BETWEEN_SWEEPS_MS = 500;

/**
 * Waits until the controller has come back to AWS several times, which is how a test shows that something does not
 * happen. Returns the names of the writes sent meanwhile.
 */
export function writesOverSweeps(sandbox: Sandbox, sweeps = 2): Promise<string[]> {
  const { calls } = sandbox.proxy;
  const start = calls.length;
  const visits = () => {
    const times: number[] = [];
    for (const { time, write } of calls.slice(start)) {
      if (!write && time - (times.at(-1) ?? 0) >= PAUSE_BETWEEN_SWEEPS_MS) times.push(time);
    }
    return times.length;
  };
  // A sweep is known to be over only when the next has begun.
  return writesDuring(sandbox, () => until(`${sweeps} sweeps`, () => visits() > sweeps));
}

/** A group's rules in AWS, sorted, as text such as `in tcp 443 10.0.0.0/8 (description)`. */
export async function rulesOf(ec2: EC2, groupId: string): Promise<string[]> {
  const Filters = [{ Name: 'group-id', Values: [groupId] }];
  const { SecurityGroupRules = [] } = await ec2.describeSecurityGroupRules({ Filters });
  return SecurityGroupRules.map(ruleText).sort();
}

function ruleText(rule: SecurityGroupRule): string {
  const { IsEgress, IpProtocol, FromPort = -1, ToPort = -1, Description } = rule;
  const ports = FromPort === ToPort ? String(FromPort) : `${FromPort}..${ToPort}`;
  const peer = rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId;
  const protocol = IpProtocol === '-1' ? 'all' : IpProtocol;
  return [IsEgress ? 'out' : 'in', protocol, ports !== '-1' && ports, peer, Description && `(${Description})`]
    .filter(Boolean)
    .join(' ');
}

export async function tagsOf(ec2: EC2, id: string): Promise<Record<string, string>> {
  const { Tags = [] } = await ec2.describeTags({ Filters: [{ Name: 'resource-id', Values: [id] }] });
  return Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
}

/** The ids of the account's VPCs, apart from the default one. */
export async function vpcIds(ec2: EC2): Promise<string[]> {
  const { Vpcs = [] } = await ec2.describeVpcs({});
  return Vpcs.filter(({ IsDefault }) => !IsDefault).map(({ VpcId }) => VpcId!);
}

/** The ids of a VPC's groups, apart from the default one. */
export async function groupIds(ec2: EC2, vpcId: string): Promise<string[]> {
  const { SecurityGroups = [] } = await ec2.describeSecurityGroups({ Filters: [{ Name: 'vpc-id', Values: [vpcId] }] });
  return SecurityGroups.filter(({ GroupName }) => GroupName !== 'default').map(({ GroupId }) => GroupId!);
}

/** Waits for an Event about the object that satisfies `accept`. */
export function eventAbout({ kube }: Sandbox, target: string, accept: (event: Record<string, any>) => unknown) {
  return until(`an Event about ${target}`, async () => {
    const events = await kube.events(target);
    const found = events.find(accept);
    if (!found) throw new Error(events.map(({ type, reason, message }) => `\n${type} ${reason}: ${message}`).join(''));
    return found;
  });
}
