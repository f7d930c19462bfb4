import type { FieldExportSpec } from '../core/common-kinds.ts';
import { keyOf, nameOfKey, type ObjectName } from '../core/identity.ts';
import { referencesOf } from '../core/references.ts';
import { readSpec } from '../core/spec.ts';
import { valueAt } from '../core/values.ts';
import type { KubeApi, KubeObject } from '../kube/api.ts';
import { conditionOf, isObserved, isOurs, ownTrouble, troubleOf, type Trouble } from './condition.ts';
import { failureOf } from './listings.ts';
import { FIELD_EXPORT, ourType, resourceOf, type ObjectType } from './types.ts';

const GETS_AT_ONCE = 16;

export interface Address {
  name: ObjectName;
  /** Unknown for a kind that only a newer controller has. */
  type?: ObjectType;
}

export interface Node extends Address {
  key: string;
  /** Absent if it does not exist, or could not be read. */
  object?: KubeObject;
  trouble?: Trouble;
  /** The unsynced objects that it waits for. */
  awaited: Node[];
}

/** An object that another may be waiting for, and how to tell once it has been read. */
interface Lead extends Address {
  holdsBack(target: Node): boolean;
}

/** Objects with what they wait for, which is read from the cluster if it was not among them. */
export class Graph {
  readonly #kube: KubeApi;
  readonly #now: number;
  readonly #nodes = new Map<string, Node>();

  constructor(kube: KubeApi, now: number) {
    this.#kube = kube;
    this.#now = now;
  }

  add(type: ObjectType, object: KubeObject): Node {
    const { namespace = '', name } = object.metadata;
    return this.#put({ type, name: { kind: type.name, namespace, name } }, troubleOf(type, object, this.#now), object);
  }

  addUnreadable(address: Address, message: string): Node {
    return this.#put(address, ownTrouble('Unreadable', 'unknown', message));
  }

  async fetch(address: Address): Promise<Node> {
    const { type, name } = address;
    if (!type) return this.addUnreadable(address, 'This version does not know its kind.');
    try {
      const object = await this.#kube.get(resourceOf(type), name);
      return object ? this.add(type, object) : this.#put(address, missing('It does not exist.'));
    } catch (error) {
      const { why, message } = await failureOf(this.#kube, type, error);
      if (why !== 'not-installed') return this.addUnreadable(address, message);
      return this.#put(address, missing(`It cannot exist, as the CRD ${type.plural}.${type.group} is not installed.`));
    }
  }

  /** Follows every wait to its end. */
  async link(): Promise<void> {
    for (let fresh = [...this.#nodes.values()]; fresh.length > 0;) {
      const waiters = fresh.map((node) => ({ node, leads: leadsOf(node) }));
      const leads = new Map(waiters.flatMap((one) => one.leads).map((lead) => [keyOf(lead.name), lead]));
      const unread = [...leads].filter(([key]) => !this.#nodes.has(key)).map(([, lead]) => lead);
      fresh = [];
      while (unread.length > 0)
        fresh.push(...(await Promise.all(unread.splice(0, GETS_AT_ONCE).map((lead) => this.fetch(lead)))));
      for (const one of waiters) for (const lead of one.leads) this.#follow(one.node, lead);
    }
    this.#linkDeletions();
  }

  #follow(node: Node, lead: Lead): void {
    const target = this.#nodes.get(keyOf(lead.name));
    if (target?.trouble && lead.holdsBack(target)) addWait(node, target);
  }

  /** Deletions go against the references: a VPC waits for its subnets to be gone. */
  #linkDeletions(): void {
    const nodes = [...this.#nodes.values()];
    if (!nodes.some(isHeldDeletion)) return;
    for (const user of nodes.filter(({ trouble }) => trouble?.reason !== 'HeldByFinalizer')) {
      for (const { name } of referencesIn(user)) {
        const used = this.#nodes.get(keyOf(name));
        if (!used?.trouble || !isHeldDeletion(used)) continue;
        if (isTerminating(user)) addWait(used, user);
        // A user that stays would hold the deletion though all the others were gone.
        else used.trouble.isOwn = true;
      }
    }
  }

  #put({ name, type }: Address, trouble: Trouble | undefined, object?: KubeObject): Node {
    const node = { key: keyOf(name), name, type, object, trouble, awaited: [] };
    this.#nodes.set(node.key, node);
    return node;
  }
}

export function isTerminating({ object }: Node): boolean {
  return object?.metadata.deletionTimestamp !== undefined;
}

function isHeldDeletion(node: Node): boolean {
  return isTerminating(node) && ['InUse', 'ProgressDeadlineExceeded'].includes(node.trouble?.reason ?? '');
}

function missing(message: string): Trouble {
  return ownTrouble('Missing', 'waiting', message);
}

function isMissing({ trouble }: Node): boolean {
  return trouble?.reason === 'Missing';
}

function addWait(node: Node, target: Node): void {
  if (node !== target && !node.awaited.includes(target)) node.awaited.push(target);
}

function leadsOf(node: Node): Lead[] {
  const { type, object, trouble } = node;
  if (!type || !object || !trouble || !isOurs(type, object) || !isObserved(type, object)) return [];
  if (type === FIELD_EXPORT)
    return trouble.isOwn ? [] : [sourceLead(node.name.namespace, object.spec as FieldExportSpec)];
  const isUnresolved = conditionOf(object, 'ACK.ReferencesResolved')?.status === 'False';
  const stated = (object.status?.ackord?.waitsFor ?? []).map(nameOfKey);
  const references = isUnresolved || stated.length > 0 ? referencesIn(node) : [];
  return [
    ...stated.map((name) => ({
      name,
      type: references.find((one) => one.name.kind === name.kind)?.type ?? ourType(name.kind),
      // What is in the cluster is then a former version, whose troubles are not this wait's cause.
      holdsBack: (target: Node) => trouble.reason !== 'AwaitingCommit' || isMissing(target),
    })),
    // The controller names no object that does not exist, and before a create only the first that it waits for.
    ...(isUnresolved ? references : []).map(({ field, ...address }) => ({
      ...address,
      holdsBack: (target: Node) => (target.object ? !valueAt(target.object, field) : isMissing(target)),
    })),
  ];
}

function sourceLead(namespace: string, { from }: FieldExportSpec): Lead {
  const { kind, name } = from.resource;
  // An export goes on from a source that is paused with nothing left to apply.
  const isAtRest = ({ trouble, object: source }: Node): boolean =>
    trouble?.state === 'paused' && source?.status?.ackord?.syncedGeneration === source?.metadata.generation;
  return {
    name: { kind, namespace, name },
    type: ourType(kind),
    holdsBack: (source) => isMissing(source) || (source.object !== undefined && !isAtRest(source)),
  };
}

function referencesIn({ type, object, name: own }: Node): (Address & { field: string })[] {
  const kind = type?.kind;
  const spec = kind && readSpec(kind, object?.spec, { stored: true }).spec;
  return (kind && spec ? referencesOf(kind, spec, own.namespace) : []).map(({ target, namespace, name }) => ({
    name: { kind: target.kind, namespace, name },
    type: ourType(target.kind, target.group) ?? { name: target.kind, group: target.group, plural: target.plural },
    field: target.field,
  }));
}
