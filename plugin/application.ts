import { isFields, type Fields } from '../core/values.ts';
import type { App } from './app.ts';
import { parametersFromPlugin, SOURCE_TYPES, type Parameters } from './parameters.ts';
import { Refusal, type Problem } from './problems.ts';
import { fieldsAt, listAt, lookUp, stringAt } from './values.ts';

/** The fields of a native block that are one parameter each, under the same name in kebab case. */
const SAME_NAMED = {
  directory: ['recurse', 'include', 'exclude'],
  helm: `releaseName namespace valueFiles ignoreMissingValueFiles values skipCrds skipTests skipSchemaValidation
    kubeVersion apiVersions`.split(/\s+/),
  kustomize: `namePrefix nameSuffix images commonLabels labelWithoutSelector labelIncludeTemplates forceCommonLabels
    commonAnnotations forceCommonAnnotations commonAnnotationsEnvsubst namespace components
    ignoreMissingComponents`.split(/\s+/),
};

/** What a source hydrator syncs is the render of its dry source. */
export function sourcesOf(application: Fields): Fields[] {
  const several = listAt(application, 'spec', 'sources');
  const one = lookUp(application, ['spec', 'sourceHydrator', 'drySource']) ?? lookUp(application, ['spec', 'source']);
  return (several.length > 0 ? several : [one]).filter(isFields);
}

/** What Argo CD tells a render of one source about its Application. */
export function appOf(application: Fields, source: Fields, commit: string): App {
  return {
    name: stringAt(application, 'metadata', 'name'),
    namespace: stringAt(application, 'spec', 'destination', 'namespace'),
    variables: {
      ARGOCD_APP_PROJECT_NAME: stringAt(application, 'spec', 'project'),
      ARGOCD_APP_SOURCE_PATH: stringAt(source, 'path'),
      ARGOCD_APP_SOURCE_REPO_URL: stringAt(source, 'repoURL'),
      ARGOCD_APP_SOURCE_TARGET_REVISION: stringAt(source, 'targetRevision'),
      ARGOCD_APP_REVISION: commit,
      ARGOCD_APP_REVISION_SHORT: commit.slice(0, 7),
      ARGOCD_APP_REVISION_SHORT_8: commit.slice(0, 8),
    },
  };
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

/** Argo CD merges these files from the source's directory over the source, in this order. */
export function overrideFilesOf(app: string | undefined): string[] {
  return ['.argocd-source.yaml', `.argocd-source-${app}.yaml`];
}

/** RFC 7386, except that a removed field stays as null, which reads the same here. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isFields(patch)) return patch;
  const merged = { ...fieldsAt(target) };
  for (const [key, value] of Object.entries(patch)) merged[key] = mergePatch(merged[key], value);
  return merged;
}
