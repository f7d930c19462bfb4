import type { ObjectName } from '../identity.ts';

/** An object as the order of a commit sees it. Its specs have their references resolved. */
export interface Peer<Spec = object> {
  readonly name: ObjectName;
  /** The id or ARN by which resolved specs name it, or its stand-in. */
  readonly id: string;
  /** What is in force in AWS. For a pending peer the controller has to read it, so it is asked for sparingly. */
  readonly live: Spec | undefined;
  /** What the commit asks for. Undefined when the resource is to be deleted. */
  readonly wanted: Spec | undefined;
  /** Whether `live` may differ from `wanted`. */
  readonly isPending: boolean;
  /** Its object is leaving, so others may take what it lists. */
  readonly letsGo?: boolean;
  readonly createdAt?: string;
  /** All that it can have attached, where that is known without a read. */
  readonly attachments?: readonly string[];
}

/** The managed objects of one account and region. */
export interface Peers {
  ofKind<Spec>(kind: string): readonly Peer<Spec>[];
  /** Those that are on their way to a spec. One that is being deleted is left out, since Argo CD prunes it last. */
  pending<Spec>(kind: string): readonly Peer<Spec>[];
  find<Spec>(kind: string, id: string | undefined): Peer<Spec> | undefined;
  /** Whether one waits for the other, directly or through others. */
  waitsFor(peer: Peer, other: Peer): boolean;
  /** Set when many objects are judged against the same state, so that an index is worth its cost. */
  readonly indexes?: Map<string, unknown>;
}

/** A spec for each peer: the live ones, the wanted ones, or a mix. */
export type View = <Spec>(peer: Peer<Spec> | undefined) => Spec | undefined;

/** The peers that must act before an object may reach a spec. With none, it may. */
export type Guard = (next: object | undefined) => Peer[];

export function indexed<Index>({ indexes }: Peers, key: string, build: () => Index): Index {
  if (!indexes) return build();
  if (!indexes.has(key)) indexes.set(key, build());
  return indexes.get(key) as Index;
}

export function othersPending(self: Peer, kinds: readonly string[], peers: Peers): boolean {
  return kinds.some((kind) => peers.pending<object>(kind).some((peer) => peer !== self));
}

export function vpcOf(peer: Peer): string | undefined {
  const { vpcID, vpc } = (peer.wanted ?? peer.live ?? {}) as { vpcID?: string; vpc?: string };
  return vpcID ?? vpc;
}
