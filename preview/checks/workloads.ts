import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { POD_GROUPS } from '../../core/pod-groups.ts';
import { compact, show } from '../../core/values.ts';
import { annotationList, annotationPath } from '../../plugin/annotations.ts';
import { identityOf } from '../../plugin/objects.ts';
import { groupsKeyOf, nameTagOf } from '../../plugin/workloads/load-balancers.ts';
import { podGroupsOf } from '../../plugin/workloads/policies.ts';
import type { ChangeSet } from '../change-set.ts';
import { whyNotPruned } from '../declared.ts';
import { finding, titleOf, type Topic } from '../findings.ts';
import type { SideObject, Sides } from '../pairs.ts';
import type { Finding } from '../report.ts';

/** Policies, Ingresses and Services that go on naming a group by a name that the change takes away. */
export function checkWorkloadGroups({ head, cluster }: Sides, changeSet: ChangeSet): Finding[] {
  const groups = changeSet.ofKind(securityGroup);
  const lostObjects = new Set(groups.flatMap(({ base }) => (base && !whyNotPruned(base) ? base.key : [])));
  const lostTags = new Set(groups.map(({ before }) => nameTagOf(before)));
  for (const group of groups) {
    if (group.head) lostObjects.delete(group.head.key);
    lostTags.delete(nameTagOf(group.after));
  }
  const at = ({ kind, namespace, name, originOf }: SideObject, key: string): Topic => ({
    named: compact({ kind, namespace, name, cluster }),
    origin: originOf(annotationPath(key)),
  });
  const ofPolicy = (user: SideObject): Finding[] =>
    podGroupsOf(user)
      .filter((group) => lostObjects.has(identityOf(group)))
      .map((group) => {
        const predicate = `still names ${titleOf(group)} in ${POD_GROUPS}, which this change removes.`;
        return finding('deleted-but-referenced', at(user, POD_GROUPS), predicate);
      });
  const ofLoadBalancer = (user: SideObject): Finding[] => {
    const key = groupsKeyOf(user);
    if (!key) return [];
    const lost = annotationList(user.manifest, key).filter((tag) => lostTags.has(tag));
    return lost.map((tag) => {
      const predicate = `still asks for the Name tag ${show(tag)}, which this change takes away. Its deploys fail unless a group outside Git has that tag.`;
      return finding('deleted-but-referenced', at(user, key), predicate, 'warning');
    });
  };
  return head.flatMap((user) => [...ofPolicy(user), ...ofLoadBalancer(user)]);
}
