import { Inventory, titleOf } from '../../core/analysis/inventory.ts';
import { compact, groupedBy, sameValue, show } from '../../core/values.ts';
import { idleRulesOf } from '../../core/wafv2/evaluate/compare/idle-rules.ts';
import { openingsBetween, type Opening } from '../../core/wafv2/evaluate/compare/openings.ts';
import { TooHard } from '../../core/wafv2/evaluate/compare/solver.ts';
import { firewallOf } from '../../core/wafv2/evaluate/firewall.ts';
import { MATCHING_FIELDS, nameAt, setsIn, specAt } from '../../core/wafv2/evaluate/referenced.ts';
import { sameFirewall, type Firewall } from '../../core/wafv2/evaluate/steps.ts';
import { ipSet } from '../../core/wafv2/ip-set.ts';
import { regexPatternSet } from '../../core/wafv2/regex-pattern-set.ts';
import { ruleGroup } from '../../core/wafv2/rule-group.ts';
import { rulesToAws, type RulesSpec } from '../../core/wafv2/rules.ts';
import { webAcl } from '../../core/wafv2/web-acl/kind.ts';
import { annotationOf } from '../../plugin/annotations.ts';
import { identityOf } from '../../plugin/objects.ts';
import type { ChangeSet, Subject, Time } from '../change-set.ts';
import { finding, type Topic } from '../findings.ts';
import { standInOf } from '../knowledge.ts';
import type { SideObject, Sides } from '../pairs.ts';
import type { Finding } from '../report.ts';
import { causeIn, describeOpenings, loosenedSettings } from './waf-causes.ts';

type Inventories = Record<Time, Inventory>;

const NO_FIREWALL: Firewall = { steps: [], defaultAction: 'allow', labellers: [] };
const TOO_HARD = 'its rules are too entangled for the two sides to be compared';

function wafSubjects({ subjects }: ChangeSet): Subject[] {
  return subjects.filter(({ kind }) => kind.service === webAcl.service);
}

function ignoredAt({ base, latest }: Subject, time: Time): readonly string[] {
  return ((time === 'before' && base) || latest).directives.ignoredFields;
}

function isUnchanged(subject: Subject): boolean {
  return subject.before === subject.after && sameValue(ignoredAt(subject, 'before'), ignoredAt(subject, 'after'));
}

function inventoriesOf(changeSet: ChangeSet): Inventories {
  const at = (time: Time): Inventory =>
    new Inventory(
      wafSubjects(changeSet).map((subject) => ({
        ...subject.named,
        id: standInOf(subject),
        spec: subject[time],
        ignoredFields: ignoredAt(subject, time),
      })),
    );
  return { before: at('before'), after: at('after') };
}

/** Warns of every edit that cannot be shown to let nothing more through, and of rules that newly do nothing. */
export function checkProtection(changeSet: ChangeSet): Finding[] {
  if (wafSubjects(changeSet).every(isUnchanged)) return [];
  const inventories = inventoriesOf(changeSet);
  const firewallAt = (subject: Subject<RulesSpec>, time: Time): Firewall | undefined =>
    subject[time] && firewallOf(subject[time], inventories[time]);
  const withFirewalls = (subject: Subject<RulesSpec>): Revised => ({
    subject,
    before: firewallAt(subject, 'before'),
    after: firewallAt(subject, 'after'),
  });
  const acls = changeSet.ofKind(webAcl).map(withFirewalls);
  const used = new Set(acls.flatMap(({ before, after }) => (before && after?.steps.map(({ group }) => group)) ?? []));
  const groups = changeSet.ofKind(ruleGroup).filter(({ after }) => !used.has(after?.name));
  const edits = [...acls, ...groups.map(withFirewalls)].flatMap((revised) => [
    ...weakening(revised, inventories),
    ...newlyIdle(revised),
  ]);
  return [...edits, ...resourceMoves(acls), ...setsUsedElsewhere(changeSet, inventories.after)];
}

/** An edit to a set that no rule here uses may open or close, for all that these manifests say. */
function setsUsedElsewhere(changeSet: ChangeSet, inventory: Inventory): Finding[] {
  const edited = [...changeSet.changed(ipSet), ...changeSet.changed(regexPatternSet)].filter(
    ({ before, after }) => before && after && MATCHING_FIELDS.some((field) => !sameValue(before[field], after[field])),
  );
  if (edited.length === 0) return [];
  const used = [...inventory.ofKind(webAcl), ...inventory.ofKind(ruleGroup)]
    .flatMap(({ spec }) => setsIn(rulesToAws(spec ?? {})))
    .map(({ kind, arn }) =>
      kind === 'IPSet' ? specAt(ipSet, arn, inventory) : specAt(regexPatternSet, arn, inventory),
    );
  const predicate = 'is used by no rule in these manifests, so whether its edit lets more through is unknown.';
  return edited
    .filter(({ after }) => !used.includes(after))
    .map((set) => finding('waf-weakened', set, predicate, 'note'));
}

interface Revised extends Record<Time, Firewall | undefined> {
  subject: Subject<RulesSpec>;
}

