import { FAMILIES, type Family } from '../cidr.ts';
import { isInternet, PUBLIC } from '../traffic/addresses.ts';
import { servicesOpenToInternet } from '../traffic/internet.ts';
import { overlap, subtract, type Ranges } from '../traffic/ranges.ts';
import { pathsAt, shiftsOf } from './changes.ts';
import { internetEnd, subnetEnd, type Placement } from './ends.ts';
import { isForReplies } from './faults.ts';
import type { Network, Subnet } from './network.ts';
import { passageOf, stepsWhere, type Answer, type Hop, type Step } from './path.ts';
import type { Revisions, Site } from './sites.ts';
import { LINKS } from './tables.ts';
import { pathsBetween } from './walk.ts';

/** Ports of a host or a resource that a change opens to the internet. */
export interface Exposure {
  services: Ranges;
  /** Whether the internet gets there. With `no`, only its groups let it in. */
  answer: Answer;
  cause?: Step;
}

export function exposureOf(revisions: Revisions, internet: Site, site: Site): Exposure | undefined {
  const compared = FAMILIES.map((family) => ({ family, paths: pathsAt(revisions, internet, site, family) }));
  const gained = compared
    .flatMap(({ family, paths }) => shiftsOf({ from: internet, to: site, family }, paths, 'attacker'))
    .filter(({ effect }) => effect === 'gained');
  for (const [answer, shifts] of [
    ['yes', gained.filter(({ certain }) => certain)],
    ['unknown', gained],
  ] as const) {
    const services = servicesOpenToInternet(shifts);
    if (services.length > 0)
      return { services, answer, cause: shifts.find((shift) => overlap(shift.services, services))?.cause };
  }
  const services = subtract(admitted(site.after), admitted(site.before));
  if (services.length === 0) return undefined;
  // A path that was unknown, and still is, shows no gain, although a group now surely lets it in.
  const path = compared
    .flatMap(({ paths }) => paths.after)
    .find((one) => overlap(passageOf(one, 'attacker').possible, services));
  if (!path) return { services, answer: 'no' };
  const [cause] = stepsWhere(({ check }) => check === 'group', { path, services, sender: 'attacker' });
  return { services, answer: 'unknown', cause };
}

function admitted(placement: Placement | undefined): Ranges {
  return servicesOpenToInternet(placement?.groups?.flatMap(({ ingress }) => ingress.byAddress.rules) ?? []);
}

/**
 * Whether an ACL entry that lets the internet in on these services may expose a host of the subnet. Only an entry for
 * replies can be cleared: a Network Load Balancer, which no manifest places, brings clients' own addresses anywhere.
 */
export function mayBeExposed(network: Network, subnet: Subnet, services: Ranges): boolean {
  const table = network.tableOf(subnet);
  const leadsOutOfSight = (family: Family): boolean =>
    !table || isInternet(table.routedTo(PUBLIC[family], ({ type }) => LINKS.includes(type)));
  if (!services.every(isForReplies) || FAMILIES.some(leadsOutOfSight)) return true;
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
