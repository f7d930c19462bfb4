import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFields } from '../../core/values.ts';
import { clusterOf, expandVariables, type App } from '../app.ts';
import type { SourceFile } from '../manifests.ts';
import type { Parameters } from '../parameters.ts';
import { Refusal, type Problem } from '../problems.ts';
import { listAt, stringAt } from '../values.ts';
import { readValue } from '../yaml/documents.ts';
import { kustomizationIn } from './detect.ts';
import { readNameHistories } from './name-history.ts';
import { run, type Output } from './program.ts';
import { resolveInside, shown, type Place } from './repository.ts';
import { withScratch, writableCopy } from './scratch.ts';

export async function runKustomize(
  place: Place,
  parameters: Parameters,
  app: App,
  problems: Problem[],
): Promise<SourceFile[]> {
  const name = kustomizationIn(place.directory);
  if (!name) throw new Refusal('has no kustomization.yaml', { file: shown(place, place.directory) });
  const original = resolveInside(place, name);
  const edits = editsOf(place, parameters, app);
  const patches = patchesOf(place, parameters);
  const options = buildOptions(app);
  const build = (directory: string): Promise<Output> => run('kustomize', ['build', '.', ...options], directory);

  const editedCopy = async (scratch: string): Promise<string> => {
    const copy = writableCopy(place, scratch);
    const path = join(copy, name);
    // It may be a link into the repository.
    rmSync(path);
    writeFileSync(path, readFileSync(original));
    for (const edit of edits) await run('kustomize', ['edit', ...edit], copy);
    if (patches.length > 0) {
      const kustomization = readValue(readFileSync(path, 'utf8')) as object;
      writeFileSync(
        path,
        JSON.stringify({ ...kustomization, patches: [...listAt(kustomization, 'patches'), ...patches] }),
      );
    }
    return copy;
  };

  const usesHelm = options.includes('--enable-helm');
  const writes = edits.length > 0 || patches.length > 0 || usesHelm;
  const withEdits = <T>(work: (directory: string, scratch: string) => Promise<T>): Promise<T> =>
    withScratch(async (scratch) => work(writes ? await editedCopy(scratch) : place.directory, scratch));
  const { stdout, stderr } = await (writes ? withEdits(build) : build(place.directory));
  const file = shown(place, join(place.directory, name));
  if (stderr.trim()) problems.push({ severity: 'warning', file, message: `kustomize: ${stderr.trim()}` });
  return [
    {
      name: file,
      text: stdout,
      role: 'generated',
      programs: usesHelm ? ['helm', 'kustomize'] : ['kustomize'],
      readNameHistories: () => withEdits((directory, scratch) => readNameHistories(directory, scratch, build)),
    },
  ];
}

/** Build options can run programs and read any file, so as in Argo CD they are the operator's, not an Application's. */
function buildOptions(app: App): string[] {
  const options = process.env.ACKORD_KUSTOMIZE_BUILD_OPTIONS?.split(/\s+/).filter(Boolean) ?? [];
  if (!options.includes('--enable-helm')) return options;
  const { kubeVersion, apiVersions } = clusterOf(app);
  if (kubeVersion) options.push(`--helm-kube-version=${kubeVersion}`);
  return [...options, ...apiVersions.map((version) => `--helm-api-versions=${version}`)];
}

/** The arguments of each `kustomize edit`, in Argo CD's order. Values follow `--`, so none can be taken for a flag. */
function editsOf(place: Place, parameters: Parameters, app: App): string[][] {
  const expand = (text: string): string => expandVariables(text, app);
  const edit = (command: string, values: (string | undefined)[]): string[][] =>
    values.some(Boolean) ? [[...command.split(' ').filter(Boolean), '--', ...(values as string[])]] : [];
  const flag = (name: keyof Parameters, text: string): string => (parameters[name] ? text : '');
  const pairs = (map: Record<string, string> | undefined, join: string, read: (text: string) => string): string[] =>
    Object.entries(map ?? {}).map(([key, value]) => key + join + read(value));

  const labelFlags = [
    flag('kustomize-force-common-labels', '--force'),
    flag('kustomize-label-without-selector', '--without-selector'),
    flag('kustomize-label-include-templates', '--include-templates'),
  ];
  const annotationValue = parameters['kustomize-common-annotations-envsubst'] ? expand : String;
  const components = (parameters['kustomize-components'] ?? []).filter(
    (path) => existsSync(resolveInside(place, `./${path}`)) || !parameters['kustomize-ignore-missing-components'],
  );
  const outside = components.find((path) => !existsSync(resolveInside(place, `./${path}`)) || path.startsWith('/'));
  if (outside !== undefined) throw new Refusal(`the component ${outside} is not in this repository`);
  return [
    ...edit('set nameprefix', [parameters['kustomize-name-prefix']]),
    ...edit('set namesuffix', [parameters['kustomize-name-suffix']]),
    ...edit('set image', (parameters['kustomize-images'] ?? []).map(expand)),
    ...edit('set replicas', pairs(parameters['kustomize-replicas'], '=', String)),
    ...edit(`add label ${labelFlags.join(' ')}`, pairs(parameters['kustomize-common-labels'], ':', expand)),
    ...edit(
      `add annotation ${flag('kustomize-force-common-annotations', '--force')}`,
      pairs(parameters['kustomize-common-annotations'], ':', annotationValue),
    ),
    ...edit('set namespace', [parameters['kustomize-namespace']]),
    ...edit('add component', components),
  ];
}

function patchesOf(place: Place, parameters: Parameters): unknown[] {
  const patches = readValue(parameters['kustomize-patches'] ?? '') ?? [];
  if (!Array.isArray(patches) || !patches.every(isFields)) {
    throw new Refusal('the parameter kustomize-patches must be a YAML list of patches');
  }
  for (const path of patches.flatMap((patch) => stringAt(patch, 'path') ?? [])) {
    if (!existsSync(resolveInside(place, path))) throw new Refusal(`the patch ${path} is not in this repository`);
  }
  return patches;
}
