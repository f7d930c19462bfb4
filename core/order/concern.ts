import type { Guard, Peer, Peers, View } from './peers.ts';

/**
 * A gap gives traffic a fate that it has neither now nor in the end. An opening is the one gap that may be the lesser
 * evil: a route for traffic that has none at either time. What a firewall denies at both times must stay denied.
 */
export type Harm = 'gap' | 'opening' | undefined;

export interface Views {
  now: View;
  end: View;
  /** On either side of the step that is judged. */
  before: View;
  after: View;
}

/** What a step does to the traffic of one subnet, table or load balancer, whose fate several objects decide. */
export type Concern = (views: Views) => Harm;

/**
 * Lets an object reach a spec only if that harms no concern. Every step that passes keeps what is allowed now and in
 * the end, so the whole commit does, in whatever order its objects get their turns.
 *
 * Two steps that race are safe if either of them was judged both with and without the other. So an object may go first
 * where a peer that `givesWay` waits for it. No two objects may give way to each other.
 */
export function guardOf(
  self: Peer,
  peers: Peers,
  concerns: readonly Concern[],
  givesWay: (other: Peer) => boolean = () => false,
): Guard {
  const shared = concerns.flatMap((concern) => {
    const involved = involvedIn(concern);
    const others = [...involved].filter((peer) => peer !== self && peer.isPending && peer.wanted);
    return involved.has(self) ? [{ concern, others }] : [];
  });
  return (next) =>
    shared.flatMap(({ concern, others }) => {
      const harmWith = (done: readonly Peer[]): Harm => concern(viewsOf(self, next, done));
      // The object's planner gets it to its wanted spec safely, but a part of the way there may be no place to stop.
      if (others.length === 0) return next !== self.wanted && harmWith([]) ? [self] : [];
      const harms = mixesOf(others).map(harmWith);
      if (!harms.some(Boolean)) return [];
      const racing = others.filter((other) => !(givesWay(other) && peers.waitsFor(other, self)));
      if (racing.length < others.length && !mixesOf(racing).some(harmWith)) return [];
      const menders = others.filter((_, index) => harms[0] && !harms[index + 1]);
      const awaited = menders.length > 0 ? menders : others;
      // Where tables swap, the only order without a gap may have a brief opening.
      return harms.includes('gap') || !awaited.some((other) => peers.waitsFor(other, self)) ? awaited : [];
    });
}

/** The others act meanwhile, and a read may not show yet that one has. */
function mixesOf(others: readonly Peer[]): (readonly Peer[])[] {
  return [[], ...others.map((other) => [other]), ...(others.length > 1 ? [others] : [])];
}

function involvedIn(concern: Concern): Set<Peer> {
  const involved = new Set<Peer>();
  const noting =
    (side: 'live' | 'wanted'): View =>
    (peer) => {
      if (peer) involved.add(peer as Peer);
      return peer?.[side];
    };
  const [now, end] = [noting('live'), noting('wanted')];
  concern({ now, end, before: now, after: end });
  return involved;
}

function viewsOf(self: Peer, next: object | undefined, done: readonly Peer[]): Views {
  const before: View = (peer) => (done.includes(peer as Peer) ? peer?.wanted : peer?.live);
  return {
    now: (peer) => peer?.live,
    end: (peer) => peer?.wanted,
    before,
    after: <Spec>(peer: Peer<Spec> | undefined) => ((peer as Peer) === self ? (next as Spec) : before(peer)),
  };
}
