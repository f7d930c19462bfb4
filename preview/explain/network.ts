import type { ChangeSet } from '../change-set.ts';
import type { Sides } from '../pairs.ts';
import { explainPaths } from '../paths/explain.ts';
import { declaredHosts } from '../paths/hosts.ts';
import { changedIds, networksOf } from '../paths/networks.ts';
import { mergeEffects, type Effects } from '../report.ts';
import { checkTests } from '../tests/check.ts';
import { explainAcls } from './acls.ts';
import { explainGroups } from './groups.ts';
import { explainLoadBalancers } from './load-balancers.ts';
import { explainOpenings } from './openings.ts';
import { explainRoutes } from './routes.ts';

/** What a change does to traffic: rule by rule, from end to end, and against the tests in Git. */
export function explainNetwork(sides: Sides, changeSet: ChangeSet): Effects {
  const networks = networksOf(sides, changeSet);
  const { declared, ...tested } = checkTests(sides, changeSet);
  const hosts = declaredHosts(declared, networks.after.inventory);
  const changed = changedIds(changeSet);
  const groups = explainGroups(changeSet);
  return mergeEffects([
    tested,
    groups,
    explainAcls(changeSet, networks),
    explainRoutes(changeSet, networks, changed),
    explainLoadBalancers(sides, changeSet),
    explainOpenings(changeSet, groups.findings ?? []),
    explainPaths(networks, { changed, hosts, cluster: sides.cluster }),
  ]);
}
