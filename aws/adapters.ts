import type { Adapter } from './adapter.ts';
import { computeAdapters } from './ec2/compute/adapters.ts';
import { connectivityAdapters } from './ec2/connectivity/adapters.ts';
import { prefixListAdapter } from './ec2/prefix-list.ts';
import { routingAdapters } from './ec2/routing/adapters.ts';
import { securityGroupAdapter } from './ec2/security-group.ts';
import { subnetAdapter } from './ec2/subnet.ts';
import { vpcAdapter } from './ec2/vpc.ts';
import { wafAdapters } from './wafv2/adapters.ts';

export const adapters: readonly Adapter[] = [
  vpcAdapter,
  subnetAdapter,
  securityGroupAdapter,
  prefixListAdapter,
  ...routingAdapters,
  ...connectivityAdapters,
  ...computeAdapters,
  ...wafAdapters,
];
