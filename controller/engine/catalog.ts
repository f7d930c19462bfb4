import { ANNOTATION } from '../../core/directives.ts';
import { displayName, type ObjectName } from '../../core/identity.ts';
import type { Kind } from '../../core/kind.ts';
import { claimantOf } from '../../core/lifecycle/claimant.ts';
import { formerNames } from '../../core/lifecycle/moves.ts';
import type { Adapter } from '../../aws/adapter.ts';
import type { KubeObject } from '../../kube/api.ts';
import { Store } from '../kube/store.ts';
import type { Environment, NamespaceHistory } from './environment.ts';
import { idOf, isDeleting, keyOf, nameOf, nameOfKey, resourceOf } from './objects.ts';
import { namespacesToWatch } from './settings.ts';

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
  readonly #histories = new Map<string, NamespaceHistory>();

  constructor({ adapters, settings, kube, clock, log }: Environment, onChange?: OnChange) {
    const { labelSelector, retryBaseMs } = settings;
    const namespaces = namespacesToWatch(settings);
    const selections = namespaces.map((namespace) => ({ namespace, labelSelector }));
    for (const adapter of adapters) {
      const { kind } = adapter;
      const noteChange = (current: KubeObject | undefined, previous: KubeObject | undefined): void => {
        const key = keyOf(nameOf((current ?? previous) as KubeObject));
        this.#traits.file(key, current ? traitsOf(kind, current) : []);
        if (current && idOf(kind, current)) this.#noteHistory(current);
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

  watchesAllTargetsOf(referrer: ObjectName): boolean {
    return this.targetsOf(referrer).length === this.#references.labelsOf(keyOf(referrer)).length;
  }

  withId(id: string): KubeObject[] {
    return this.#objects(this.#traits.keysUnder(`id ${id}`));
  }

  /** How an offline preview writes this id or ARN: by the name of the object that has it. */
  standInFor(value: string): string | undefined {
    const owners = [...this.withId(value), ...this.#objects(this.#traits.keysUnder(`arn ${value}`))];
    // While a rename is under way two objects have the id, and the preview goes by the new name.
    const owner = owners.find(({ metadata }) => metadata.annotations?.[ANNOTATION.movedFrom]) ?? owners[0];
    return owner && `<${displayName(nameOf(owner))}>`;
  }

  beingDeleted(): KubeObject[] {
    return this.#objects(this.#traits.keysUnder('deleting'));
  }

  /** The objects that have this name among their former ones. */
  movedFrom(former: ObjectName): KubeObject[] {
    return this.#objects(this.#traits.keysUnder(`from ${keyOf(former)}`));
  }

  /** The objects whose decision may turn on this one, because of a move. */
  movePartnersOf(object: KubeObject): KubeObject[] {
    const formers = formerKeysOf(this.kinds.get(object.kind)?.adapter.kind as Kind, object);
    return [...this.#objects(formers), ...this.movedFrom(nameOf(object))];
  }

  /** It outlasts the objects that it was learned from, for as long as the process runs. */
  historyOf(namespace: string): NamespaceHistory {
    const history = this.#histories.get(namespace) ?? { usedRole: false, accounts: new Set() };
    this.#histories.set(namespace, history);
    return history;
  }

  #noteHistory({ metadata, status }: KubeObject): void {
    const history = this.historyOf(metadata.namespace ?? '');
    history.usedRole ||= status?.ackord?.usedRole === true;
    if (status?.ackResourceMetadata) history.accounts.add(status.ackResourceMetadata.ownerAccountID);
  }

  #objects(keys: readonly string[]): KubeObject[] {
    return keys.flatMap((key) => this.get(nameOfKey(key)) ?? []);
  }
}

function formerKeysOf(kind: Kind, object: KubeObject): string[] {
  const mayHaveMoved = object.metadata.annotations?.[ANNOTATION.movedFrom] ?? object.status?.ackord?.move;
  return mayHaveMoved ? formerNames(claimantOf(kind, object)).map(keyOf) : [];
}

function traitsOf(kind: Kind, object: KubeObject): string[] {
  const [id, arn] = [idOf(kind, object), object.status?.ackResourceMetadata?.arn];
  return [
    ...(id ? [`id ${id}`] : []),
    ...(arn ? [`arn ${arn}`] : []),
    ...(isDeleting(object) ? ['deleting'] : []),
    ...formerKeysOf(kind, object).map((key) => `from ${key}`),
  ];
}
