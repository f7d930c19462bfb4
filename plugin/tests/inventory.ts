import { shapesLoadBalancers } from '../../core/alb/ingress.ts';
import { INGRESS, Inventory, type Resource } from '../../core/analysis/inventory.ts';
import { groupOf, type TaggedSpec } from '../../core/kind.ts';
import { resolveReferences, standInFor } from '../../core/references.ts';
import type { Fields } from '../../core/values.ts';
import { hookPhases } from '../annotations.ts';
import type { Managed, RenderedObject } from '../objects.ts';
import { fieldsAt } from '../values.ts';

export interface InventoryOptions {
  /** The ids that were read from AWS, by stand-in. */
  knownIds?: ReadonlyMap<string, string>;
  oneSource?: boolean;
}

export function inventoryOf(
  objects: readonly RenderedObject[],
  { knownIds, oneSource }: InventoryOptions = {},
): Inventory {
  const ids = new Map<string, string>();
  const resources = objects.flatMap((object): Resource | [] => {
    const { managed, kind, namespace, name, writtenName, originOf } = object;
    if (kind === INGRESS.name)
      return { kind, namespace, name, writtenName, id: `<${kind} ${namespace}/${name}>`, spec: undefined };
    if (!managed || hookPhases(object.manifest).includes('Skip')) return [];
    const target = { group: groupOf(managed.kind), kind, plural: managed.kind.plural, field: '' };
    const standIn = standInFor({ target, namespace, name });
    const id = knownIds?.get(standIn) ?? adoptedIdOf(managed) ?? standIn;
    ids.set(standIn, id);
    let resolved: TaggedSpec | undefined;
    return {
      kind,
      namespace,
      name,
      writtenName,
      id,
      region: managed.directives.region,
      ignoredFields: managed.directives.ignoredFields,
      origin: () => originOf(),
      // A test looks at few of the objects, so a spec is resolved only when it is read.
      get spec() {
        resolved ??=
          managed.spec &&
          resolveReferences(managed.kind, managed.spec, namespace, (reference) => {
            const wanted = standInFor(reference);
            return ids.get(wanted) ?? wanted;
          });
        return resolved;
      },
    };
  });
  return new Inventory(resources, { ingressObjects: ingressObjectsIn(objects), oneSource });
}

function adoptedIdOf({ kind, directives }: Managed): string | undefined {
  return directives.adoptionPolicy || directives.readOnly ? directives.adoptionFields?.[kind.idField] : undefined;
}

export function ingressObjectsIn(objects: readonly RenderedObject[]): Fields[] {
  return objects
    .filter(({ manifest }) => shapesLoadBalancers(manifest))
    .map(({ manifest, namespace }) => ({ ...manifest, metadata: { ...fieldsAt(manifest, 'metadata'), namespace } }));
}
