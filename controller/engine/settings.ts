import { DEFAULT_POLICY_FLAGS, policyOf, type Policy } from '../../core/lifecycle/policy.ts';
import { shardsOf, type Shards } from '../shards/assignment.ts';

export type FleetMode = Policy['mode'];

export interface Settings extends Policy {
  /** Empty for all. */
  watchNamespaces: readonly string[];
  labelSelector?: string;
  shards: Shards;
  maxDeletionsPerSweep: number;
  /** Passes at once, for each kind and place. They mostly wait, and the more there are, the more a read serves. */
  concurrency: number;
  sweepIntervalMs: number;
  progressDeadlineMs: number;
  /** For this long after a create, a read that lacks the resource proves nothing. */
  consistencyWindowMs: number;
  /** Every backoff and spacing is a multiple of this. */
  retryBaseMs: number;
}

export const DEFAULT_SETTINGS: Omit<Settings, 'cluster'> = {
  ...policyOf(DEFAULT_POLICY_FLAGS),
  watchNamespaces: [],
  shards: shardsOf(),
  maxDeletionsPerSweep: Infinity,
  concurrency: 100,
  sweepIntervalMs: 60_000,
  progressDeadlineMs: 600_000,
  consistencyWindowMs: 300_000,
  retryBaseMs: 1000,
};

/** One for each list or watch. Undefined stands for all namespaces. */
export function namespacesToWatch({ watchNamespaces }: Settings): readonly (string | undefined)[] {
  return watchNamespaces.length > 0 ? watchNamespaces : [undefined];
}
