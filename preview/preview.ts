import { compact } from '../core/values.ts';
import { problemOf } from '../plugin/problems.ts';
import { withScratch } from '../plugin/sources/scratch.ts';
import { versionsOf } from '../plugin/sources/versions.ts';
import { withPlaces } from './applications/blame.ts';
import { renderFindings } from './applications/gaps.ts';
import { reachOf } from './applications/reach.ts';
import type { Renders } from './applications/side-render.ts';
import { unreadFindings } from './applications/unread.ts';
import { problemFinding, ranked } from './findings.ts';
import { previewOffline } from './offline.ts';
import type { PreviewOptions } from './options.ts';
import { mergeEffects, type Effects, type Report, type Surroundings } from './report.ts';
import { changedFiles } from './repository/tree.ts';
import { clustersOf, renderSides, type ClusterSides } from './sides.ts';
import { Workspace } from './workspace.ts';

type Outcome = Partial<Effects> & Surroundings;

/** The report on going from the base to `directory`. A failure is a report too, with an error in its findings. */
export async function preview(directory: string | undefined, options: PreviewOptions): Promise<Report> {
  const outcome = await withScratch((scratch) => examine(directory, options, scratch)).catch(
    (error: unknown): Outcome => ({ findings: [problemFinding('preview-failed', problemOf(error))] }),
  );
  const { aws, awsByCluster, programs } = outcome;
  const effects = mergeEffects([outcome]);
  return compact({
    version: 1,
    mode: options.live ? 'live' : 'offline',
    base: options.base,
    aws,
    awsByCluster,
    programs,
    ...effects,
    findings: ranked(effects.findings, options.failOn ?? []),
  });
}

async function examine(directory: string | undefined, options: PreviewOptions, scratch: string): Promise<Outcome> {
  const workspace = new Workspace(directory, options, scratch);
  const live = options.live ? await import('./live-clusters.ts') : undefined;
  const { wafLogs } = options;
  // Drift and logged requests can concern any object, so then what has not changed is rendered too.
  const renders = await renderSides(workspace, !!(live ?? wafLogs), live?.applicationsInCluster(options));
  const clusters = clustersOf(renders);
  const compared: Outcome = live ? await live.previewClusters(clusters, options) : offline(clusters, options);
  const replayed = wafLogs ? await (await import('./replay/replay.ts')).replayLogs(clusters, wafLogs) : {};
  const effects = mergeEffects([{ findings: [...workspace.findings, ...renderFindings(renders)] }, compared, replayed]);
  return {
    ...compared,
    ...mergeEffects([{ ...effects, findings: withPlaces(effects.findings, renders) }, reach(renders, effects)]),
    programs: await programsOf(renders),
  };
}

function offline(clusters: readonly ClusterSides[], options: PreviewOptions): Effects {
  return mergeEffects(clusters.map((sides) => previewOffline(sides, options)));
}

/** Which Applications the changed files lead to, and which files lead to none. */
function reach(renders: Renders, { changes }: Effects): Partial<Effects> {
  const { base, head } = renders;
  if ([...base.members, ...head.members].every(({ unit }) => unit.kind === 'path')) return {};
  const changed = changedFiles(base.side.tree, head.side.tree);
  return { applications: reachOf(renders, changed, changes), findings: unreadFindings(renders, changed) };
}

async function programsOf({ base, head }: Renders): Promise<Surroundings['programs']> {
  const used = [base, head].flatMap((side) => side.members.flatMap((member) => side.outcomeOf(member)?.programs ?? []));
  return used.length > 0 ? versionsOf(used) : undefined;
}
