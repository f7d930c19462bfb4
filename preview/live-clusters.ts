import { compact, type Fields } from '../core/values.ts';
import { KubeError } from '../kube/api.ts';
import { problemOf, Refusal } from '../plugin/problems.ts';
import { once, Unavailable } from './applications/unit.ts';
import { generalFinding, problemFinding } from './findings.ts';
import { connect } from './live/cluster.ts';
import { previewLive } from './live/live.ts';
import { previewOffline } from './offline.ts';
import type { PreviewOptions } from './options.ts';
import { hasChanges, mergeEffects, type AwsReading, type Effects, type Surroundings } from './report.ts';
import type { ClusterSides } from './sides.ts';

const APPLICATIONS = { apiVersion: 'argoproj.io/v1alpha1', plural: 'applications' };

/** Reads each destination with its own credentials. One that cannot be read fails the check, and hides no other. */
export async function previewClusters(
  clusters: readonly ClusterSides[],
  options: PreviewOptions,
): Promise<Effects & Surroundings> {
  const parts = await Promise.all(clusters.map((sides) => previewCluster(sides, options)));
  const readings = parts.flatMap(({ aws }, index) =>
    aws ? compact({ ...aws, cluster: clusters[index]?.cluster }) : [],
  );
  const areSeveral = readings.some(({ cluster }) => cluster !== undefined);
  return {
    ...mergeEffects(parts),
    aws: readings.length === 1 ? parts.find(({ aws }) => aws)?.aws : undefined,
    awsByCluster: areSeveral ? readings : undefined,
  };
}

async function previewCluster(
  sides: ClusterSides,
  options: PreviewOptions,
): Promise<Partial<Effects> & { aws?: AwsReading }> {
  const { cluster, destination } = sides;
  const target = options.cluster?.[destination];
  try {
    if (target || (cluster === undefined && !options.cluster))
      return await previewLive(sides, options, { ...target, roles: options.accountRole });
    // Read with another's credentials, all that it has would look lost.
    const assumed = previewOffline(sides, options);
    const note = generalFinding('assumed', `${destination} has no --cluster, so it is assumed to match the base.`);
    if (!hasChanges(assumed)) return mergeEffects([assumed, { findings: [note] }]);
    const fix = `pass --cluster name=${destination},context=CONTEXT,region=REGION,role=ARN, with what differs from the defaults`;
    throw new Refusal('the change reaches it, and --live has not been told how to read it', { fix });
  } catch (error) {
    const problem = problemOf(error instanceof KubeError ? new Refusal(error.message) : error);
    return {
      findings: [
        problemFinding('preview-failed', {
          ...problem,
          object: (cluster ?? options.cluster) && `cluster ${destination}`,
        }),
      ],
    };
  }
}

/** Lists Argo CD's Applications, at most once and only if an ApplicationSet needs them. */
export function applicationsInCluster({ argocdContext }: PreviewOptions): () => Promise<Fields[]> {
  return once(async () => {
    const found: Fields[] = [];
    try {
      await (await connect(argocdContext))?.list(APPLICATIONS, {}, (item) => found.push({ ...item }));
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      const fix = 'pass --argocd-context with the context of Argo CD, or --generated with a file of them';
      throw new Unavailable(`its Applications cannot be listed: ${error.message}`, { fix });
    }
    return found;
  });
}
