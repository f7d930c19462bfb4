import { closest } from 'fastest-levenshtein';
import { isFields } from '../core/values.ts';
import { attempt, Refusal, type Problem } from './problems.ts';
import { listAt } from './values.ts';

export const SOURCE_TYPES = ['directory', 'helm', 'kustomize'] as const;
export type SourceType = (typeof SOURCE_TYPES)[number];

interface Types {
  boolean: boolean;
  string: string;
  array: string[];
  map: Record<string, string>;
}

/** Every parameter, by the source it applies to. `argocd/plugin.yaml` announces them and `docs/render.md` lists them. */
export const PARAMETERS = {
  any: {
    source: 'string',
    waves: 'boolean',
    gate: 'boolean',
    tests: 'boolean',
    'prune-last': 'boolean',
    'ack-compatible': 'boolean',
  },
  directory: { recurse: 'boolean', include: 'string', exclude: 'string' },
  helm: {
    'helm-release-name': 'string',
    'helm-namespace': 'string',
    'helm-value-files': 'array',
    'helm-ignore-missing-value-files': 'boolean',
    'helm-values': 'string',
    'helm-set': 'map',
    'helm-set-string': 'map',
    'helm-set-file': 'map',
    'helm-skip-crds': 'boolean',
    'helm-skip-tests': 'boolean',
    'helm-skip-schema-validation': 'boolean',
    'helm-kube-version': 'string',
    'helm-api-versions': 'array',
  },
  kustomize: {
    'kustomize-name-prefix': 'string',
    'kustomize-name-suffix': 'string',
    'kustomize-images': 'array',
    'kustomize-replicas': 'map',
    'kustomize-common-labels': 'map',
    'kustomize-label-without-selector': 'boolean',
    'kustomize-label-include-templates': 'boolean',
    'kustomize-force-common-labels': 'boolean',
    'kustomize-common-annotations': 'map',
    'kustomize-force-common-annotations': 'boolean',
    'kustomize-common-annotations-envsubst': 'boolean',
    'kustomize-namespace': 'string',
    'kustomize-patches': 'string',
    'kustomize-components': 'array',
    'kustomize-ignore-missing-components': 'boolean',
  },
} as const;

type Table = typeof PARAMETERS;
type Flat = Table['any'] & Table['directory'] & Table['helm'] & Table['kustomize'];
export type Parameters = { -readonly [Name in keyof Flat]?: Types[Flat[Name]] };

export const DEFAULTS = { waves: true, gate: true, tests: true, 'prune-last': true, 'ack-compatible': false };

const TYPE_OF = new Map<string, keyof Types>(Object.values(PARAMETERS).flatMap((table) => Object.entries(table)));

/** Reads `name=value` settings. An array's name is repeated for each item, and a map's as `name=key=value`. */
export function parametersFromFlags(settings: readonly string[], problems: Problem[]): Parameters {
  const parameters: Record<string, unknown> = {};
  for (const setting of settings) {
    attempt(problems, () => {
      const [name, text] = splitPair(setting, 'name=value');
      const type = typeOf(name);
      if (type === 'array') parameters[name] = [...listAt(parameters, name), text];
      else if (type !== 'map') parameters[name] = scalar(name, text);
      else {
        const [key, value] = splitPair(text, `${name}=key=value`);
        parameters[name] = { ...(parameters[name] as object), [key]: value };
      }
    });
  }
  return parameters;
}

/** Reads an Application's `plugin.parameters`, which Argo CD also passes as `ARGOCD_APP_PARAMETERS`. */
export function parametersFromPlugin(entries: unknown, problems: Problem[]): Parameters {
  const parameters: Record<string, unknown> = {};
  for (const entry of listAt(entries).filter(isFields)) {
    attempt(problems, () => {
      const name = String(entry.name);
      const type = typeOf(name);
      const field = type === 'boolean' ? 'string' : type;
      const value = entry[field];
      const misplaced = ['string', 'array', 'map'].some((other) => other !== field && entry[other] != null);
      if (misplaced || (value != null && !holdsStrings(value, field))) {
        throw new Refusal(`the parameter ${name} must be given as "${field}", with quoted values`);
      }
      if (value != null && value !== '') parameters[name] = typeof value === 'string' ? scalar(name, value) : value;
    });
  }
  return parameters;
}

/** The source types that the parameters imply, as a `helm`, `kustomize` or `directory` block does in an Application. */
export function impliedSources(parameters: Parameters): SourceType[] {
  const isSet = (name: string): boolean => Boolean(parameters[name as keyof Parameters]);
  return SOURCE_TYPES.filter((type) => parameters.source === type || Object.keys(PARAMETERS[type]).some(isSet));
}

function holdsStrings(value: unknown, field: keyof Types): boolean {
  if (field === 'string') return typeof value === 'string';
  const hasShape = field === 'array' ? Array.isArray(value) : isFields(value);
  return hasShape && Object.values(value as object).every((item) => typeof item === 'string');
}

function typeOf(name: string): keyof Types {
  const type = TYPE_OF.get(name);
  if (type) return type;
  throw new Refusal(`unknown parameter "${name}"`, { fix: `did you mean ${closest(name, [...TYPE_OF.keys()])}?` });
}

function scalar(name: string, text: string): string | boolean {
  if (name === 'source' && !SOURCE_TYPES.some((type) => type === text)) {
    throw new Refusal(`the parameter source must be one of ${SOURCE_TYPES.join(', ')}, not "${text}"`);
  }
  if (TYPE_OF.get(name) !== 'boolean') return text;
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  throw new Refusal(`the parameter ${name} must be true or false, not "${text}"`);
}

function splitPair(text: string, form: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new Refusal(`"${text}" is not a setting`, { fix: `write --param ${form}` });
  return [text.slice(0, at), text.slice(at + 1)];
}
