import { readDirectives } from '../../core/directives.ts';
import { displayName, keyOf, type ObjectName } from '../../core/identity.ts';
import type { Kind, TaggedSpec } from '../../core/kind.ts';
import { listedBy } from '../../core/order/attachments.ts';
import type { Peer, Peers } from '../../core/order/peers.ts';
import { standInFor, type ObjectReference } from '../../core/references.ts';
import { perObject, valueAt } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import type { WatchedKind } from '../engine/catalog.ts';
import { waitsFor } from '../engine/deadline.ts';
import { conditionOf, idOf, isDeleting, isSynced, nameOf, SYNCED } from '../engine/objects.ts';
import type { Runtime } from '../engine/pass.ts';
import { retentionOf } from '../engine/release.ts';
import { resolvedWith } from '../engine/resolved-spec.ts';
import { readingOf } from '../engine/spec-reading.ts';
import { hasNoEdit } from '../engine/unapplied.ts';
import { Commits } from './commits.ts';

/** `unsettled`: a read cannot tell yet what is in force. */
export type Reading = { live: TaggedSpec | undefined; wanted?: TaggedSpec } | 'unsettled';

/** What a stored object gave when it was last asked, so that a fleet of passes does not work it out again. */
interface Memo {
  manages?: boolean;
}

const memoOf = perObject<KubeObject, Memo>(() => ({}));

/** The id by which other objects' resolved specs name this one. */
function peerIdOf(kind: Kind, object: KubeObject): string {
  const id = kind.service === 'wafv2' ? object.status?.ackResourceMetadata?.arn : idOf(kind, object);
  return id ?? `<${displayName(nameOf(object))}>`;
}

/**
 * The cluster's objects as peers. A pending one has to be read from AWS, which pure code cannot wait for. So until
 * `readAsked` has run, such a peer has nothing in force, and the question is then put again.
 */
export class ClusterPeers implements Peers {
  /** Peers whose live spec was asked for and cannot be trusted yet. */
  readonly unsettled: ObjectName[] = [];
  readonly #runtime: Runtime;
  readonly #self: Peer | undefined;
  readonly #kinds = new Map<string, { all: Peer[]; pending: Peer[]; byId: Map<string, Peer> }>();
  readonly #asked = new Map<KubeObject, (reading: Reading) => void>();

  constructor(runtime: Runtime, self?: Peer) {
    this.#runtime = runtime;
    this.#self = self;
  }

  ofKind<Spec>(kind: string): readonly Peer<Spec>[] {
    return this.#index(kind).all as Peer<Spec>[];
  }

  pending<Spec>(kind: string): readonly Peer<Spec>[] {
    return this.#index(kind).pending as Peer<Spec>[];
  }

