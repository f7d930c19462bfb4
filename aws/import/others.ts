import { OWNER_TAG } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import { show } from '../../core/values.ts';

const ACK_TAG = 'services.k8s.aws/controller-version';
/** Default tags of ACK's chart, which others use too. */
const CHART_TAGS = ['app.kubernetes.io/managed-by', 'kro.run/kro-version'];

/** Tags by which a controller or a service marks what it keeps in its own state. The first match names the owner. */
const OWNERS: Readonly<Record<string, string>> = {
  [OWNER_TAG]: 'an ackord object',
  [ACK_TAG]: 'an ACK object',
  'elbv2.k8s.aws/cluster': 'the AWS Load Balancer Controller',
  'karpenter.sh/nodepool': 'Karpenter',
  'karpenter.k8s.aws/cluster': 'Karpenter',
  'aws:autoscaling:groupName': 'an Auto Scaling group',
  'aws:ec2:fleet-id': 'an EC2 fleet',
  'aws:eks:cluster-name': 'EKS',
  'eks:cluster-name': 'EKS',
  'aws:cloudformation:stack-name': 'a CloudFormation stack',
  FMManaged: 'Firewall Manager',
};

/** What AWS says in the same words about resources of many kinds. */
interface Provenance {
  OwnerId?: string;
  Operator?: { Managed?: boolean };
  RequesterManaged?: boolean;
  ServiceManaged?: string;
  ManagedByFirewallManager?: boolean;
}

/** Why this account cannot manage the resource at all, if it cannot. */
export function foreignReason(raw: unknown, account: string): string | undefined {
  const { OwnerId = account, Operator, RequesterManaged, ServiceManaged, ManagedByFirewallManager } = raw as Provenance;
  if (OwnerId !== account) return `it belongs to ${OwnerId === 'AWS' ? 'AWS' : `account ${OwnerId}`}`;
  const isManaged = Operator?.Managed || RequesterManaged || ServiceManaged || ManagedByFirewallManager;
  return isManaged ? 'an AWS service manages it' : undefined;
}

export function ownerReason({ tags }: Live): string | undefined {
  const key = Object.keys(OWNERS).find((candidate) => Object.hasOwn(tags, candidate));
  return key && `it belongs to ${OWNERS[key]} (${key} is ${show(tags[key])})`;
}

/** Whether a tag is one that AWS, ACK or ackord sets by itself. */
export function isAutomaticTag(key: string, { tags }: Live): boolean {
  return /^(aws:|ackord\/|services\.k8s\.aws\/)/i.test(key) || (CHART_TAGS.includes(key) && ACK_TAG in tags);
}
