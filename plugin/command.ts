import { appFromEnvironment } from './app.ts';
import { markEarlyExports } from './field-exports.ts';
import { impliedSources, parametersFromFlags, parametersFromPlugin } from './parameters.ts';
import { attempt, formatProblem, hasErrors, problemOf, Refusal, type Problem } from './problems.ts';
import { render, renderFiles, type Render, type Settings } from './render.ts';
import { findRoot, rootAbove } from './sources/repository.ts';
import { readStream } from './sources/text.ts';
import { withTestsRun } from './tests/in-render.ts';
import { annotateWarnings } from './warnings.ts';
import { writeJson, writeYaml } from './yaml/write.ts';

export interface RenderFlags {
  output: 'yaml' | 'json';
  param?: string[];
  appName?: string;
  namespace?: string;
  repoRoot?: string;
}

/** Runs `ackord render` and gives its exit code. Nothing reaches stdout until the whole render has succeeded. */
export async function runRender(directory: string, flags: RenderFlags): Promise<number> {
  const result = await renderAsAsked(directory, flags);
  const lines = result.problems.map(formatProblem);
  if (result.ok && result.objects.length === 0) lines.push('warning: no objects were found');
  if (lines.length > 0) process.stderr.write(`${lines.join('\n')}\n`);
  if (!result.ok) return 1;

  markEarlyExports(result.objects);
  annotateWarnings(result.objects, result.problems);
  const manifests = [
    ...result.objects.map(({ manifest }) => manifest),
    ...result.members,
    ...(result.gate ? [result.gate] : []),
  ];
  const output = flags.output === 'json' ? writeJson(manifests) : writeYaml(manifests);
  return new Promise((resolve) => {
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') process.stderr.write(`error: cannot write the output: ${error.message}\n`);
    });
    process.stdout.write(output, (error) => resolve(error ? 1 : 0));
  });
}

async function renderAsAsked(directory: string, flags: RenderFlags): Promise<Render> {
  const problems: Problem[] = [];
  const announced = attempt(problems, announcedParameters);
  const parameters = {
    ...parametersFromPlugin(announced, problems),
    ...parametersFromFlags(flags.param ?? [], problems),
  };
  if (hasErrors(problems)) return { ok: false, problems };

  const known = appFromEnvironment(process.env);
  const app = { ...known, name: flags.appName ?? known.name, namespace: flags.namespace ?? known.namespace };
  if (directory === '-') return withTestsRun(await renderStandardInput({ parameters, app }), parameters.tests);
  const sourcePath = process.env.ARGOCD_APP_SOURCE_PATH;
  const root = flags.repoRoot ?? (sourcePath === undefined ? findRoot(directory) : rootAbove(directory, sourcePath));
  return withTestsRun(await render({ directory, root, parameters, app }), parameters.tests);
}

function announcedParameters(): unknown {
  try {
    return JSON.parse(process.env.ARGOCD_APP_PARAMETERS || 'null');
  } catch {
    throw new Refusal('ARGOCD_APP_PARAMETERS is not JSON');
  }
}

async function renderStandardInput(settings: Required<Settings>): Promise<Render> {
  const name = '<stdin>';
  try {
    const [source] = impliedSources(settings.parameters);
    if (source) throw new Refusal(`the parameters for a ${source} source need a directory`);
    const text = await readStream(process.stdin);
    // Most often the program before the pipe failed, and an empty render would prune everything.
    if (text.trim() === '') throw new Refusal('is empty');
    return renderFiles([{ name, text, role: 'given' }], settings);
  } catch (error) {
    return { ok: false, problems: [{ file: name, ...problemOf(error) }] };
  }
}
