import type { KubeObject } from '../../kube/api.ts';
import type { Cursor, Verdict } from './record.ts';

const MAX_CAUSE_LENGTH = 1500;
const SUCCESS = 'SuccessfullyReconciled';
const FAILURES = [
  'FailedLoadGroupID',
  'FailedAddFinalizer',
  'FailedBuildModel',
  'FailedDeployModel',
  'FailedUpdateStatus',
];

/** An Event in which the AWS Load Balancer Controller tells how a deploy ended. */
export interface Report extends KubeObject {
  involvedObject: { namespace?: string; name?: string; uid?: string; resourceVersion?: string };
  reason?: string;
  message?: string;
  count?: number;
}

export function isReport({ reason = '' }: Report): boolean {
  return reason === SUCCESS || FAILURES.includes(reason);
}

/** Timestamps are in whole seconds and from another clock, so reports are ordered by when they were stored. */
export function orderOf({ metadata }: KubeObject): number {
  return Number(metadata.resourceVersion);
}

/** The last word on the version that the cursor belongs to, if there is a new one. */
export function latestReport(reports: Report[], cursor: Cursor): Report | undefined {
  // A repeat only raises the first Event's count, so it still names the Ingress as it was that first time.
  const isAboutEarlier = ({ count = 1, involvedObject }: Report): boolean =>
    count <= 1 && Number(involvedObject.resourceVersion) < cursor.ingress;
  return reports
    .filter((report) => orderOf(report) > cursor.event && !isAboutEarlier(report))
    .sort((a, b) => orderOf(b) - orderOf(a))[0];
}

/** Without the parts that differ between two tries of the same failure. */
export function verdictOf({ reason, message = '' }: Report): Verdict {
  if (reason === SUCCESS) return { outcome: 'Deployed', message: 'The load balancer matches the Ingress.' };
  const cause = message
    .replace('(combined from similar events): ', '')
    .replace(/,?\s*request ?id: [\w-]+/gi, '')
    .replace(/\s+/g, ' ')
    .slice(0, MAX_CAUSE_LENGTH)
    .replace(/\.?$/, '.');
  const outcome = message.includes('RulesPerSecurityGroupLimitExceeded') ? 'QuotaExceeded' : 'DeployFailed';
  return { outcome, message: `${reason}: ${cause}` };
}
