import { DIRECTIONS, type Direction } from '../../core/ec2/security-group/entries.ts';
import { canonicalProtocol } from '../../core/ec2/security-group/protocol.ts';
import { networkAcl } from '../../core/ec2/routing/network-acl/kind.ts';
import { inRuleOrder, type AclEntry, type NetworkAclSpec } from '../../core/ec2/routing/network-acl/schema.ts';
import { describeEntry, describeMatch, trafficClasses } from '../../core/ec2/routing/network-acl/traffic.ts';
import { subnetsOf } from '../../core/ec2/routing/network-acl/update.ts';
import { subnet } from '../../core/ec2/subnet/kind.ts';
import { asSet, groupedBy, listed } from '../../core/values.ts';
import { finding, type Topic } from '../findings.ts';
import { mergeEffects, type Effects, type Finding } from '../report.ts';
import type { Scene, Subject, Time } from '../scene.ts';
import { addressesOf } from './addresses.ts';
import { lossFindings, openingFindings, remainder, trafficOf, type Flow } from './flows.ts';
import { servicesOf } from './services.ts';

type Acl = Subject<NetworkAclSpec>;

/** What a VPC's default ACL holds until someone edits it. */
const ALLOW_ALL: AclEntry[] = [false, true].map((egress) => ({
  ruleNumber: 100,
  egress,
  ruleAction: 'allow',
  protocol: '-1',
  cidrBlock: '0.0.0.0/0',
}));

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
  return mergeEffects([...ofAcls, ...ids.map((id) => explainSubnet(id, scene))]);
}

function explainSubnet(id: string, scene: Scene): Partial<Effects> {
  const guardAt = (time: Time): Acl | undefined =>
    scene.ofKind(networkAcl).find(({ [time]: spec }) => spec && subnetsOf(spec).includes(id));
  const [was, now] = [guardAt('before'), guardAt('after')];
  const own = scene.find(subnet, id);
  if (was === now || (own && !(own.before && own.after))) return {};
  const topic = own ?? { named: { kind: 'Subnet', namespace: '', name: scene.label(id).replace(/^Subnet /, '') } };
  const nameOf = (acl: Acl | undefined): string => (acl ? scene.label(acl.id) : 'the default ACL (taken to allow all)');
  const entries = {
    before: was ? (was.before?.entries ?? []) : ALLOW_ALL,
    after: now ? (now.after?.entries ?? []) : ALLOW_ALL,
  };
  return compareEntries(topic, entries, `moves from ${nameOf(was)} to ${nameOf(now)}`);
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
  return ordered.flatMap((entry, index) => {
    if (entry.ruleAction === 'deny') return [];
    const denies = ordered.slice(0, index).filter(({ ruleAction }) => ruleAction === 'deny');
    const whole = regionOf(entry);
    return remainder(whole, denies.map(regionOf)).map((part) => ({ ...part, whole, note }));
  });
}

function regionOf({ protocol, portRange, icmpTypeCode, cidrBlock, ipv6CIDRBlock }: AclEntry): Flow {
  const { from: fromPort, to: toPort } = portRange ?? { from: icmpTypeCode?.type_, to: icmpTypeCode?.code };
  return {
    services: servicesOf({ ipProtocol: canonicalProtocol(protocol), fromPort, toPort }),
    addresses: addressesOf([cidrBlock ?? ipv6CIDRBlock ?? '']),
  };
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
