import { asSet, compact } from '../../core/values.ts';
import { systemClock } from '../../aws/clock.ts';
import { AwsError, toAwsError } from '../../aws/errors.ts';
import { callerIdentity, gatewayPool } from '../../aws/gateways.ts';
import { sdkTransport } from '../../aws/sdk-transport.ts';
import { Refusal } from '../../plugin/problems.ts';
import { compare } from '../compare.ts';
import type { PreviewOptions } from '../options.ts';
import { pairUp, type Sides } from '../pairs.ts';
import type { AwsReading, Effects } from '../report.ts';
import { ClusterReader } from './cluster.ts';
import { readLive } from './read.ts';

const SDK = { timeoutMs: 30_000 };
const GATEWAY = {
  clock: systemClock,
  signal: new AbortController().signal,
  rateShare: 0.5,
  retryBaseMs: 1000,
  readOnly: true,
};

/** One cluster, and the credentials that stand for its controller's. */
export interface LiveTarget {
  kubeContext?: string;
  region?: string;
  clusterId?: string;
  /** Assumed in place of the ambient credentials. */
  roleArn?: string;
  /** By account: the role to read it with, in place of the controller's. */
  roles?: Record<string, string>;
}

/** What a change does to one cluster, given what AWS and that cluster hold. */
export async function previewLive(
  sides: Sides,
  options: PreviewOptions,
  target: LiveTarget = {},
): Promise<Effects & { aws: AwsReading }> {
  const { roleArn, roles = {}, clusterId = options.clusterId } = target;
  const region = target.region ?? options.awsRegion ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION);
  if (!region) throw new Refusal('--live needs a region', { fix: 'set AWS_REGION or pass --aws-region' });
  // The SDK's notice about Node's version is for those who build ackord.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const weights = Object.entries(options.prefixListWeight ?? {}).map(([id, { cost = 1 }]) => [id, cost] as const);
  // The first call finds the account.
  let calls = 1;
  const gateways = gatewayPool((scope) => sdkTransport(scope, SDK), {
    ...GATEWAY,
    ruleQuota: options.sgRuleQuota,
    prefixListWeights: Object.fromEntries(weights),
    onCall: () => (calls += 1),
  });
  try {
    const identity = await callerIdentity(sdkTransport({ region, roleArn }, SDK)).catch((error: unknown) => {
      throw toAwsError('GetCallerIdentity', error);
    });
    const access = {
      own: { ...identity, region, roleArn },
      roles,
      gateways,
      cluster: await ClusterReader.open(target.kubeContext),
    };
    const pairs = pairUp(sides, options.deletionPolicy);
    const knowledge = await readLive(sides, pairs, { ...options, clusterId, awsRegion: region }, access);
    const regions = asSet([region, ...Array.from(knowledge.observations.values(), ({ location }) => location.region)]);
    const aws = compact({ account: identity.account, regions, clusterId: knowledge.clusterId, calls });
    return { ...compare(sides, pairs, knowledge), aws };
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    const fix =
      error.failure === 'denied'
        ? (error.remedy ?? 'use credentials that may read EC2 and WAFv2, or drop --live')
        : undefined;
    throw new Refusal(`cannot read AWS: ${error.operation}: ${error.code}: ${error.message}`, { fix });
  }
}
