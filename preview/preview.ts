import { compact } from '../core/values.ts';
import { parametersFromFlags } from '../plugin/parameters.ts';
import { hasErrors, problemOf, Refusal, type Problem } from '../plugin/problems.ts';
import { findRoot, locate } from '../plugin/sources/repository.ts';
import { withScratch } from '../plugin/sources/scratch.ts';
import { openBase } from './base.ts';
import { problemFinding, ranked } from './findings.ts';
import { previewOffline } from './offline.ts';
import type { PreviewOptions } from './options.ts';
import type { Sides } from './pairs.ts';
import { mergeEffects, type AwsReading, type Effects, type Finding, type Report } from './report.ts';
import { renderSides, type Rendered } from './sides.ts';

type Outcome = Partial<Effects> & { aws?: AwsReading };

/** The report on going from the base to `directory`. A failure is a report too, with an error in its findings. */
export async function preview(directory: string | undefined, options: PreviewOptions): Promise<Report> {
  const outcome = await withScratch((scratch) => examine(directory, options, scratch)).catch(
    (error: unknown): Outcome => ({ findings: [problemFinding('preview-failed', problemOf(error))] }),
  );
  const effects = mergeEffects([outcome]);
  return compact({
    version: 1,
    mode: options.live ? 'live' : 'offline',
    base: options.base,
    aws: outcome.aws,
    ...effects,
    findings: ranked(effects.findings, options.failOn ?? []),
  });
}

async function examine(given: string | undefined, options: PreviewOptions, scratch: string): Promise<Outcome> {
  const { app: applications = [], appName: name, namespace } = options;
  const problems: Problem[] = [];
  const parameters = parametersFromFlags(options.param ?? [], problems);
  if (hasErrors(problems)) return { findings: problems.map((problem) => problemFinding('preview-failed', problem)) };

  // An Application's paths start at the top of the repository.
  const directory = given ?? (applications.length > 0 ? findRoot('.') : '.');
  const head = locate(directory, findRoot(directory));
  const base = await openBase(options.base, head, scratch);
  const rendered = await renderSides({ base, head }, { applications, parameters, app: { name, namespace } });
  const findings = [...base.findings, ...renderFindings(rendered)];
  if (findings.some(({ severity }) => severity === 'error')) return { findings };

  const outcome: Outcome = options.live
    ? await compareLive(rendered.clusters, options)
    : mergeEffects(rendered.clusters.map((sides) => previewOffline(sides, options)));
  return { ...mergeEffects([{ findings }, outcome]), aws: outcome.aws };
}

/** Errors on either side, and the warnings that are new. */
function renderFindings({ problems: { base, head } }: Rendered): Finding[] {
  const gistOf = ({ object, message }: Problem): string => `${object} ${message}`;
  const old = new Set(base.map(gistOf));
  const findings = head.flatMap((problem) => {
    if (problem.severity === 'error') return problemFinding('invalid-manifest', problem);
    return old.has(gistOf(problem)) && !problem.message.includes('left out')
      ? []
      : problemFinding('manifest-warning', problem);
  });
  const broken = base.find(({ severity }) => severity === 'error');
  if (!broken || hasErrors(head)) return findings;
  const fix = 'Argo CD cannot have applied this base, so pass --base the last revision that it did';
  return [...findings, problemFinding('invalid-base', { ...broken, message: `in the base, ${broken.message}`, fix })];
}

async function compareLive(clusters: readonly Sides[], options: PreviewOptions): Promise<Outcome> {
  const [sides = { base: [], head: [] }, another] = clusters;
  if (another) {
    const fix = 'run it once for each destination, with the credentials of that one';
    throw new Refusal(
      `--live reads for one cluster, but the Applications go to ${sides.cluster} and ${another.cluster}`,
      { fix },
    );
  }
  return (await import('./live/live.ts')).previewLive(sides, options);
}
