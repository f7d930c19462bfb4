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
import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { SubnetSpec } from '../../core/ec2/subnet/schema.ts';
import { packetsOf, regionsOf, subtractPackets, unitePackets, type Packets } from '../../core/traffic/packets.ts';
import { asSet, groupedBy, listed } from '../../core/values.ts';
import { finding, type Topic } from '../findings.ts';
import { mergeEffects, type Effects, type Finding } from '../report.ts';
import type { Scene, Subject, Time } from '../scene.ts';
import { lossFindings, openingFindings, trafficOf, type Flow } from './flows.ts';

type Acl = Subject<NetworkAclSpec>;

/** The traffic of each ACL that changes, and of each subnet that comes under another. */
export function explainAcls(scene: Scene): Partial<Effects> {
  const changed = scene.changed(networkAcl);
  const ofAcls = changed.flatMap((acl) => {
    const { before, after } = acl;
    if (!after) return [];
    const kept = before ? subnetsOf(after).filter((id) => subnetsOf(before).includes(id)) : [];
    const note = kept.length > 0 ? `guards ${listed(kept.map((id) => scene.label(id)))}` : undefined;
    const effects = compareEntries(acl, { before: before?.entries ?? [], after: after.entries ?? [] }, note);
    // A new ACL changes traffic only for the subnets that come under it.
    return { traffic: effects.traffic, findings: [...(before ? effects.findings : []), ...shadows(acl)] };
  });
  const ids = asSet(
    changed.flatMap(({ before, after }) => [before, after].flatMap((spec) => (spec ? subnetsOf(spec) : []))),
  );
  const guardsAt = (time: Time): Map<string, Acl> =>
    new Map(scene.ofKind(networkAcl).flatMap((acl) => subnetsOf(acl[time] ?? {}).map((id) => [id, acl] as const)));
  const [earlier, later] = [guardsAt('before'), guardsAt('after')];
  return mergeEffects([...ofAcls, ...ids.map((id) => explainSubnet(id, [earlier.get(id), later.get(id)], scene))]);
}

function explainSubnet(id: string, [was, now]: (Acl | undefined)[], scene: Scene): Partial<Effects> {
  const own = scene.find(subnet, id);
  if (was === now || (own && !(own.before && own.after))) return {};
  const topic = own ?? { named: { kind: 'Subnet', namespace: '', name: scene.label(id).replace(/^Subnet /, '') } };
  const nameOf = (acl: Acl | undefined): string => (acl ? scene.label(acl.id) : 'the default ACL (taken to allow all)');
  const hasIpv6 = own ? isDualStack(own) : scene.hasIpv6((now?.after ?? was?.before)?.vpcID);
  const entriesOf = (spec: NetworkAclSpec | undefined): AclEntry[] =>
    spec ? (spec.entries ?? []) : DEFAULT_ENTRIES.filter(({ cidrBlock }) => cidrBlock ?? hasIpv6);
  const entries = { before: entriesOf(was?.before), after: entriesOf(now?.after) };
  return compareEntries(topic, entries, `moves from ${nameOf(was)} to ${nameOf(now)}`);
}

function isDualStack({ before, after }: Subject<SubnetSpec>): boolean {
  return Boolean(before?.ipv6CIDRBlock && after?.ipv6CIDRBlock);
}

function compareEntries(
  topic: Topic,
  entries: Record<Time, AclEntry[]>,
  note: string | undefined,
): Pick<Effects, 'traffic' | 'findings'> {
  const traffic = DIRECTIONS.flatMap((direction) =>
    trafficOf(topic.named, {
      direction,
      before: allowedBy(entries.before, direction, note),
      after: allowedBy(entries.after, direction, note),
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
