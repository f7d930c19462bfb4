import type { Kind, TaggedSpec } from '../../core/kind.ts';
import { referencesOf, resolveReferences, type ObjectReference } from '../../core/references.ts';
import { sameValue, type Fields } from '../../core/values.ts';

interface Resolution {
  references: readonly ObjectReference[];
  values?: string[];
  resolved?: TaggedSpec;
}

/** By one object's reading of its spec, which always comes with the same kind and namespace. */
const resolutions = new WeakMap<TaggedSpec, Resolution>();

function resolutionOf(kind: Kind, spec: TaggedSpec, namespace: string): Resolution {
  const resolution = resolutions.get(spec) ?? { references: referencesOf(kind, spec, namespace) };
  resolutions.set(spec, resolution);
  return resolution;
}

export function referencesIn(kind: Kind, spec: TaggedSpec, namespace: string): readonly ObjectReference[] {
  return resolutionOf(kind, spec, namespace).references;
}

/** The spec with its references resolved. It is the same object again for as long as they keep their values. */
export function resolvedWith(
  kind: Kind,
  spec: TaggedSpec,
  namespace: string,
  valueOf: (reference: ObjectReference) => string,
): TaggedSpec {
  const last = resolutionOf(kind, spec, namespace);
  if (last.references.length === 0) return spec;
  const values = last.references.map(valueOf);
  if (last.resolved && sameValue(values, last.values)) return last.resolved;
  const resolved = resolveReferences(kind, spec, namespace, valueOf);
  // Resolving copies every field. Those with no reference in them need not be held twice.
  for (const [name, value] of Object.entries(spec))
    if (sameValue((resolved as Fields)[name], value)) Object.assign(resolved, { [name]: value });
  Object.assign(last, { values, resolved });
  return resolved;
}
