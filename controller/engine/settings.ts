import type { DeletionPolicy } from '../../core/directives.ts';
import type { ClusterIdentity } from '../../core/identity.ts';
import { DEFAULT_KEPT_RULE_MARKERS } from '../../core/plan/context.ts';

/** `report-drift` applies changes from Git, but only reports changes made in AWS. */
export type FleetMode = 'enforce' | 'report-drift' | 'paused';

export interface Settings {
  cluster: ClusterIdentity;
  /** Holders whose resources this cluster may take. */
  takeOverFrom: readonly string[];
  /** Empty for all. */
  watchNamespaces: readonly string[];
  labelSelector?: string;
  /** Undefined for all. */
  adoptionNamespaces?: readonly string[];
  crossNamespaceReferences: boolean;
  deletionPolicy: DeletionPolicy;
  keptRuleMarkers: readonly string[];
  mode: FleetMode;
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
  takeOverFrom: [],
  watchNamespaces: [],
  crossNamespaceReferences: true,
  deletionPolicy: 'delete',
  keptRuleMarkers: DEFAULT_KEPT_RULE_MARKERS,
  mode: 'enforce',
  maxDeletionsPerSweep: Infinity,
  concurrency: 100,
  sweepIntervalMs: 60_000,
  progressDeadlineMs: 600_000,
  consistencyWindowMs: 300_000,
  retryBaseMs: 1000,
};