  find<Spec>(kind: string, id: string | undefined): Peer<Spec> | undefined {
    return id ? (this.#index(kind).byId.get(id) as Peer<Spec> | undefined) : undefined;
  }

  waitsFor(peer: Peer, other: Peer): boolean {
    return waitsFor(this.#runtime, peer.name, other.name);
  }

  /** Reads the peers whose live spec was asked for. False when there were none. */
  async readAsked(read: (object: KubeObject) => Promise<Reading>): Promise<boolean> {
    const reads = Array.from(this.#asked, async ([object, learn]) => learn(await read(object)));
    this.#asked.clear();
    return (await Promise.all(reads)).length > 0;
  }

  #index(kind: string): { all: Peer[]; pending: Peer[]; byId: Map<string, Peer> } {
    const known = this.#kinds.get(kind);
    if (known) return known;
    const watched = this.#runtime.catalog.kinds.get(kind);
    const self = this.#self?.name.kind === kind ? this.#self : undefined;
    const others = Array.from(watched?.store.values() ?? [])
      .filter((object) => !self || keyOf(nameOf(object)) !== keyOf(self.name))
      .flatMap((object) => this.#peerOf(watched as WatchedKind, object) ?? []);
    // During a rename two objects have one resource, and the one that stays speaks for it.
    const byId = new Map(
      [...others.filter(({ letsGo }) => letsGo), ...others.filter(({ letsGo }) => !letsGo)].map((peer) => [
        peer.id,
        peer,
      ]),
    );
    if (self) byId.set(self.id, self);
    const all = [...byId.values()];
    // A spec that was resolved earlier in the pass may still have the stand-in of a peer that has since got its id.
    for (const peer of all) byId.set(`<${displayName(peer.name)}>`, peer);
    const pending = all.filter((peer) => peer.isPending && peer.wanted && !this.#isStuckElsewhere(peer));
    const index = { all, byId, pending };
    this.#kinds.set(kind, index);
    return index;
  }

  /**
   * Any two groups of a VPC are only presumed to stand in for each other. That is too little to wait for one of another
   * Application, once it had been stuck for a whole deadline before this object's change began.
   */
  #isStuckElsewhere({ name }: Peer): boolean {
    const { catalog, clock, settings } = this.#runtime;
    const [own, other] = [this.#self && catalog.get(this.#self.name), catalog.get(name)];
    if (name.kind !== 'SecurityGroup' || !own || !other || !Commits.areApart(own, other)) return false;
    const unsyncedSince = (object: KubeObject): number => {
      const { status, lastTransitionTime } = conditionOf(object, SYNCED) ?? {};
      return status === 'False' && lastTransitionTime ? Date.parse(lastTransitionTime) : clock.now();
    };
    const isStalled = other.status?.observedGeneration === other.metadata.generation && conditionOf(other, 'Stalled');
    return Boolean(isStalled) && unsyncedSince(other) + settings.progressDeadlineMs < unsyncedSince(own);
  }

  /**
   * An object that is about to be pruned stays synced when another takes its subnet. If a revert brings it back, its spec
   * is not what is in force.
   */
  #hasLostToSelf(kind: Kind, object: KubeObject): boolean {
    const held = this.#self?.name.kind === kind.name ? listedBy(kind.name, this.#self.live) : [];
    return held.some((id) => listedBy(kind.name, resolvedSpec(this.#runtime, kind, object)).includes(id));
  }

  #peerOf(watched: WatchedKind, object: KubeObject): Peer | undefined {
    const runtime = this.#runtime;
    const { kind } = watched.adapter;
    if (!managesResource(kind, object)) return undefined;
    const letsGo = isDeleting(object) || runtime.commits.isInGit(object) === false;
    const goes = letsGo && !retentionOf(runtime, kind, object);
    const isSettled = isDeleting(object)
      ? !goes
      : (isSynced(object) || hasNoEdit(object)) && !this.#hasLostToSelf(kind, object);
    if (!isSettled && !readingOf(kind, object).spec && !goes) return undefined;
    let reading: Exclude<Reading, 'unsettled'> | undefined;
    const learn = (result: Reading): void => {
      if (result === 'unsettled') this.unsettled.push(nameOf(object));
      reading = result === 'unsettled' ? { live: undefined } : result;
    };
    const read = (): typeof reading => {
      if (!reading && idOf(kind, object)) this.#asked.set(object, learn);
      return reading;
    };
    let resolved: TaggedSpec | undefined;
    const spec = (): TaggedSpec | undefined => (resolved ??= resolvedSpec(runtime, kind, object));
    return {
      name: nameOf(object),
      id: peerIdOf(kind, object),
      isPending: goes || !isSettled,
      letsGo,
      createdAt: object.metadata.creationTimestamp,
      attachments: attachmentsOf(kind, object),
      get wanted() {
        return goes ? undefined : ((keepsDrift(object) ? read() : reading)?.wanted ?? spec());
      },
      get live() {
        return isSettled && !keepsDrift(object) ? spec() : read()?.live;
      },
    };
  }
}

/** While changes made by hand are kept, the spec says neither what is in force nor what will be. */
function keepsDrift({ status }: KubeObject): boolean {
  return status?.ackord?.keptDrift !== undefined;
}

function attachmentsOf(kind: Kind, object: KubeObject): string[] | undefined {
  return kind.attachments && !keepsDrift(object) ? (object.status?.ackord?.ledger?.attachments ?? []) : undefined;
}

function managesResource(kind: Kind, object: KubeObject): boolean {
  return (memoOf(object).manages ??=
    Boolean(object.spec) && !readDirectives(kind, object.metadata.annotations).directives.readOnly);
}

/** From the spec itself, since the object may not have had a pass yet. */
export function resolvedSpec({ catalog }: Runtime, kind: Kind, object: KubeObject): TaggedSpec | undefined {
  const { spec } = readingOf(kind, object);
  if (!spec) return undefined;
  const { namespace } = nameOf(object);
  const valueOf = (reference: ObjectReference): string => {
    const target = catalog.get({ ...reference, kind: reference.target.kind });
    return (valueAt(target, reference.target.field) as string | undefined) || standInFor(reference);
  };
  return resolvedWith(kind, spec, namespace, valueOf);
}
