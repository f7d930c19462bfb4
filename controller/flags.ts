import type { DeletionPolicy } from '../core/directives.ts';
import type { FleetMode } from './engine/settings.ts';

export const FEATURE_GATES = {
  ResourceAdoption: true,
  ReadOnlyResources: true,
  IgnoreFieldDrift: true,
  TeamLevelCARM: false,
  ServiceLevelCARM: false,
  IAMRoleSelector: false,
};

export type FeatureGates = typeof FEATURE_GATES;

export type ListenAddress = { host?: string; port: number } | 'off';

/** The command line, checked. Durations are in milliseconds. */
export interface ControllerFlags {
  dryRun: boolean;
  output: 'text' | 'json';

  clusterId?: string;
  holderId?: string;
  takeOverFrom: string[];
  watchNamespace: string[];
  watchSelectors?: string;
  reconcileResources: string[];
  enableIngressHealth: boolean;

  awsRegion: string;
  awsEndpointUrl?: string;
  awsIdentityEndpointUrl?: string;
  allowUnsafeAwsEndpointUrls: boolean;
  httpClientTimeout: number;
  awsRateShare: number;
  sgRuleQuota?: number;
  prefixListWeights: [string, number][];
  resourceTags: [string, string][];
  keptRuleMarkers: string[];

  enableCarm: boolean;
  featureGates: FeatureGates;
  requireRole: boolean;
  allowedEndpointUrls: string[];
  adoptionNamespaces?: string[];
  enableCrossNamespace: boolean;
  enableFieldExportReconciler: boolean;
  /** Where the role maps are. */
  systemNamespace: string;

  mode: FleetMode;
  deletionPolicy: DeletionPolicy;
  maxDeletionsPerSweep?: number;

  sweepInterval: number;
  progressDeadline: number;
  awsConsistencyWindow: number;
  retryBase: number;
  shutdownTimeout: number;

  enableLeaderElection: boolean;
  leaderElectionNamespace?: string;
  leaderElectionId: string;
  leaderElectionLeaseDuration: number;
  metricsAddr: ListenAddress;
  healthzAddr: ListenAddress;
  logLevel: string;

  /** ACK's flags that were given and have no effect here. */
  ignored: string[];
}
