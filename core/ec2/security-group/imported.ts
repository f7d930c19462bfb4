import type { ImportContext, Imported } from '../../kind.ts';
import { compact } from '../../values.ts';
import { PEER_LISTS } from './canonical.ts';
import type { LiveGroup } from './observe.ts';
import type { GroupSpec, Rule } from './schema.ts';

/** Once declared, another controller's rule would be put back whenever that controller removed it. */
export function importedGroup({ spec }: LiveGroup, { keptRuleMarkers }: ImportContext): Imported<GroupSpec> {
  const kept: string[] = [];
  const isOwn = ({ description = '' }: { description?: string }): boolean => {
    const isKept = keptRuleMarkers.some((marker) => description.startsWith(marker));
    if (isKept) kept.push(description);
    return !isKept;
  };
  const ownPeers = (rule: Rule): Rule[] => {
    const lists = PEER_LISTS.map((list) => [list, rule[list]?.filter(isOwn)] as const);
    return lists.some(([, peers]) => peers?.length) ? [compact({ ...rule, ...Object.fromEntries(lists) })] : [];
  };
  const [ingressRules, egressRules] = [spec.ingressRules, spec.egressRules].map((rules) => rules?.flatMap(ownPeers));
  return {
    spec: { ingressRules, egressRules },
    builtIn: spec.name === 'default' ? "a VPC's default group" : undefined,
    caution: kept.length > 0 ? `another controller's rules are left out (${kept.length}), and stay in AWS` : undefined,
  };
}
