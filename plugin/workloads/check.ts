import { POD_GROUPS } from '../../core/pod-groups.ts';
import { Reporter } from '../../core/problems.ts';
import { annotationPath } from '../annotations.ts';
import { problemIn, type RenderedObject } from '../objects.ts';
import type { Problem } from '../problems.ts';
import { checkLoadBalancer } from './check-load-balancer.ts';
import { checkPolicy } from './check-policy.ts';
import { isFilledPolicy, isPolicy } from './policies.ts';

/** Reports the workloads that would not get the groups and web ACLs that they name. Call it once the waves are set. */
export function checkWorkloads(objects: readonly RenderedObject[], ackCompatible: boolean, problems: Problem[]): void {
  for (const object of objects.filter(({ managed }) => !managed)) {
    const report = new Reporter();
    if (isPolicy(object)) checkPolicy(object, objects, report);
    else checkLoadBalancer(object, objects, report);
    if (ackCompatible && isFilledPolicy(object))
      report.error(annotationPath(POD_GROUPS), 'means nothing to ACK', 'write the ids in spec.securityGroups');
    for (const problem of report.problems) problems.push(problemIn(object, problem));
  }
}
