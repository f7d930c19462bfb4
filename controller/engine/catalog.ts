import { ANNOTATION } from '../../core/directives.ts';
import type { ObjectName } from '../../core/identity.ts';
import type { Kind } from '../../core/kind.ts';
import type { Adapter } from '../../aws/adapter.ts';
import type { KubeObject } from '../../kube/api.ts';
import { Store } from '../kube/store.ts';
import type { Environment } from './environment.ts';
import { idOf, isDeleting, keyOf, nameOf, nameOfKey, resourceOf } from './objects.ts';

export interface WatchedKind {
  adapter: Adapter;
  store: Store;
}

export type OnChange = (kind: Kind, current: KubeObject | undefined, previous: KubeObject | undefined) => void;

/** Object keys, filed under labels. */
class Index {
  readonly #keys = new Map<string, Set<string>>();
  readonly #labels = new Map<string, readonly string[]>();

  file(key: string, labels: readonly string[]): void {
    for (const label of this.labelsOf(key)) {
      const keys = this.#keys.get(label);
      if (keys?.delete(key) && keys.size === 0) this.#keys.delete(label);
    }
    for (const label of labels) this.#keys.set(label, (this.#keys.get(label) ?? new Set()).add(key));
    if (labels.length > 0) this.#labels.set(key, labels);
    else this.#labels.delete(key);
  }

  keysUnder(label: string): string[] {
    return [...(this.#keys.get(label) ?? [])];
  }

  labelsOf(key: string): readonly string[] {
    return this.#labels.get(key) ?? [];
  }
}

/** Every object that the controller manages, and how they relate. */
export class Catalog {
  readonly kinds = new Map<string, WatchedKind>();
  readonly #references = new Index();
  readonly #traits = new Index();

  constructor({ adapters, settings, kube, clock, log }: Environment, onChange?: OnChange) {
    const { watchNamespaces, labelSelector, retryBaseMs } = settings;
    const namespaces = watchNamespaces.length > 0 ? watchNamespaces : [undefined];
    const selections = namespaces.map((namespace) => ({ namespace, labelSelector }));
    for (const adapter of adapters) {
      const { kind } = adapter;
      const noteChange = (current: KubeObject | undefined, previous: KubeObject | undefined): void => {
        const key = keyOf(nameOf((current ?? previous) as KubeObject));
        this.#traits.file(key, current ? traitsOf(kind, current) : []);
        onChange?.(kind, current, previous);
        if (!current) this.#references.file(key, []);
      };
      const store = new Store(resourceOf(kind), { kube, clock, log, retryBaseMs, selections, onChange: noteChange });
      this.kinds.set(kind.name, { adapter, store });
    }
  }

  get(name: ObjectName): KubeObject | undefined {
    return this.kinds.get(name.kind)?.store.get(name);
  }

  *all(): Generator<{ watched: WatchedKind; object: KubeObject }> {
    for (const watched of this.kinds.values()) for (const object of watched.store.values()) yield { watched, object };
  }

  noteReferences(from: ObjectName, targets: readonly ObjectName[]): void {
    if (this.get(from)) this.#references.file(keyOf(from), targets.map(keyOf));
  }

  referrersOf(target: ObjectName): KubeObject[] {
    return this.#objects(this.#references.keysUnder(keyOf(target)));
  }

  targetsOf(referrer: ObjectName): KubeObject[] {
    return this.#objects(this.#references.labelsOf(keyOf(referrer)));
  }

  withId(id: string): KubeObject[] {
    return this.#objects(this.#traits.keysUnder(`id ${id}`));
  }

  beingDeleted(): KubeObject[] {
    return this.#objects(this.#traits.keysUnder('deleting'));
  }

  /** The object in the same namespace that says it was moved from this one. */
  successorOf(former: ObjectName): KubeObject | undefined {
    const claimants = this.#objects(this.#traits.keysUnder(`from ${keyOf(former)}`));
    return claimants.find(({ metadata }) => metadata.namespace === former.namespace && metadata.name !== former.name);
  }

  /** The objects that this one says it was moved from, and those that say so of it. */
  movePartnersOf(object: KubeObject): KubeObject[] {
    const { kind, namespace } = nameOf(object);
    const former = object.metadata.annotations?.[ANNOTATION.movedFrom];
    const formerKeys = former ? [`${kind}/${former.includes('/') ? former : `${namespace}/${former}`}`] : [];
    return this.#objects([...formerKeys, ...this.#traits.keysUnder(`from ${keyOf(nameOf(object))}`)]);
  }

  #objects(keys: readonly string[]): KubeObject[] {
    return keys.flatMap((key) => this.get(nameOfKey(key)) ?? []);
  }
}

function traitsOf(kind: Kind, object: KubeObject): string[] {
  const id = idOf(kind, object);
  const { namespace, annotations } = object.metadata;
  const former = annotations?.[ANNOTATION.movedFrom];
  return [
    ...(id ? [`id ${id}`] : []),
    ...(isDeleting(object) ? ['deleting'] : []),
    ...(former ? [`from ${kind.name}/${former.includes('/') ? former : `${namespace}/${former}`}`] : []),
  ];
}
