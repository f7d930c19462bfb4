import { isFields, stableJson, type Fields } from '../../../core/values.ts';
import { Refusal } from '../../../plugin/problems.ts';
import { fieldsAt, listAt, stringAt } from '../../../plugin/values.ts';
import { readValue } from '../../../plugin/yaml/documents.ts';
import type { Tree } from '../../repository/tree.ts';
import { Unavailable } from '../unit.ts';
import { parametersAt, pathsFor } from './git-generator.ts';
import { flattened, merged, selects } from './parameters.ts';
import type { Fill } from './templates.ts';

const MOST_APPLICATIONS = 10_000;

export interface Generating {
  isGo: boolean;
  fill: Fill;
  treeOf: (gitGenerator: Fields) => Promise<Tree>;
}

type Generator = (settings: Fields, generating: Generating) => Fields[] | Promise<Fields[]>;

const GENERATORS = new Map<string, Generator>(Object.entries({ list, git, matrix, merge }));

/** An entry of `generators` has one key that is its type, and may have a selector. */
export function typeOf(generator: unknown): string {
  return Object.keys(fieldsAt(generator)).find((key) => key !== 'selector') ?? 'empty';
}

/** The parameters of each Application that a generator asks for. */
export async function generate(generator: unknown, generating: Generating): Promise<Fields[]> {
  const type = typeOf(generator);
  const known = GENERATORS.get(type);
  if (!known) {
    const fix = 'pass --generated with a file of its Applications, or --live to read them from the cluster of Argo CD';
    throw new Unavailable(`its ${type} generator depends on more than Git`, { fix });
  }
  const all = await known(fieldsAt(generator, type), generating);
  return all.filter((parameters) => selects(fieldsAt(generator).selector, parameters));
}

function list(settings: Fields, { isGo }: Generating): Fields[] {
  const elements = listAt(settings, 'elements').map((element) => {
    const fields = fieldsAt(element);
    if (isGo) return fields;
    const { values = {}, ...rest } = fields;
    if (![...Object.values(rest), ...Object.values(fieldsAt(values))].every((value) => typeof value === 'string')) {
      throw new Refusal('an element of its list has a value that is not text', { fix: 'quote it, or set goTemplate' });
    }
    return flattened(fields);
  });
  return [...elements, ...listAt(readValue(stringAt(settings, 'elementsYaml') ?? '')).filter(isFields)];
}

async function git(settings: Fields, { isGo, fill, treeOf }: Generating): Promise<Fields[]> {
  const tree = await treeOf(settings);
  const paths = pathsFor(settings, tree);
  tree.load(paths);
  const found = paths.flatMap((path) => parametersAt(path, tree, settings, isGo));
  if (Object.keys(fieldsAt(settings, 'values')).length === 0) return found;
  return Promise.all(
    found.map(async (parameters) => {
      const values = await fill(settings.values, parameters);
      return { ...parameters, ...(isGo ? { values } : flattened({ values })) };
    }),
  );
}

async function matrix(settings: Fields, generating: Generating): Promise<Fields[]> {
  const [first, second, ...more] = listAt(settings, 'generators');
  if (!second || more.length > 0) throw new Refusal('a matrix generator needs exactly two generators');
  let count = 0;
  const rows = (await generate(first, generating)).map(async (outer) => {
    const inner = await generate(await generating.fill(second, outer), generating);
    if ((count += inner.length) > MOST_APPLICATIONS) {
      throw new Refusal(`its matrix is larger than the limit of ${MOST_APPLICATIONS} Applications`);
    }
    return inner.map((parameters) => {
      const clash = Object.keys(outer).find((name) => name in parameters && parameters[name] !== outer[name]);
      if (generating.isGo || !clash) return merged(outer, parameters);
      throw new Refusal(`both generators of its matrix set ${clash}`, { fix: 'rename one, or set pathParamPrefix' });
    });
  });
  return (await Promise.all(rows)).flat();
}

async function merge(settings: Fields, generating: Generating): Promise<Fields[]> {
  const [generators, keys] = [listAt(settings, 'generators'), listAt(settings, 'mergeKeys').map(String)];
  if (generators.length < 2 || keys.length === 0) throw new Refusal('a merge needs mergeKeys and two generators');
  const keyOf = (parameters: Fields): string => stableJson(keys.map((key) => parameters[key]));
  const [base = new Map<string, Fields>(), ...overrides] = await Promise.all(
    generators.map(async (generator) => {
      const all = await generate(generator, generating);
      const byKey = new Map(all.map((parameters) => [keyOf(parameters), parameters]));
      if (byKey.size < all.length) throw new Refusal(`a generator of its merge repeats a value of ${keys.join(', ')}`);
      return byKey;
    }),
  );
  return Array.from(base, ([key, parameters]) =>
    overrides.reduce((result, override) => merged(override.get(key) ?? {}, result), parameters),
  );
}
