import { ChangeSet } from './change-set.ts';
import { listChanges } from './changes.ts';
import { checkCollisions } from './checks/collisions.ts';
import { checkDeletions, checkReferences } from './checks/deletions.ts';
import { checkGuards } from './checks/guards.ts';
import { checkStalls } from './checks/stalls.ts';
import { checkWorkloadGroups } from './checks/workloads.ts';
import { explainEntries } from './explain/entries.ts';
import { explainNetwork } from './explain/network.ts';
import { checkIngressAcls } from './explain/waf-protection.ts';
import { explainWaf } from './explain/waf.ts';
import type { Knowledge } from './knowledge.ts';
import { inOrder } from './order.ts';
import type { Pair, Sides } from './pairs.ts';
import { planAll } from './plans.ts';
import { mergeEffects, type Effects } from './report.ts';

/** All that going from one side to the other does in AWS. Calls come from the planner; the rest only explains. */
export function compare(sides: Sides, pairs: readonly Pair[], knowledge: Knowledge): Effects {
  const changeSet = new ChangeSet(pairs, knowledge);
  const { ordered, findings: gaps } = inOrder(planAll(changeSet), changeSet);
  const findings = [
    ...knowledge.findings,
    ...gaps,
    ...ordered.flatMap((one) => [...checkStalls(one, changeSet), ...checkGuards(one)]),
    ...checkDeletions(changeSet),
    ...checkReferences(changeSet),
    ...checkWorkloadGroups(sides, changeSet),
    ...checkCollisions(changeSet),
    ...checkIngressAcls(sides, changeSet),
  ];
  const explained = [explainNetwork(sides, changeSet), explainWaf(changeSet), explainEntries(changeSet)];
  return mergeEffects([{ findings }, listChanges(ordered), ...explained]);
}
