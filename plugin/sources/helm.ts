import { copyFileSync, existsSync, readFileSync, realpathSync, rmSync, cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { clusterOf, expandVariables, type App } from '../app.ts';
import type { SourceFile } from '../manifests.ts';
import type { Parameters } from '../parameters.ts';
import { Refusal, type Problem } from '../problems.ts';
import { listAt, stringAt } from '../values.ts';
import { splitDocuments } from '../yaml/documents.ts';
import { run, type Output } from './program.ts';
import { isInside, resolveInside, shown, type Place } from './repository.ts';
import { refuseOutwardLinks, withScratch, writableCopy } from './scratch.ts';
import { fileNamed, valueFilesOf, type PathContext } from './value-files.ts';

const MISSING_DEPENDENCY = /found in (Chart|requirements)\.yaml, but missing in charts/;

export async function runHelm(
  context: PathContext,
  parameters: Parameters,
  problems: Problem[],
): Promise<SourceFile[]> {
  const { place, app } = context;
  refuseOutwardLinks(place, place.directory);
  const chart = shown(place, join(place.directory, 'Chart.yaml'));
  const { stdout, stderr } = await withScratch(async (scratch): Promise<Output> => {
    const args = ['template', '.', ...releaseFlags(parameters, app), ...valueFlags(parameters, context, scratch)];
    try {
      return await run('helm', args, place.directory);
    } catch (error) {
      if (!(error instanceof Refusal) || !MISSING_DEPENDENCY.test(error.message)) throw error;
      return run('helm', args, await copyWithDependencies(place, scratch));
    }
  });
  if (stderr.trim()) problems.push({ severity: 'warning', file: chart, message: `helm: ${stderr.trim()}` });
  return splitDocuments(stdout).map(({ text }) => {
    const template = /^# Source: [^/\n]+\/(.+)$/m.exec(text)?.[1];
    const name = template ? shown(place, join(place.directory, template)) : chart;
    return { name, text, role: 'generated', programs: ['helm'] };
  });
}

/** Each value is joined to its flag, so that none can be taken for a flag of its own. */
function releaseFlags(parameters: Parameters, app: App): string[] {
  const cluster = clusterOf(app);
  const release = parameters['helm-release-name'] || app.name?.replace(/^.*_/, '');
  const namespace = parameters['helm-namespace'] || app.namespace;
  const kubeVersion = parameters['helm-kube-version'] || cluster.kubeVersion;
  const apiVersions = parameters['helm-api-versions']?.length ? parameters['helm-api-versions'] : cluster.apiVersions;
  // Helm runs the release name as a template.
  if (release && !/^[a-z\d][a-z\d.-]*$/.test(release)) throw new Refusal(`"${release}" is not a Helm release name`);
  return [
    release && `--name-template=${release}`,
    `--namespace=${namespace ?? 'default'}`,
    kubeVersion && `--kube-version=${kubeVersion}`,
    ...apiVersions.map((version) => `--api-versions=${version}`),
    !parameters['helm-skip-crds'] && '--include-crds',
    parameters['helm-skip-tests'] && '--skip-tests',
    parameters['helm-skip-schema-validation'] && '--skip-schema-validation',
  ].filter((flag): flag is string => Boolean(flag));
}

function valueFlags(parameters: Parameters, context: PathContext, scratch: string): string[] {
  const settings = (name: 'set' | 'set-string' | 'set-file', read: (value: string) => string): string[] =>
    Object.entries(parameters[`helm-${name}`] ?? {}).map(([key, value]) => {
      // Helm would read `a=/etc/passwd,b` as two settings.
      if (/(?<!\\)(\\\\)*[=,]|\\$/.test(key)) throw new Refusal(`"${key}" is not the name of a Helm value`);
      return `--${name}=${key}=${read(value)}`;
    });
  const setting = (value: string): string => escapeCommas(expandVariables(value, context.app));

  const files = valueFilesOf(parameters, context);
  if (parameters['helm-values']) {
    writeFileSync(join(scratch, 'inline-values.yaml'), parameters['helm-values']);
    files.push(join(scratch, 'inline-values.yaml'));
  }
  return [
    ...settings('set', setting),
    ...settings('set-string', setting),
    ...settings('set-file', (path) => fileNamed(path, context).replace(/[\\,]/g, '\\$&')),
    // Helm reads this flag as a line of CSV.
    ...files.map((path) => `--values="${path.replaceAll('"', '""')}"`),
  ];
}

function escapeCommas(value: string): string {
  return value.startsWith('{') && value.endsWith('}') ? value : value.replace(/(?<!\\),/g, '\\,');
}

async function copyWithDependencies(place: Place, scratch: string): Promise<string> {
  const repositories = dependencyRepositories(place);
  const copy = writableCopy(place, scratch);
  // Helm writes to these, and must not write through a link into the repository.
  for (const path of [join(copy, 'charts'), join(copy, 'Chart.lock')].filter(existsSync)) {
    const real = realpathSync(path);
    if (isInside(realpathSync(copy), real)) continue;
    rmSync(path);
    cpSync(real, path, { recursive: true, dereference: true });
  }
  const env = {
    HELM_CACHE_HOME: join(scratch, 'cache'),
    HELM_REPOSITORY_CACHE: join(scratch, 'cache', 'repository'),
    HELM_REPOSITORY_CONFIG: join(scratch, 'repositories.yaml'),
  };
  const known = process.env.HELM_REPOSITORY_CONFIG ? readFileSync(process.env.HELM_REPOSITORY_CONFIG, 'utf8') : '';
  if (known) copyFileSync(process.env.HELM_REPOSITORY_CONFIG as string, env.HELM_REPOSITORY_CONFIG);
  for (const [index, url] of repositories.entries()) {
    if (/^https?:\/\//.test(url) && !known.includes(url))
      await run('helm', ['repo', 'add', `dependency-${index}`, url], copy, env);
  }
  await run('helm', ['dependency', 'build'], copy, env);
  return copy;
}

function dependencyRepositories(place: Place): string[] {
  const repositories = ['Chart.yaml', 'requirements.yaml']
    .map((name) => join(place.directory, name))
    .filter(existsSync)
    .flatMap((path) =>
      listAt(load(readFileSync(path, 'utf8'), { schema: FAILSAFE_SCHEMA, json: true }), 'dependencies'),
    )
    .flatMap((dependency) => stringAt(dependency, 'repository') ?? []);
  for (const url of repositories.filter((repository) => repository.startsWith('file://'))) {
    const path = url.slice('file://'.length);
    if (path.startsWith('/')) throw new Refusal(`the dependency ${url} is outside the repository`);
    const local = resolveInside(place, path);
    if (existsSync(local)) refuseOutwardLinks(place, local);
  }
  return [...new Set(repositories)];
}
