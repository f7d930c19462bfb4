import type { FleetMode, PolicyFlags } from '../core/lifecycle/policy.ts';

export type ListenAddress = { host?: string; port: number } | 'off';

/** The command line, checked. Durations are in milliseconds. */
export interface ControllerFlags extends PolicyFlags {
  dryRun: boolean;
  output: 'text' | 'json';

  watchNamespace: string[];
  watchSelectors?: string;
  shard: string;
  shards: [name: string, weight: number][];
  reconcileResources: string[];
  enableIngressHealth: boolean;
  enableSecurityGroupPolicies: boolean;

  awsRegion: string;
  awsEndpointUrl?: string;
  awsIdentityEndpointUrl?: string;
  allowUnsafeAwsEndpointUrls: boolean;
  httpClientTimeout: number;
  awsRateShare: number;
  sgRuleQuota?: number;
  prefixListWeights: [string, number][];
  resourceTags: [string, string][];

  allowedEndpointUrls: string[];
  enableFieldExportReconciler: boolean;

  mode: FleetMode;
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
