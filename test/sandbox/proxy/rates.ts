import { isRead, type Request } from './model.ts';

type Rate = [size: number, refillPerSecond: number];

const ec2Rates: [RegExp, Rate][] = [
  [/^(Create|Delete)Tags$/, [100, 10]],
  [/^(CreateLaunchTemplateVersion|ModifyLaunchTemplate|TerminateInstances)$/, [100, 5]],
  [/^Describe(SecurityGroupReferences|StaleSecurityGroups)$/, [20, 5]],
  [/^(Create|Delete)NatGateway$|^(Create|Modify|Delete)VpcEndpointServiceConfigurations?$/, [10, 1]],
  [/^(Run|Start)Instances$/, [5, 2]],
  [/^(Create|Modify|Delete)VpcEndpoints?$/, [4, 0.3]],
];

const wafRates: [RegExp, Rate][] = [
  [/^(GetWebACLForResource|ListResourcesForWebACL)$/, [1, 1]],
  [/^(Associate|Disassociate)WebACL$/, [1, 0.5]],
  [/^(Get|List|Describe)/, [5, 5]],
];

function rateOf({ service, operation, input }: Request): Rate | undefined {
  const listed = (rates) => rates.find(([pattern]) => pattern.test(operation))?.[1];
  if (service === 'wafv2') return listed(wafRates) ?? [1, 1];
  if (service !== 'ec2') return undefined;
  const unbounded = Object.keys(input).length === 0;
  if (unbounded && /^Describe(SecurityGroups|Instances|NetworkInterfaces)$/.test(operation)) return [50, 10];
  return listed(ec2Rates) ?? (isRead(operation) ? [100, 20] : [50, 5]);
}

/** AWS's token buckets. The returned function takes a token, and says whether there was one. */
export function tokenBuckets() {
  const buckets = new Map<string, { tokens: number; at: number }>();
  return (request: Request, now: number) => {
    const rate = rateOf(request);
    if (!rate) return true;
    const [size, refill] = rate;
    const key = [request.account, request.region, request.service, request.operation, size].join();
    const last = buckets.get(key) ?? { tokens: size, at: now };
    const tokens = Math.min(size, last.tokens + ((now - last.at) * refill) / 1000);
    // Rounding must not refuse a caller that keeps exactly to the rate.
    const allowed = tokens > 1 - 1e-9;
    buckets.set(key, { tokens: allowed ? tokens - 1 : tokens, at: now });
    return allowed;
  };
}
