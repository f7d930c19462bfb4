import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import type { PrefixListSpec } from '../../core/ec2/prefix-list/schema.ts';
import { DIRECTIONS, isCidr, type Direction, type Entry } from '../../core/ec2/security-group/entries.ts';
import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { entriesOn, type LiveGroup } from '../../core/ec2/security-group/observe.ts';
import type { GroupSpec, Rule } from '../../core/ec2/security-group/schema.ts';
import { compareRules } from '../../core/ec2/security-group/update.ts';
import { planContext } from '../../core/plan/context.ts';
import { assumeLive } from '../../core/plan/planner.ts';
import { remembered } from '../../core/remembered.ts';
import { addressesOf, ALL_ADDRESSES, ALL_IPV4 } from '../../core/traffic/addresses.ts';
import type { Ranges } from '../../core/traffic/ranges.ts';
import { servicesOf } from '../../core/traffic/services.ts';
import { finding } from '../findings.ts';
import { mergeEffects, type Effects, type Finding } from '../report.ts';
import type { ChangeSet, Subject, Time } from '../change-set.ts';
import { lossFindings, openingFindings, trafficOf, type Flow } from './flows.ts';
import { explainQuotas } from './quotas.ts';

type Group = Subject<GroupSpec>;

const NO_CONTEXT = planContext();

/** The traffic and the quota of each group that changes, or that uses a prefix list that does. */
export function explainGroups(changeSet: ChangeSet): Partial<Effects> {
  const lists = new Set(changeSet.changed(managedPrefixList).map(({ id }) => id));
  const explained = changeSet
    .ofKind(securityGroup)
    .filter(
      ({ before, after }) =>
        before !== after ||
        [after?.ingressRules, after?.egressRules].flatMap((rules) => listsIn(rules)).some((id) => lists.has(id)),
    )
    .map((group) => explainGroup(group, changeSet));
  return mergeEffects(explained);
}

export function listsIn(rules: readonly Rule[] = []): string[] {
  return rules.flatMap(({ prefixListIDs = [] }) => prefixListIDs.flatMap(({ prefixListID }) => prefixListID ?? []));
}

function explainGroup(group: Group, changeSet: ChangeSet): Effects {
  const { before, after, named } = group;
  const live = group.observed?.live as LiveGroup | undefined;
  const entriesAt = (time: Time, direction: Direction): Entry[] => {
    const spec = group[time];
    return spec ? entriesOn(live ?? (assumeLive(spec, group.id, NO_CONTEXT) as LiveGroup), spec, direction) : [];
  };
  const everywhere = changeSet.hasIpv6((after ?? before)?.vpcID) ? ALL_ADDRESSES : ALL_IPV4;
  const directions = DIRECTIONS.map((direction) => {
    const [earlier, later] = [entriesAt('before', direction), entriesAt('after', direction)];
    const flows = { before: flowsOf(earlier, 'before', changeSet), after: flowsOf(later, 'after', changeSet) };
    // Live, the rules that another controller keeps in the group count too.
    const { present = earlier, kept = [] } = live && after ? compareRules(after, live, direction, NO_CONTEXT) : {};
    const counted = {
      direction,
      before: present,
      after: [...later, ...kept],
      quota: group.observed?.facts?.ruleQuota?.value,
    };
    return {
      traffic: trafficOf(named, { direction, ...flows, everywhere }),
      ...(after && explainQuotas(group, counted, changeSet)),
    };
  });
  const effects = mergeEffects(directions);
  const findings = after ? [...openingFindings(group, effects.traffic), ...lossFindings(group, effects.traffic)] : [];
  return mergeEffects([effects, { findings: [...findings, ...egressFindings(group)] }]);
}

const listAddresses = new WeakMap<PrefixListSpec, Ranges>();

export function addressesOfList(list: PrefixListSpec): Ranges {
  return remembered(listAddresses, list, ({ entries = [] }) => addressesOf(entries.map(({ cidr }) => cidr)));
}

export function flowsOf(entries: readonly Entry[], time: Time, changeSet: ChangeSet): Flow[] {
  return entries.map((entry) => {
    const { peer, ports, description } = entry;
    const list = changeSet.find(managedPrefixList, peer)?.[time];
    const name = changeSet.facts[time].prefixLists?.[peer]?.name;
    return {
      services: servicesOf(ports),
      addresses: list ? addressesOfList(list) : addressesOf([peer]),
      label: isCidr(entry) ? undefined : changeSet.label(peer) + (name ? ` (${name})` : ''),
      note: description && `"${description}"`,
    };
  });
}

/** AWS's console and other tools give a group all egress by default, so the lack of it surprises. */
function egressFindings(group: Group): Finding[] {
  const { before, after } = group;
  if (!after || after.egressRules || (before && !before.egressRules)) return [];
  const predicate = 'allows no outbound traffic: egressRules that are absent or empty mean none.';
  return [finding('no-egress', group, predicate, before ? 'warning' : 'note')];
}
