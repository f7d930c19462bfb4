import { titleOf, type Resource } from '../analysis/inventory.ts';
import { isCidr, type Direction, type Entry } from '../ec2/security-group/entries.ts';
import { describePorts } from '../ec2/security-group/protocol.ts';
import { addressesOf } from '../traffic/addresses.ts';
import type { Region } from '../traffic/packets.ts';
import { overlap, union, type Ranges } from '../traffic/ranges.ts';
import { ALL_SERVICES, servicesOf } from '../traffic/services.ts';
import { listed } from '../values.ts';
import { AddressRules } from './filters.ts';
import type { Answer, Hop, Reason } from './path.ts';
import { describeAnyOf } from './ports.ts';

export interface GroupRule extends Region {
  /** The id of the group that it names. */
  peerGroup?: string;
  explain: () => Reason;
}

export interface GroupRules {
  byAddress: AddressRules<GroupRule>;
  byGroup: GroupRule[];
  /** Rules that may match any peer, as Git does not have their list, or the group itself. */
  unknown: GroupRule[];
}

export interface Group {
  id: string;
  title: string;
  resource?: Resource<unknown>;
  /** The ids of the prefix lists that it uses. */
  lists: string[];
  /** Its entries, which tell whether a group that is no object has changed. */
  keys: string[];
  ingress: GroupRules;
  egress: GroupRules;
}

export interface PeerLookups {
  label(id: string): string;
  /** Undefined for a list that is not in Git. */
  list(id: string): Ranges | undefined;
}

/** A group from the entries of both directions. */
export function groupOf(
  owner: Pick<Group, 'id' | 'resource'> & { title?: string },
  entries: readonly Entry[],
  lookups: PeerLookups,
): Group {
  const { id, resource, title = resource ? titleOf(resource) : id } = owner;
  const rulesOf = (direction: Direction): GroupRules => {
    const [byAddress, byGroup, unknown]: [GroupRule[], GroupRule[], GroupRule[]] = [[], [], []];
    for (const entry of entries.filter((one) => one.direction === direction)) {
      const { peer, peerType, ports } = entry;
      const addresses = isCidr(entry) ? addressesOf([peer]) : peerType === 'group' ? [] : lookups.list(peer);
      const explain = (): Reason => {
        const allowed = `${describePorts(ports)} ${direction === 'ingress' ? 'from' : 'to'} ${lookups.label(peer)}`;
        return { text: `${title} allows ${allowed}${addresses ? '' : ', a list that is not in Git'}`, resource };
      };
      const rule = { services: servicesOf(ports), addresses: addresses ?? [], explain };
      if (peerType === 'group') byGroup.push({ ...rule, peerGroup: peer });
      else (addresses ? byAddress : unknown).push(rule);
    }
    return { byAddress: new AddressRules(byAddress), byGroup, unknown };
  };
  const lists = entries.filter(({ peerType }) => peerType === 'prefixList').map(({ peer }) => peer);
  return {
    id,
    title,
    resource,
    lists,
    keys: entries.map(({ key }) => key),
    ingress: rulesOf('ingress'),
    egress: rulesOf('egress'),
  };
}

export function unknownGroup(id: string, title: string): Group {
  const explain = (): Reason => ({ text: `the rules of ${title} are not in Git` });
  const rules = {
    byAddress: new AddressRules([]),
    byGroup: [],
    unknown: [{ services: ALL_SERVICES, addresses: [], explain }],
  };
  return { id, title, lists: [], keys: [], ingress: rules, egress: rules };
}

/** The other end, as the groups of this end see it. */
export interface Peer {
  /** A part of its addresses that none of the groups divides. */
  part: Ranges;
  /** Whether a rule that names this group matches it. */
  isMember: (group: string) => Answer;
  /** Rules that someone else may have added for it. */
  added?: GroupRule;
}

/** The groups of one interface add up to one allow list. */
export function groupHop(groups: readonly Group[], direction: Direction, { part, isMember, added }: Peer): Hop {
  const [sure, doubtful]: [GroupRule[], GroupRule[]] = [[], added ? [added] : []];
  for (const { [direction]: rules } of groups) {
    sure.push(...rules.byAddress.matching(part));
    doubtful.push(...rules.unknown);
    for (const rule of rules.byGroup) {
      const answer = isMember(rule.peerGroup ?? '');
      if (answer === 'yes') sure.push(rule);
      if (answer === 'unknown') doubtful.push(inDoubt(rule));
    }
  }
  const allowed = servicesOfAll(sure);
  return {
    check: 'group',
    sure: allowed,
    possible: doubtful.length > 0 ? union([...allowed, ...servicesOfAll(doubtful)]) : allowed,
    explain(services) {
      const [matching, perhaps] = [sure, doubtful].map((rules) =>
        rules.filter((rule) => overlap(rule.services, services)),
      );
      const reasons = (matching?.length ? matching : (perhaps ?? [])).map((rule) => rule.explain());
      if (reasons[0])
        return {
          ...reasons[0],
          text: listed(
            reasons.map(({ text }) => text),
            3,
          ),
        };
      const titles = listed(groups.map(({ title }) => title));
      return {
        text: `no ${direction} rule of ${titles} allows ${describeAnyOf(services)}`,
        resource: groups[0]?.resource,
      };
    },
  };
}

function servicesOfAll(rules: readonly GroupRule[]): Ranges {
  return rules.length === 1 ? (rules[0] as GroupRule).services : union(rules.flatMap(({ services }) => services));
}

function inDoubt(rule: GroupRule): GroupRule {
  const explain = (): Reason => {
    const reason = rule.explain();
    return { ...reason, text: `${reason.text}, but whether that reference matches on this path is not known` };
  };
  return { ...rule, explain };
}