function unlessTooHard<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof TooHard) return undefined;
    throw error;
  }
}

/** What more gets through, in words. Empty if nothing does. */
function describeLoss(pairs: [Firewall, Firewall][], causeOf: (opening: Opening) => string): string {
  const openings = unlessTooHard(() => pairs.flatMap(([before, after]) => openingsBetween(before, after)));
  return openings ? describeOpenings(openings, causeOf) : TOO_HARD;
}

function weakening({ subject, before, after }: Revised, inventories: Inventories): Finding[] {
  if (!before || !after || !subject.before || !subject.after) return [];
  const pairs: [Firewall, Firewall][] = [[before, after]];
  // A group that no ACL here uses may be followed by any rule, also by one that blocks everything.
  if (subject.kind.name === ruleGroup.name) {
    pairs.push([
      { ...before, defaultAction: 'block' },
      { ...after, defaultAction: 'block' },
    ]);
  }
  const edit = { firewalls: { before, after }, inventories };
  const ofRules = sameFirewall(before, after) ? '' : describeLoss(pairs, (opening) => causeIn(edit, opening));
  const loss = [ofRules, ...loosenedSettings(subject.before, subject.after, before)].filter(Boolean).join('; ');
  return loss ? [finding('waf-weakened', subject, `may let more through: ${loss}.`)] : [];
}

function newlyIdle({ subject, before, after }: Revised): Finding[] {
  if (!after || (before && sameFirewall(before, after))) return [];
  const now = unlessTooHard(() => idleRulesOf(after)) ?? [];
  const was = (now.length > 0 && before && unlessTooHard(() => idleRulesOf(before))) || [];
  return now
    .filter(({ rule, mayBeMeant }) => !was.some((old) => old.rule === rule && old.mayBeMeant === mayBeMeant))
    .map(({ rule, why, mayBeMeant }) =>
      finding('waf-rule-idle', subject, `has the rule ${show(rule)}, which ${why}.`, mayBeMeant ? 'note' : 'warning'),
    );
}

function moveFindings(
  topic: Topic,
  move: string,
  before: Firewall | undefined,
  after: Firewall | undefined,
): Finding[] {
  const causeOf = ({ stoppedBy }: Opening): string =>
    `what ${stoppedBy ? `rule ${show(stoppedBy.name)}` : 'the default action'} stops`;
  const loss = before && after ? describeLoss([[before, after]], causeOf) : 'one of the two is not in these manifests';
  return loss ? [finding('waf-weakened', topic, `${move}, and may let more through: ${loss}.`)] : [];
}

function resourceMoves(acls: readonly Revised[]): Finding[] {
  const arnsOf = ({ subject }: Revised, time: Time): string[] => (subject[time]?.resourceARNs ?? []) as string[];
  return acls.flatMap((from) => {
    const takerOf = (arn: string): number => acls.findIndex((acl) => arnsOf(acl, 'after').includes(arn));
    // An ACL that lists no resource leaves its associations alone.
    const keepsAll = from.after !== undefined && arnsOf(from, 'after').length === 0;
    return [...groupedBy(arnsOf(from, 'before'), (arn) => String(takerOf(arn)))].flatMap(([index, arns]) => {
      const to = acls[Number(index)];
      if (to === from || (!to && keepsAll)) return [];
      const move = `leaves ${arns.join(', ')} to ${to ? titleOf(to.subject.named) : 'no web ACL'}`;
      return moveFindings(from.subject, move, from.before, to?.after ?? NO_FIREWALL);
    });
  });
}

/** The AWS Load Balancer Controller associates the ACL that an Ingress names. With no annotation it changes nothing. */
export function checkIngressAcls({ base, head, cluster }: Sides, changeSet: ChangeSet): Finding[] {
  const inventories = inventoriesOf(changeSet);
  const aclOf = ({ kind, manifest }: SideObject): string | undefined =>
    ['arn', 'name']
      .map((suffix) =>
        kind === 'Ingress' ? annotationOf(manifest, `alb.ingress.kubernetes.io/wafv2-acl-${suffix}`) : undefined,
      )
      .find(Boolean);
  const firewallAt = (acl: string, time: Time): Firewall | undefined => {
    const inventory = inventories[time];
    const spec = specAt(webAcl, acl, inventory) ?? inventory.ofKind(webAcl).find((one) => one.spec?.name === acl)?.spec;
    return acl === 'none' ? NO_FIREWALL : spec && firewallOf(spec, inventory);
  };
  const earlier = new Map(base.filter(aclOf).map((object) => [identityOf(object), aclOf(object)]));
  return head.filter(aclOf).flatMap((object) => {
    const [from = 'none', to = 'none'] = [earlier.get(identityOf(object)), aclOf(object)];
    if (from === 'none' || from === to) return [];
    const { kind, namespace, name } = object;
    const topic = { named: compact({ kind, namespace, name, cluster }), origin: object.originOf() };
    const move = `moves its load balancer from the web ACL ${nameAt(from, inventories.before)} to ${nameAt(to, inventories.after)}`;
    return moveFindings(topic, move, firewallAt(from, 'before'), firewallAt(to, 'after'));
  });
}
