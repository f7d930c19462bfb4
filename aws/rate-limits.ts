import type { AwsService } from './transport.ts';

export interface RateLimit {
  size: number;
  refillPerSecond: number;
}

type Row = [operations: RegExp, size: number, refillPerSecond: number];

/** AWS's buckets. Each action has its own, per account and region. The first match wins. */
const LIMITS: Record<AwsService, Row[]> = {
  ec2: [
    [/^Describe(SecurityGroupReferences|StaleSecurityGroups)$/, 20, 5],
    [/^(Describe|Get|List|Search)/, 100, 20],
    [/^(Create|Delete)Tags$/, 100, 10],
    [/^(CreateLaunchTemplateVersion|ModifyLaunchTemplate|TerminateInstances)$/, 100, 5],
    [/^(Create|Delete)NatGateway$|VpcEndpointServiceConfigurations?$/, 10, 1],
    [/^(Run|Start)Instances$/, 5, 2],
    [/^(Create|Modify|Delete)VpcEndpoints?$/, 4, 0.3],
    [/./, 50, 5],
  ],
  wafv2: [
    [/^(GetWebACLForResource|ListResourcesForWebACL)$/, 1, 1],
    [/^(Get|List|Describe)/, 1, 5],
    [/^(Associate|Disassociate)WebACL$/, 1, 0.5],
    [/./, 1, 1],
  ],
  'service-quotas': [[/./, 5, 5]],
  sts: [[/./, 50, 50]],
};

/** Our share of an action's bucket, which the whole account draws on. */
export function rateLimitOf(service: AwsService, operation: string, share: number): RateLimit {
  const [, size, refill] = LIMITS[service].find(([operations]) => operations.test(operation)) as Row;
  return { size: Math.max(1, size * share), refillPerSecond: refill * share };
}

export function isRead(operation: string): boolean {
  return /^(Describe|Get|List|Check)/.test(operation);
}
