import { listChanges } from './changes.ts';
import { checkCollisions } from './checks/collisions.ts';
import { checkDeletions, checkReferences } from './checks/deletions.ts';
import { checkGuards } from './checks/guards.ts';
import { checkStalls } from './checks/stalls.ts';
import { explainAcls } from './explain/acls.ts';
import { explainEntries } from './explain/entries.ts';
import { explainGroups } from './explain/groups.ts';
import { explainLoadBalancers } from './explain/load-balancers.ts';
import { explainRoutes } from './explain/routes.ts';
import { explainWaf } from './explain/waf.ts';
import type { Knowledge } from './knowledge.ts';
import type { Pair, Sides } from './pairs.ts';
import { planAll } from './plans.ts';
import { mergeEffects, type Effects } from './report.ts';
import { Scene } from './scene.ts';

/** All that going from one side to the other does in AWS. Calls come from the planner; the rest only explains. */
export function compare(sides: Sides, pairs: readonly Pair[], knowledge: Knowledge): Effects {
  const scene = new Scene(pairs, knowledge);
  const planned = planAll(scene);
  const findings = [
    ...knowledge.findings,
    ...planned.flatMap((one) => [...checkStalls(one, scene), ...checkGuards(one)]),
    ...checkDeletions(scene),
    ...checkReferences(scene),
    ...checkCollisions(scene),
  ];
  const explained = [explainGroups, explainAcls, explainRoutes, explainWaf, explainEntries].map((explain) =>
    explain(scene),
  );
  return mergeEffects([{ findings }, listChanges(planned), ...explained, explainLoadBalancers(sides, scene)]);
}
