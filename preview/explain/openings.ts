import { endpointService } from '../../core/ec2/connectivity/endpoint-service.ts';
import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { cidrsOf, isInternet } from '../../core/traffic/addresses.ts';
import { subtract } from '../../core/traffic/ranges.ts';
import { listed } from '../../core/values.ts';
import type { ChangeSet } from '../change-set.ts';
import { finding, titleOf } from '../findings.ts';
import type { Effects, Finding } from '../report.ts';
import { addressesOfList, listsIn } from './groups.ts';

/** Openings whose other side Git need not hold: a list that others may use, and a service that anyone may. */
export function explainOpenings(changeSet: ChangeSet, ofGroups: readonly Finding[]): Partial<Effects> {
  return { findings: [...widenedLists(changeSet, ofGroups), ...openedServices(changeSet)] };
}

function widenedLists(changeSet: ChangeSet, ofGroups: readonly Finding[]): Finding[] {
  const opened = new Set(
    ofGroups.flatMap(({ code, object }) => (code === 'opened-to-internet' && object ? titleOf(object) : [])),
  );
  return changeSet.changed(managedPrefixList).flatMap((list) => {
    if (!list.before || !list.after) return [];
    const [before, after] = [addressesOfList(list.before), addressesOfList(list.after)];
    const added = subtract(after, before);
    if (!isInternet(added) && (isInternet(before) || !isInternet(after))) return [];
    // A group in sight that the list opens has the finding, with its ports.
    const users = changeSet.ofKind(securityGroup).filter(({ after }) => listsIn(after?.ingressRules).includes(list.id));
    if (users.some(({ named }) => opened.has(titleOf(named)))) return [];
    const inSight = users.length > 0 ? 'Those in sight are open already.' : 'None that does is in sight.';
    const predicate = `gains ${listed(cidrsOf(added), 3)}, which opens to the internet every group that lets it in. ${inSight}`;
    return finding('opened-to-internet', list, predicate);
  });
}

function openedServices(changeSet: ChangeSet): Finding[] {
  return changeSet.changed(endpointService).flatMap((service) => {
    const [wasOpen, isOpen] = [service.before, service.after].map(
      (spec) => spec?.allowedPrincipals?.includes('*') ?? false,
    );
    const [didAsk, asks] = [service.before, service.after].map((spec) => spec?.acceptanceRequired !== false);
    if (!isOpen || (wasOpen && (asks || !didAsk))) return [];
    return finding(
      'service-open-to-all',
      service,
      `lets every AWS account ${asks ? 'ask to connect' : 'connect, without acceptance'}: it allows the principal *.`,
    );
  });
}
