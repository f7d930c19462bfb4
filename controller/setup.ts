import type { Logger } from 'pino';
import { policyOf } from '../core/lifecycle/policy.ts';
import { likelyMeant } from '../core/problems.ts';
import type { Adapter } from '../aws/adapter.ts';
import { adapters } from '../aws/adapters.ts';
import { toAwsError } from '../aws/errors.ts';
import type { GatewayOptions } from '../aws/gateway.ts';
import { callerIdentity, gatewayPool, type Gateways } from '../aws/gateways.ts';
import { sdkTransport, type SdkOptions } from '../aws/sdk-transport.ts';
import type { Scope } from '../aws/transport.ts';
import type { Clock } from '../aws/clock.ts';
import { DEFAULT_SETTINGS, type Settings } from './engine/settings.ts';
import type { ControllerFlags } from './flags.ts';
import { shardsOf } from './shards/assignment.ts';
import { ownRateShare } from './shards/budgets.ts';
import { hasStatus, NAMESPACES, type KubeObject } from '../kube/api.ts';
import type { HttpKubeApi } from '../kube/http-api.ts';

/** What a run of the controller and a dry run both start from. */
export interface Setup {
  flags: ControllerFlags;
  kube: HttpKubeApi;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
}

export function chosenAdapters({ reconcileResources }: ControllerFlags): readonly Adapter[] {
  const known = adapters.map(({ kind }) => kind.name);
  const chosen = reconcileResources.map((name) => {
    const meant = likelyMeant(name, known);
    if (meant?.toLowerCase() === name.toLowerCase()) return meant;
    throw new Error(`--reconcile-resources names ${name}, which is not a kind. Use ${meant ?? known.join(', ')}.`);
  });
  return adapters.filter(({ kind }) => chosen.length === 0 || chosen.includes(kind.name));
}

export async function settingsOf(setup: Setup): Promise<Settings> {
  const { flags } = setup;
  const holder = flags.holderId ?? (await kubeSystemUid(setup));
  return {
    ...DEFAULT_SETTINGS,
    ...policyOf(flags),
    cluster: { id: flags.clusterId ?? holder, holder },
    watchNamespaces: flags.watchNamespace,
    labelSelector: flags.watchSelectors,
    shards: shardsOf(flags.shard, flags.shards),
    mode: flags.mode,
    maxDeletionsPerSweep: flags.maxDeletionsPerSweep ?? Infinity,
    sweepIntervalMs: flags.sweepInterval,
    progressDeadlineMs: flags.progressDeadline,
    consistencyWindowMs: flags.awsConsistencyWindow,
    retryBaseMs: flags.retryBase,
  };
}

async function kubeSystemUid({ kube }: Setup): Promise<string> {
  const namespace = await kube.get<KubeObject>(NAMESPACES, { name: 'kube-system' }).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  if (namespace?.metadata.uid) return namespace.metadata.uid;
  throw new Error(
    'The UID of Namespace kube-system tells this cluster from others, and cannot be read. Grant get on that one namespace, ' +
      "or pass --holder-id with the output of: kubectl get namespace kube-system -o jsonpath='{.metadata.uid}'",
  );
}

function sdkOptions(flags: ControllerFlags): SdkOptions {
  return { timeoutMs: flags.httpClientTimeout, identityEndpoint: flags.awsIdentityEndpointUrl };
}

/** Where the controller's own credentials lead. */
export async function ownScope({ flags }: Setup): Promise<Scope> {
  const home = { region: flags.awsRegion, endpoint: flags.awsEndpointUrl };
  try {
    return { ...home, ...(await callerIdentity(sdkTransport(home, sdkOptions(flags)))) };
  } catch (error) {
    throw toAwsError('GetCallerIdentity', error);
  }
}

export function gatewaysOf(
  { flags, clock, signal }: Setup,
  options: Pick<GatewayOptions, 'readOnly' | 'onCall'>,
): Gateways {
  return gatewayPool((scope) => sdkTransport(scope, sdkOptions(flags)), {
    ...options,
    clock,
    signal,
    rateShare: ownRateShare(shardsOf(flags.shard, flags.shards), flags.awsRateShare),
    retryBaseMs: flags.retryBase,
    ruleQuota: flags.sgRuleQuota,
    prefixListWeights: Object.fromEntries(flags.prefixListWeights),
  });
}
