import { FAMILIES, type Family } from '../cidr.ts';
import { packetsOf, regionsOf, subtractPackets, unitePackets, type Packets, type Region } from '../traffic/packets.ts';
import { overlap, sameRanges, union, type Ranges } from '../traffic/ranges.ts';
import type { Placement } from './ends.ts';
import { newlyUnanswered } from './faults.ts';
import type { Network } from './network.ts';
import { passageOf, stepsWhere, type Passage, type Path, type Sender, type Step } from './path.ts';
import { sitesOf, type Revisions, type Site, type Time } from './sites.ts';
import { Touched } from './touched.ts';
import { pathsBetween } from './walk.ts';

/** How many pairs of sites inside the VPCs are compared for one change. Pairs with the internet are all compared. */
export const MOST_PAIRS = 20_000;

/** A path that is gained or lost. For one with the internet, `addresses` are those on that side. */
export interface Shift extends Region {
  effect: 'gained' | 'lost';
  /** False when the answer is unknown before or after. */
  certain: boolean;
  from: Site;
  to: Site;
  family: Family;
  cause: Step | undefined;
}

export interface NetworkChanges {
  shifts: Shift[];
  /** Requests that now arrive, and whose replies an ACL drops. */
  unanswered: { from: Site; to: Site; services: Ranges; blocker: Step }[];
  /** The sites whose paths may have changed. */
  touched: Site[];
  internet: Site;
  /** There were more than `MOST_PAIRS`. */
  incomplete: boolean;
}

export function changesBetween(revisions: Revisions): NetworkChanges {
  const [internet, ...sites] = sitesOf(revisions) as [Site, ...Site[]];
  const touched = new Touched(revisions, sites);
  const changes: NetworkChanges = { shifts: [], unanswered: [], touched: [], internet, incomplete: false };
  const compared = new Map<Site, Set<Site>>();
  let pairs = 0;
  for (const site of sites) {
    const scope = touched.scopeOf(site);
    if (scope.length === 0) continue;
    changes.touched.push(site);
    if (site.after.subnet) compareBothWays(revisions, internet, site, changes);
    // A new subnet under the default ACL reaches what its neighbours do, which is no news.
    if (changes.incomplete || (site.type === 'subnet' && !site.before && !site.after.subnet?.acl)) continue;
    const peers = touched.peersOf(site, scope).filter((peer) => !compared.get(peer)?.has(site));
    compared.set(site, new Set(peers));
    changes.incomplete = (pairs += peers.length) > MOST_PAIRS;
    for (const peer of changes.incomplete ? [] : peers) compareBothWays(revisions, site, peer, changes);
  }
  return changes;
}

function compareBothWays(revisions: Revisions, a: Site, b: Site, changes: NetworkChanges): void {
  for (const family of FAMILIES) {
    for (const [from, to] of [
      [a, b],
      [b, a],
    ] as const) {
      if (from.after.opens?.possible.length === 0 || !(from.after.subnet ?? to.after.subnet)) continue;
      const paths = pathsAt(revisions, from, to, family);
      if (!isNewSubnetInside(from, to)) changes.shifts.push(...shiftsOf({ from, to, family }, paths, 'client'));
      changes.unanswered.push(...newlyUnanswered(paths).map((found) => ({ from, to, ...found })));
    }
  }
}

function isNewSubnetInside(...sites: Site[]): boolean {
  return (
    sites.some(({ type, before }) => type === 'subnet' && !before) && sites.every(({ type }) => type !== 'internet')
  );
}

export function pathsAt(revisions: Revisions, from: Site, to: Site, family: Family): Record<Time, Path[]> {
  const within = (network: Network, client?: Placement, server?: Placement): Path[] =>
    client && server ? pathsBetween(network, { from: client, to: server, family }) : [];
  return {
    before: within(revisions.before, from.before, to.before),
    after: within(revisions.after, from.after, to.after),
  };
}

type Between = Pick<Shift, 'from' | 'to' | 'family'>;
type Judged = Passage & { path: Path };

/** The addresses by which a path is told from the others between the same sites. */
function addressesOf({ from, to }: Between, { source, destination }: Path): Ranges {
  if (from.type === 'internet') return source;
  return to.type === 'internet' ? destination : union([...source, ...destination]);
}

export function shiftsOf(between: Between, paths: Record<Time, Path[]>, sender: Sender): Shift[] {
  const [before = [], after = []] = [paths.before, paths.after].map((some) =>
    some.map((path): Judged => ({ path, ...passageOf(path, sender) })),
  );
  if (before.length === after.length && before.every((was, index) => isSame(was, after[index] as Judged))) return [];
  const packetsAt = (judged: Judged[], bound: keyof Passage): Packets =>
    unitePackets(judged.map((one) => packetsOf({ services: one[bound], addresses: addressesOf(between, one.path) })));
  const [was, now] = [before, after].map((judged) => ({
    sure: packetsAt(judged, 'sure'),
    possible: packetsAt(judged, 'possible'),
  })) as [Bounds, Bounds];
  const isKnown = [...before, ...after].every(({ sure, possible }) => sameRanges(sure, possible));
  return (['lost', 'gained'] as const).flatMap((effect) => {
    const [more, less] = effect === 'lost' ? [was, now] : [now, was];
    const certain = subtractPackets(more.sure, less.possible);
    const all = isKnown
      ? certain
      : unitePackets([subtractPackets(more.sure, less.sure), subtractPackets(more.possible, less.possible)]);
    return [certain, subtractPackets(all, certain)].flatMap((packets) =>
      regionsOf(packets).map((region) => {
        const shift = { ...between, ...region, effect, certain: packets === certain };
        return { ...shift, cause: causeOf(shift, { before, after }, sender) };
      }),
    );
  });
}

type Bounds = Record<keyof Passage, Packets>;

function isSame(a: Judged, b: Judged): boolean {
  return (
    sameRanges(a.sure, b.sure) &&
    sameRanges(a.possible, b.possible) &&
    sameRanges(a.path.source, b.path.source) &&
    sameRanges(a.path.destination, b.path.destination)
  );
}

/** The obstacle that a lost path meets, or for one that is gained what now stands where its obstacle stood. */
function causeOf(
  shift: Omit<Shift, 'cause'>,
  { before, after }: Record<Time, Judged[]>,
  sender: Sender,
): Step | undefined {
  const { effect, services, addresses } = shift;
  const steps = (judged: Judged[], isOpen: boolean, isWanted: Parameters<typeof stepsWhere>[0]): Iterable<Step> => {
    const near = judged.filter(({ path }) => overlap(addressesOf(shift, path), addresses));
    const { path } =
      near.find(({ possible, sure }) => overlap(isOpen ? possible : sure, services) === isOpen) ?? near[0] ?? {};
    return path ? stepsWhere(isWanted, { path, services, sender }) : [];
  };
  if (effect === 'lost') {
    const [blocker] = steps(after, false, ({ answer }) => answer === 'no');
    return blocker ?? [...steps(after, false, ({ answer }) => answer === 'unknown')][0];
  }
  const sortOf = ({ leg, check }: Pick<Step, 'leg' | 'check'>): string =>
    `${leg} ${check === 'no-route' ? 'route' : check}`;
  const obstacles = new Set(
    Array.from(
      steps(before, false, ({ answer }) => answer !== 'yes'),
      sortOf,
    ),
  );
  const [earlier = [], later = []] = [before, after].map((judged) => [
    ...steps(judged, judged === after, (step) => obstacles.has(sortOf(step))),
  ]);
  return later.find(({ text }) => !earlier.some((step) => step.text === text));
}
