import type { ObjectName } from '../identity.ts';
import type { Block } from '../plan/plan.ts';
import { groupedBy } from '../values.ts';
import { listedBy, withListed } from './attachments.ts';
import type { Circumstances } from './claims.ts';
import { needsAmong } from './needs.ts';
import { indexed, type Peer, type Peers } from './peers.ts';

/** An object of a commit that has not been applied. */
export interface Participant extends Peer {
  wave: number;
  /** The ids of the objects that it begins to refer to, and that must be synced first. */
  targets: readonly string[];
  /** Its own plan is blocked, so it never gets to its spec. */
  isStuck: boolean;
  circumstances: Circumstances;
}

export interface Course {
  /** The specs that it goes between in turn. The calls of one round depend only on those of earlier rounds. */
  stages: { round: number; from: object | undefined; to: object | undefined }[];
  /** Why it gets no further, if it does not get to its spec. */
  blocks: Block[];
  /** The objects of later waves that should have come first. */
  tooLate: ObjectName[];
  /** It and the objects that it waits for hold each other back, so no order is without a gap. */
  isDeadlocked: boolean;
}

export interface Progress extends Course {
  participant: Participant;
  live: object | undefined;
  isDone: boolean;
  waitsFor: Progress[];
}

export function awaitedFrom(state: Progress): Set<Progress> {
  const reached = new Set(state.waitsFor);
  // This also visits the states that it adds.
  for (const other of reached) for (const next of other.waitsFor) reached.add(next);
  return reached;
}

/** The objects as they are at the start of a round. One that has not arrived wants what it has. */
export class Snapshot implements Peers {
  readonly indexes = new Map<string, unknown>();
  readonly #peers = new Map<Progress, Peer>();
  readonly #states = new Map<ObjectName, Progress>();
  readonly #byId = new Map<string, Peer>();
  readonly #byKind: Map<string, Peer[]>;
  readonly #hasArrived: (state: Progress) => boolean;

  constructor(states: readonly Progress[], hasArrived: (state: Progress) => boolean) {
    const taken = new Map(
      states.flatMap((state) => takenBy(state).map((id) => [`${state.participant.name.kind} ${id}`, state])),
    );
    for (const state of states) {
      const { name, id, wanted, letsGo, createdAt } = state.participant;
      const live = withoutTaken(state, taken);
      const isPending = !state.isDone && hasArrived(state);
      const peer = {
        name,
        id,
        letsGo,
        createdAt,
        live,
        isPending,
        wanted: isPending || (state.isDone && state.participant.isPending) ? wanted : live,
      };
      this.#peers.set(state, peer);
      this.#states.set(name, state);
      this.#byId.set(id, peer);
    }
    this.#byKind = groupedBy(this.#peers.values(), ({ name }) => name.kind);
    this.#hasArrived = hasArrived;
  }

  ofKind<Spec>(kind: string): readonly Peer<Spec>[] {
    return (this.#byKind.get(kind) ?? []) as Peer<Spec>[];
  }

  pending<Spec>(kind: string): readonly Peer<Spec>[] {
    return indexed(this, `pending ${kind}`, () =>
      this.ofKind<Spec>(kind).filter(({ isPending, wanted }) => isPending && wanted),
    );
  }

  find<Spec>(kind: string, id = ''): Peer<Spec> | undefined {
    const peer = this.#byId.get(id);
    return peer?.name.kind === kind ? (peer as Peer<Spec>) : undefined;
  }

  waitsFor(peer: Peer, other: Peer): boolean {
    return peer !== other && awaitedFrom(this.stateOf(peer.name)).has(this.stateOf(other.name));
  }

  peerOf(state: Progress): Peer {
    return this.#peers.get(state) as Peer;
  }

  stateOf(name: ObjectName): Progress {
    return this.#states.get(name) as Progress;
  }

  isAbsent(name: ObjectName): boolean {
    return !this.#hasArrived(this.stateOf(name));
  }

  /** Those that it refers to or that AWS needs for it, and that are on their way. A stuck one has its own finding. */
  prerequisitesOf(state: Progress): Progress[] {
    const self = this.peerOf(state);
    const providers = needsAmong(self.name.kind, self.wanted ?? {}, this).flatMap((need) => need.providers);
    return [...state.participant.targets.flatMap((id) => this.#byId.get(id) ?? []), ...providers]
      .filter((peer) => peer !== self && peer.isPending && peer.wanted && !this.waitsFor(peer, self))
      .map(({ name }) => this.stateOf(name))
      .filter(({ participant, stages }) => !(participant.isStuck && stages.length > 0));
  }
}

/** What an object has attached since the commit began. */
function takenBy({ participant, live, stages }: Progress): string[] {
  const before = listedBy(participant.name.kind, participant.live);
  return stages.length > 0 ? listedBy(participant.name.kind, live).filter((id) => !before.includes(id)) : [];
}

/** AWS moves a subnet, a VPC or a load balancer over in one call, so its former ACL or options lose it with no call. */
function withoutTaken(state: Progress, taken: ReadonlyMap<string, Progress>): object | undefined {
  const { kind } = state.participant.name;
  const listed = listedBy(kind, state.live);
  const left = listed.filter((id) => (taken.get(`${kind} ${id}`) ?? state) === state);
  return left.length < listed.length ? withListed(kind, state.live as object, left) : state.live;
}
