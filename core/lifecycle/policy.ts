import type { DeletionPolicy } from '../directives.ts';
import type { ClusterIdentity } from '../identity.ts';
import { DEFAULT_KEPT_RULE_MARKERS } from '../plan/context.ts';

/** `report-drift` applies changes from Git, but only reports changes made in AWS. */
export type FleetMode = 'enforce' | 'report-drift' | 'paused';

export const FEATURE_GATES = {
  ResourceAdoption: true,
  ReadOnlyResources: true,
  IgnoreFieldDrift: true,
  TeamLevelCARM: false,
  ServiceLevelCARM: false,
  IAMRoleSelector: false,
};

export type FeatureGates = typeof FEATURE_GATES;

/** The flags that change a decision. The controller and the preview take the same ones. */
export interface PolicyFlags {
  clusterId?: string;
  holderId?: string;
  takeOverFrom: string[];
  deletionPolicy: DeletionPolicy;
  /** In milliseconds. */
  releaseDelay: number;
  /** In milliseconds. */
  maxKeepDrift: number;
  keptRuleMarkers: readonly string[];
  adoptionNamespaces?: string[];
  enableCrossNamespace: boolean;
  enableCarm: boolean;
  featureGates: FeatureGates;
  requireRole: boolean;
  ownCredentialsNamespaces: string[];
  /** Where the role maps are. */
  systemNamespace: string;
}

export const DEFAULT_POLICY_FLAGS: PolicyFlags = {
  takeOverFrom: [],
  deletionPolicy: 'delete',
  releaseDelay: 300_000,
  maxKeepDrift: 24 * 3_600_000,
  keptRuleMarkers: DEFAULT_KEPT_RULE_MARKERS,
  enableCrossNamespace: true,
  enableCarm: true,
  featureGates: FEATURE_GATES,
  requireRole: false,
  ownCredentialsNamespaces: [],
  systemNamespace: 'ack-system',
};

/** The settings that decide which resource an object has, and what may be done to that resource. */
export interface Policy {
  cluster: ClusterIdentity;
  /** Holders whose resources this cluster may take. */
  takeOverFrom: readonly string[];
  /** Undefined for all. */
  adoptionNamespaces?: readonly string[];
  crossNamespaceReferences: boolean;
  deletionPolicy: DeletionPolicy;
  /** How long an address outlives its object. */
  releaseDelayMs: number;
  /** How long changes made by hand may be kept with no repair between. */
  maxKeepDriftMs: number;
  keptRuleMarkers: readonly string[];
  mode: FleetMode;
}

/** The policy, but for the cluster's identity, which each caller learns in its own way. */
export function policyOf(flags: PolicyFlags): Omit<Policy, 'cluster'> {
  return {
    takeOverFrom: flags.takeOverFrom,
    adoptionNamespaces: flags.featureGates.ResourceAdoption ? flags.adoptionNamespaces : [],
    crossNamespaceReferences: flags.enableCrossNamespace,
    deletionPolicy: flags.deletionPolicy,
    releaseDelayMs: flags.releaseDelay,
    maxKeepDriftMs: flags.maxKeepDrift,
    keptRuleMarkers: flags.keptRuleMarkers,
    mode: 'enforce',
  };
}
