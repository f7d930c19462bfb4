import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFields, type Fields } from '../core/values.ts';
import type { App } from './app.ts';
import { parametersFromPlugin, SOURCE_TYPES, type Parameters } from './parameters.ts';
import { attempt, Refusal, type Problem } from './problems.ts';
import type { RenderRequest } from './render.ts';
import { locate, resolveInside, shown } from './sources/repository.ts';
import { decode } from './sources/text.ts';
import { fieldsAt, listAt, lookUp, stringAt } from './values.ts';
import { readValue } from './yaml/documents.ts';

/** The fields of a native block that are one parameter each, under the same name in kebab case. */
const SAME_NAMED = {
  directory: ['recurse', 'include', 'exclude'],
  helm: `releaseName namespace valueFiles ignoreMissingValueFiles values skipCrds skipTests skipSchemaValidation
    kubeVersion apiVersions`.split(/\s+/),
  kustomize: `namePrefix nameSuffix images commonLabels labelWithoutSelector labelIncludeTemplates forceCommonLabels
    commonAnnotations forceCommonAnnotations commonAnnotationsEnvsubst namespace components
    ignoreMissingComponents`.split(/\s+/),
};

export interface ApplicationRequest extends Required<RenderRequest> {
  repoURL: string | undefined;
}

/**
 * What to render for each source of an Argo CD Application, supposing that `root` is a checkout of its repository.
 * A source with no path, such as a chart from a Helm repository, gets a warning instead.
 */
export function requestsFor(application: Fields, root: string, problems: Problem[]): ApplicationRequest[] {
  const name = stringAt(application, 'metadata', 'name');
  const several = listAt(application, 'spec', 'sources');
  const sources = (several.length > 0 ? several : [lookUp(application, ['spec', 'source'])]).filter(isFields);
  const found: Problem[] = sources.length > 0 ? [] : [{ severity: 'error', message: 'has no source' }];

  const requests = sources.flatMap((source) => {
    const path = stringAt(source, 'path');
    if (path === undefined) {
      if (!source.ref) found.push({ severity: 'warning', message: 'a source that has no path is left out' });
      return [];
    }
    const repoURL = stringAt(source, 'repoURL');
    const app: App = {
      name,
      namespace: stringAt(application, 'spec', 'destination', 'namespace'),
      variables: {
        ARGOCD_APP_PROJECT_NAME: stringAt(application, 'spec', 'project'),
        ARGOCD_APP_SOURCE_PATH: path,
        ARGOCD_APP_SOURCE_REPO_URL: repoURL,
        ARGOCD_APP_SOURCE_TARGET_REVISION: stringAt(source, 'targetRevision'),
      },
    };
    const directory = join(root, path);
    const parameters = attempt(found, () => parametersOfSource(withOverrides(source, directory, root, name), found));
    return parameters ? [{ directory, root, parameters, app, repoURL }] : [];
  });
  problems.push(...found.map((problem) => ({ object: `Application ${name}`, ...problem })));
  return requests;
}

/** Our parameters for a source: those of its `plugin` block, or the equivalent of its native block. */
export function parametersOfSource(source: Fields, problems: Problem[]): Parameters {
  const blocks = (['plugin', ...SOURCE_TYPES] as const).filter((block) => isFields(source[block]));
  if (blocks.length > 1) throw new Refusal(`a source cannot have both a ${blocks[0]} and a ${blocks[1]} block`);
  const [type = 'plugin'] = blocks;
  const block = fieldsAt(source, type);
  if (type === 'plugin') return parametersFromPlugin(block.parameters, problems);

  const prefix = type === 'directory' ? '' : `${type}-`;
  const values: Fields = { source: type };
  for (const field of SAME_NAMED[type]) {
    values[prefix + field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)] = block[field];
  }
  Object.assign(values, type === 'helm' && helmValues(block), type === 'kustomize' && kustomizeValues(block));
  const entries = Object.entries(values).flatMap(([name, value]): Fields[] => {
    if (Array.isArray(value)) return [{ name, array: value }];
    if (isFields(value)) return Object.keys(value).length > 0 ? [{ name, map: value }] : [];
    return value == null ? [] : [{ name, string: textOf(value) }];
  });
  return parametersFromPlugin(entries, problems);
}

function helmValues(block: Fields): Fields {
  const parameters = listAt(block, 'parameters').filter(isFields);
  const forced = parameters.filter(({ forceString }) => forceString === true);
  const inferred = parameters.filter(({ forceString }) => forceString !== true);
  return {
    'helm-values': isFields(block.valuesObject) ? JSON.stringify(block.valuesObject) : block.values,
    'helm-set': byName(inferred, 'value'),
    'helm-set-string': byName(forced, 'value'),
    'helm-set-file': byName(listAt(block, 'fileParameters'), 'path'),
  };
}

function kustomizeValues(block: Fields): Fields {
  const patches = listAt(block, 'patches');
  return {
    'kustomize-replicas': byName(listAt(block, 'replicas'), 'count'),
    'kustomize-patches': patches.length > 0 ? JSON.stringify(patches) : undefined,
  };
}

function byName(entries: unknown[], field: string): Fields {
  return Object.fromEntries(entries.map((entry) => [stringAt(entry, 'name'), textOf(lookUp(entry, [field]) ?? '')]));
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Argo CD merges these files from the source's directory over the source. */
function withOverrides(source: Fields, directory: string, root: string, app: string | undefined): Fields {
  const names = ['.argocd-source.yaml', `.argocd-source-${app}.yaml`].filter((name) =>
    existsSync(join(directory, name)),
  );
  return names.reduce((merged, name) => {
    const place = locate(directory, root);
    try {
      return mergePatch(merged, readValue(decode(readFileSync(resolveInside(place, name)))) ?? {}) as Fields;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(error.message, { ...error.problem, file: shown(place, join(place.directory, name)) });
    }
  }, source);
}

/** RFC 7386, except that a removed field stays as null, which reads the same here. */
function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isFields(patch)) return patch;
  const merged = { ...fieldsAt(target) };
  for (const [key, value] of Object.entries(patch)) merged[key] = mergePatch(merged[key], value);
  return merged;
}
