import { FAMILIES } from '../cidr.ts';
import { servicesOpenToInternet } from '../traffic/internet.ts';
import { overlap, subtract, type Ranges } from '../traffic/ranges.ts';
import { pathsAt, shiftsOf } from './changes.ts';
import { internetEnd, subnetEnd, type Placement } from './ends.ts';
import type { Network, Subnet } from './network.ts';
import { passageOf, type Answer, type Hop, type Step } from './path.ts';
import type { Revisions, Site } from './sites.ts';
import { pathsBetween } from './walk.ts';

/** Ports of a host or a resource that a change opens to the internet. */
export interface Exposure {
  services: Ranges;
  /** Whether the internet gets there. With `no`, only its groups let it in. */
  answer: Answer;
  cause?: Step;
}

export function exposureOf(revisions: Revisions, internet: Site, site: Site): Exposure | undefined {
  const gained = FAMILIES.flatMap((family) =>
    shiftsOf({ from: internet, to: site, family }, pathsAt(revisions, internet, site, family), 'attacker'),
  ).filter(({ effect }) => effect === 'gained');
  for (const [answer, shifts] of [
    ['yes', gained.filter(({ certain }) => certain)],
    ['unknown', gained],
  ] as const) {
    const services = servicesOpenToInternet(shifts);
    if (services.length > 0)
      return { services, answer, cause: shifts.find((shift) => overlap(shift.services, services))?.cause };
  }
  const services = subtract(admitted(site.after), admitted(site.before));
  return services.length > 0 ? { services, answer: 'no' } : undefined;
}

function admitted(placement: Placement | undefined): Ranges {
  return servicesOpenToInternet(placement?.groups?.flatMap(({ ingress }) => ingress.byAddress.rules) ?? []);
}

/** Whether the gateways and routes may bring the internet to a host of the subnet, whatever the ACL says today. */
export function mayBeExposed(network: Network, subnet: Subnet, services: Ranges): boolean {
  const [from, to] = [internetEnd(network), subnetEnd(subnet, 'yes')].map(({ placements }) => placements[0]) as [
    Placement,
    Placement,
  ];
  const unfiltered = (hops: Hop[]): Hop[] => hops.filter(({ check }) => check !== 'acl');
  return FAMILIES.flatMap((family) => pathsBetween(network, { from, to, family })).some((path) => {
    const replies = path.replies.map((stretch) => ({ ...stretch, hops: unfiltered(stretch.hops) }));
    return overlap(passageOf({ ...path, request: unfiltered(path.request), replies }, 'attacker').possible, services);
  });
}
