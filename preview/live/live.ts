import { compare } from '../compare.ts';
import type { PreviewOptions } from '../options.ts';
import { pairUp, type Sides } from '../pairs.ts';
import type { AwsReading, Effects } from '../report.ts';
import { readLive } from './read.ts';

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
  const pairs = pairUp(sides, options.deletionPolicy ?? 'delete');
  const { region = options.awsRegion, clusterId = options.clusterId } = target;
  const { knowledge, aws } = await readLive(sides, pairs, { ...options, awsRegion: region, clusterId });
  return { ...compare(sides, pairs, knowledge), aws };
}
