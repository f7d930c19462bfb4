import type { Resource } from '../analysis/inventory.ts';
import { hostEnd, internetEnd, subnetEnd, type End, type Host, type Placement } from './ends.ts';
import { membersOf } from './members.ts';
import type { Network } from './network.ts';

export type Time = 'before' | 'after';

/** The network at two revisions. */
export interface Revisions extends Record<Time, Network> {
  /** The ids of the objects that differ in more than their tags. */
  changed: ReadonlySet<string>;
  /** They are where the head says at both times, as a declaration moves no workload. */
  hosts: readonly Host[];
}

/** One placement of an end that the head has, and the same one in the base unless it is new. */
export interface Site {
  title: string;
  type: 'internet' | 'subnet' | 'host' | 'resource';
  resource?: Resource<unknown>;
  vpcId: string;
  before: Placement | undefined;
  after: Placement;
}

/** The internet first, then hosts and resources, then subnets. */
export function sitesOf(revisions: Revisions): Site[] {
  const placed = (time: Time): { key: string; end: End; type: Site['type']; placement: Placement }[] => {
    const network = revisions[time];
    const hosts = revisions.hosts.filter(({ subnets, securityGroups = [] }) =>
      [...subnets, ...securityGroups].every((id) => network.inventory.has(id)),
    );
    const ends = {
      internet: [internetEnd(network)],
      host: hosts.map((host) => hostEnd(network, host)),
      resource: membersOf(network),
      subnet: network.subnets.map((subnet) => subnetEnd(subnet, 'yes')),
    };
    return (['internet', 'host', 'resource', 'subnet'] as const).flatMap((type) =>
      ends[type].flatMap((end) =>
        end.placements.map((placement) => ({
          key: `${end.resource?.id ?? end.title} ${placement.subnet?.id}`,
          end,
          type,
          placement,
        })),
      ),
    );
  };
  const earlier = new Map(placed('before').map(({ key, placement }) => [key, placement]));
  return placed('after').map(({ key, end: { title, resource }, type, placement: after }) => {
    const vpcId = after.subnet?.vpc.id ?? after.endpoint?.spec?.vpcID ?? '';
    // A VPC that comes or goes does not change what the internet is.
    return { title, type, resource, vpcId, before: type === 'internet' ? after : earlier.get(key), after };
  });
}
