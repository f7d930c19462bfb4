import { DIRECTIONS, type Direction } from '../../core/ec2/security-group/entries.ts';
import { networkAcl } from '../../core/ec2/routing/network-acl/kind.ts';
import { inRuleOrder, type AclEntry, type NetworkAclSpec } from '../../core/ec2/routing/network-acl/schema.ts';
import {
  DEFAULT_ENTRIES,
  describeEntry,
  describeMatch,
  regionOf,
  trafficClasses,
} from '../../core/ec2/routing/network-acl/traffic.ts';
import { subnetsOf } from '../../core/ec2/routing/network-acl/update.ts';
import { routeTable } from '../../core/ec2/routing/route-table/kind.ts';
import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { SubnetSpec } from '../../core/ec2/subnet/schema.ts';
import { mayBeExposed } from '../../core/network/exposure.ts';
import type { Network } from '../../core/network/network.ts';
import type { Ranges } from '../../core/traffic/ranges.ts';
import { packetsOf, regionsOf, subtractPackets, unitePackets, type Packets } from '../../core/traffic/packets.ts';
import { asSet, groupedBy, listed } from '../../core/values.ts';
import { finding, type Topic } from '../findings.ts';
import { mergeEffects, type Effects, type Finding } from '../report.ts';
import type { ChangeSet, Subject, Time } from '../change-set.ts';
import type { Networks } from '../paths/networks.ts';
import { lossFindings, openingFindings, trafficOf, type Flow } from './flows.ts';

type Acl = Subject<NetworkAclSpec>;

/** The traffic of each ACL that changes, and of each subnet that comes under another. */
export function explainAcls(changeSet: ChangeSet, { after: network }: Networks): Partial<Effects> {
  const changed = changeSet.changed(networkAcl);
  const ofAcls = changed.flatMap((acl) => {
    const { before, after } = acl;
    if (!after) return [];
    const kept = before ? subnetsOf(after).filter((id) => subnetsOf(before).includes(id)) : [];
    const note = kept.length > 0 ? `guards ${listed(kept.map((id) => changeSet.label(id)))}` : undefined;
    const effects = compareEntries(
      acl,
      { before: before?.entries ?? [], after: after.entries ?? [] },
      note,
      exposureOf(subnetsOf(after), changeSet, network),
    );
    // A new ACL changes traffic only for the subnets that come under it.
    return { traffic: effects.traffic, findings: [...(before ? effects.findings : []), ...shadows(acl)] };
  });
  const ids = asSet(
    changed.flatMap(({ before, after }) => [before, after].flatMap((spec) => (spec ? subnetsOf(spec) : []))),
  );
  const guardsAt = (time: Time): Map<string, Acl> =>
    new Map(changeSet.ofKind(networkAcl).flatMap((acl) => subnetsOf(acl[time] ?? {}).map((id) => [id, acl] as const)));
  const [earlier, later] = [guardsAt('before'), guardsAt('after')];
  return mergeEffects([
    ...ofAcls,
    ...ids.map((id) => explainSubnet(id, [earlier.get(id), later.get(id)], changeSet, network)),
  ]);
}

function explainSubnet(
  id: string,
  [was, now]: (Acl | undefined)[],
  changeSet: ChangeSet,
  network: Network,
): Partial<Effects> {
  const own = changeSet.find(subnet, id);
  if (was === now || (own && !(own.before && own.after))) return {};
  const topic = own ?? { named: { kind: 'Subnet', namespace: '', name: changeSet.label(id).replace(/^Subnet /, '') } };
  const nameOf = (acl: Acl | undefined): string =>
    acl ? changeSet.label(acl.id) : 'the default ACL (taken to allow all)';
  const hasIpv6 = own ? isDualStack(own) : changeSet.hasIpv6((now?.after ?? was?.before)?.vpcID);
  const entriesOf = (spec: NetworkAclSpec | undefined): AclEntry[] =>
    spec ? (spec.entries ?? []) : DEFAULT_ENTRIES.filter(({ cidrBlock }) => cidrBlock ?? hasIpv6);
  const entries = { before: entriesOf(was?.before), after: entriesOf(now?.after) };
  return compareEntries(
    topic,
    entries,
    `moves from ${nameOf(was)} to ${nameOf(now)}`,
    exposureOf([id], changeSet, network),
  );
}

function isDualStack({ before, after }: Subject<SubnetSpec>): boolean {
  return Boolean(before?.ipv6CIDRBlock && after?.ipv6CIDRBlock);
}

/** Whether the internet may get to one of the subnets. An ACL that guards none in sight may guard any. */
function exposureOf(ids: readonly string[], changeSet: ChangeSet, network: Network): (services: Ranges) => boolean {
  const isRoutedByOthers = (id: string): boolean => {
    const own = changeSet.find(subnet, id);
    return [own, changeSet.find(routeTable, own?.after?.routeTables?.[0] ?? '')].some((one) =>
      one?.latest.directives.ignoredFields.some((field) => field.startsWith('route')),
    );
  };
  return (services) =>
    ids.length === 0 || ids.some((id) => isRoutedByOthers(id) || mayBeExposed(network, network.subnet(id), services));
}

function compareEntries(
  topic: Topic,
  entries: Record<Time, AclEntry[]>,
  note: string | undefined,
  isExposed: (services: Ranges) => boolean,
): Pick<Effects, 'traffic' | 'findings'> {
  const traffic = DIRECTIONS.flatMap((direction) =>
    trafficOf(topic.named, {
      direction,
      before: allowedBy(entries.before, direction, note),
      after: allowedBy(entries.after, direction, note),
      isExposed: direction === 'ingress' ? isExposed : undefined,
    }),
  );
  return { traffic, findings: [...openingFindings(topic, traffic), ...lossFindings(topic, traffic)] };
}

function allowedBy(entries: readonly AclEntry[], direction: Direction, note: string | undefined): Flow[] {
  const ordered = inRuleOrder(entries.filter(({ egress = false }) => egress === (direction === 'egress')));
  let denied: Packets = [];
  return ordered.flatMap((entry) => {
    const whole = regionOf(entry);
    if (entry.ruleAction === 'allow') {
      return regionsOf(subtractPackets(packetsOf(whole), denied)).map((part) => ({ ...part, whole, note }));
    }
    denied = unitePackets([denied, packetsOf(whole)]);
    return [];
  });
}

/** Allows that the change leaves with nothing to decide, because denies come first. */
function shadows(acl: Acl): Finding[] {
  const known = new Set(shadowedIn(acl.before?.entries ?? []).map(({ allow }) => describeMatch(allow)));
  return shadowedIn(acl.after?.entries ?? [])
    .filter(({ allow }) => !known.has(describeMatch(allow)))
    .map(({ allow, denies }) =>
      finding(
        'acl-rule-shadowed',
        acl,
        `never reaches "${describeEntry(allow)}", because "${listed(denies)}" comes first.`,
      ),
    );
}

function shadowedIn(entries: readonly AclEntry[]): { allow: AclEntry; denies: string[] }[] {
  const classes = trafficClasses(entries);
  return entries.flatMap((allow) => {
    const deciders = classes.flatMap((matching) => (matching.includes(allow) ? (matching[0] ?? []) : []));
    const isShadowed = allow.ruleAction === 'allow' && deciders.every(({ ruleAction }) => ruleAction === 'deny');
    return isShadowed ? { allow, denies: [...groupedBy(deciders, describeEntry).keys()] } : [];
  });
}
