import type { Kind } from './kind.ts';
import { containing } from './schema/containing.ts';
import { sortSets } from './schema/read.ts';
import {
  referenceIn,
  type ObjectSchema,
  type Reference,
  type ResolveReference,
  type Schema,
  type Target,
} from './schema/schema.ts';
import { isFields, type Fields, type Path } from './values.ts';

/** One use of a reference in a spec. */
export interface ObjectReference {
  target: Target;
  namespace: string;
  name: string;
  path: Path;
  needs: 'id' | 'synced';
}

export function referencesOf<Spec extends object>(kind: Kind<Spec>, spec: Spec, namespace: string): ObjectReference[] {
  const found: ObjectReference[] = [];
  const collect = (reference: ObjectReference): string => {
    found.push(reference);
    return standInFor(reference);
  };
  resolveValue(kind.spec, spec, ['spec'], inNamespace(namespace, collect));
  return found;
}

/** The spec with each reference replaced by the field that it fills. A reference wins over a value already there. */
export function resolveReferences<Spec extends object>(
  kind: Kind<Spec>,
  spec: Spec,
  namespace: string,
  valueOf: (reference: ObjectReference) => string,
): Spec {
  return sortSets(kind.spec, resolveValue(kind.spec, spec, ['spec'], inNamespace(namespace, valueOf))) as Spec;
}

/** What stands in a resolved spec for a value that is not known yet. */
export function standInFor({
  target,
  namespace,
  name,
}: Pick<ObjectReference, 'target' | 'namespace' | 'name'>): string {
  return `<${target.kind} ${namespace ? `${namespace}/` : ''}${name}>`;
}

function inNamespace(namespace: string, valueOf: (reference: ObjectReference) => string): ResolveReference {
  return ({ target, needs }, { from }, path) =>
    valueOf({ target, namespace: from.namespace || namespace, name: from.name, path, needs: needs ?? 'synced' });
}

const mayHoldReferences = containing(({ type }) => type === 'reference' || type === 'custom');

export function resolveValue(schema: Schema, value: unknown, path: Path, resolve: ResolveReference): unknown {
  if (!mayHoldReferences(schema)) return value;
  switch (schema.type) {
    case 'reference':
      return resolve(schema, value as Reference, path);
    case 'custom':
      return schema.resolve ? schema.resolve(value, path, resolve) : value;
    case 'list':
      return (value as unknown[]).map((item, index) => resolveValue(schema.item, item, [...path, index], resolve));
    case 'object':
      return isFields(value) ? resolveObject(schema, value, path, resolve) : value;
    default:
      return value;
  }
}

function resolveObject(schema: ObjectSchema, value: Fields, path: Path, resolve: ResolveReference): Fields {
  const result: Fields = {};
  for (const name in value) {
    const field = schema.fields[name];
    const inner = value[name];
    if (!field || inner === undefined) continue;
    const resolved =
      mayHoldReferences(field) && (typeof inner === 'object' || field.type === 'custom')
        ? resolveValue(field, inner, [...path, name], resolve)
        : inner;
    const fills = referenceIn(field)?.fills;
    if (fills) result[fills] = resolved;
    else result[name] ??= resolved;
  }
  return result;
}
