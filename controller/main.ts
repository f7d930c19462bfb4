import { once, setMaxListeners } from 'node:events';
import { destination, pino, stdTimeFunctions } from 'pino';
import { adapters } from './aws/adapters.ts';
import { callerIdentity, gatewayPool } from './aws/gateways.ts';
import { sdkTransport } from './aws/sdk-transport.ts';
import { systemClock as clock } from './clock.ts';
import { Engine } from './engine/engine.ts';
import { singleTenancy } from './engine/environment.ts';
import { DEFAULT_SETTINGS } from './engine/settings.ts';
import { NAMESPACES, type KubeObject } from './kube/api.ts';
import { HttpKubeApi } from './kube/http-api.ts';

export interface ControllerFlags {
  awsRegion: string;
  awsEndpointUrl?: string;
  clusterId?: string;
  takeOverFrom: string[];
  watchNamespace: string[];
  keptRuleMarkers: string[];
  deletionPolicy: 'delete' | 'retain';
  sweepInterval: number;
  progressDeadline: number;
  awsConsistencyWindow: number;
  retryBase: number;
  httpClientTimeout: number;
  sgRuleQuota?: number;
  awsRateShare: number;
  logLevel: string;
}

export async function runController(flags: ControllerFlags): Promise<number> {
  const log = pino(
    {
      level: flags.logLevel,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    destination({ sync: true }),
  );
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  for (const name of ['SIGTERM', 'SIGINT']) process.once(name, () => stopping.abort());
  try {
    const kube = new HttpKubeApi();
    const sdk = { timeoutMs: flags.httpClientTimeout };
    const home = { region: flags.awsRegion, endpoint: flags.awsEndpointUrl };
    const own = { ...home, ...(await callerIdentity(sdkTransport(home, sdk))) };
    const holder = (await kube.get<KubeObject>(NAMESPACES, { name: 'kube-system' }))?.metadata.uid as string;
    const settings = {
      ...DEFAULT_SETTINGS,
      cluster: { id: flags.clusterId ?? holder, holder },
      takeOverFrom: flags.takeOverFrom,
      watchNamespaces: flags.watchNamespace,
      keptRuleMarkers: flags.keptRuleMarkers,
      deletionPolicy: flags.deletionPolicy,
      sweepIntervalMs: flags.sweepInterval,
      progressDeadlineMs: flags.progressDeadline,
      consistencyWindowMs: flags.awsConsistencyWindow,
      retryBaseMs: flags.retryBase,
    };
    const gateways = gatewayPool((scope) => sdkTransport(scope, sdk), {
      clock,
      signal,
      rateShare: flags.awsRateShare,
      retryBaseMs: flags.retryBase,
      ruleQuota: flags.sgRuleQuota,
    });
    const engine = new Engine({ settings, adapters, kube, gateways, tenancy: singleTenancy(own), clock, log, signal });
    await engine.start();
    log.info({ ...settings.cluster, account: own.account, region: own.region }, 'controller started');
    if (!signal.aborted) await once(signal, 'abort');
    await engine.stopped();
    log.info('controller stopped');
    return 0;
  } catch (error) {
    log.fatal({ error: String(error) }, 'controller could not start');
    stopping.abort();
    return 1;
  }
}
