import type { Block, Step } from '../../core/plan/plan.ts';
import type { Reason } from '../../core/reasons.ts';
import type { Failure } from '../../aws/classify.ts';
import type { AwsError } from '../../aws/errors.ts';

const MEANINGS: Record<Failure, [reason: Reason, remedy: string]> = {
  throttled: ['Throttled', 'It will be sent again. If this lasts, lower --aws-rate-share or find the other caller.'],
  unavailable: ['AwsUnavailable', 'It will be tried again.'],
  denied: ['AccessDenied', "Check the controller's credentials, and grant its role that action."],
  quota: ['QuotaExceeded', 'Raise the quota or use less of it; the call is tried again by itself.'],
  'not-found': ['DependencyNotFound', 'If it is new, this will pass; otherwise correct the id.'],
  duplicate: ['ConcurrentChange', 'AWS will be read again.'],
  concurrent: ['ConcurrentChange', 'AWS will be read again.'],
  'in-use': ['InUse', 'Remove what uses it.'],
  'not-ready': ['Provisioning', 'It will be tried again.'],
  'no-capacity': ['Provisioning', 'It will be tried again. Another type or zone may have room.'],
  invalid: ['AwsRejected', 'Correct the spec or the account.'],
};

export function blockFor(error: AwsError, step?: Step): Block {
  const [reason, remedy] = MEANINGS[error.failure];
  const note = { quota: step?.quotaNote, invalid: step?.refusalNote }[error.failure as string];
  const call = step ? `Could not ${step.description}. ${error.operation}` : error.operation;
  return {
    reason,
    message: `${call} failed with ${error.code}: ${error.message.replace(/\.?$/, '.')} ${error.remedy ?? note ?? remedy}`,
  };
}
