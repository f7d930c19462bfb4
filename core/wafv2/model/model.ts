import type { Change } from '../../plan/plan.ts';
import { Reporter } from '../../problems.ts';
import { fromAws } from '../../schema/from-aws.ts';
import { sortSets } from '../../schema/read.ts';
import type { ObjectSchema, Schema } from '../../schema/schema.ts';
import { toAws } from '../../schema/to-aws.ts';
import type { Fields, Path } from '../../values.ts';
import { canonicalTree } from './canonical.ts';
import { differences } from './differences.ts';
import { fromTree, storedOf, toTree } from './stored.ts';
import { treeOf } from './tree.ts';
import { lazy } from './walk.ts';

export type Structures = (structure: string) => ObjectSchema;

/** A part of a spec, with its conversions. Values are canonical and in their stored form; other fields are ignored. */
export interface Model {
  stored(): ObjectSchema;
  fromAws(value: object): Fields;
  toAws<Output = Fields>(value: object): Output;
  differences(wanted: object | undefined, actual: object | undefined, path?: Path): Change[];
}

export function modelOf(describe: (structures: Structures) => ObjectSchema): Model {
  const stored = lazy(() => describe(storedOf));
  const tree = lazy((): Schema => describe(treeOf));
  return {
    stored,
    fromAws(value) {
      const canonical = canonicalTree(tree(), fromAws(tree(), value), [], new Reporter());
      return fromTree(stored(), sortSets(tree(), canonical)) as Fields;
    },
    toAws: (value) => toAws(tree(), toTree(stored(), value)),
    differences: (wanted, actual, path) =>
      differences(tree(), toTree(stored(), wanted), toTree(stored(), actual), path),
  };
}
