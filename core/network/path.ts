import type { Resource } from '../analysis/inventory.ts';
import type { Family } from '../cidr.ts';
import { contains, intersect, overlap, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { ALL_SERVICES } from '../traffic/services.ts';
import { ECHO_REPLY, ICMP, OTHER_PROTOCOLS, TCP, UDP, type ClientPorts } from './ports.ts';

export type Answer = 'yes' | 'no' | 'unknown';

/** The services that surely pass, and those that may: the difference depends on a fact that the manifests lack. */
export interface Passage {
  sure: Ranges;
  possible: Ranges;
}

export const PASSAGES: Record<Answer, Passage> = {
  yes: { sure: ALL_SERVICES, possible: ALL_SERVICES },
  unknown: { sure: [], possible: ALL_SERVICES },
  no: { sure: [], possible: [] },
};

export interface Reason {
  text: string;
  /** The object that decides, if Git has it. */
  resource?: Resource<unknown>;
}

export type Check = 'group' | 'acl' | 'route' | 'no-route' | 'gateway' | 'host';

/** One place where a packet can be dropped. */
export interface Hop extends Passage {
  check: Check;
  /** What decides about these services. It leaves out the ends, so that paths with one cause have one text. */
  explain: (services: Ranges) => Reason;
}

/** The hops of a reply that see the same client port. A NAT gateway starts a new stretch. */
export interface ReplyStretch {
  ports: ClientPorts;
  hops: Hop[];
}

/** The way between two sets of addresses that no rule or route on it tells apart. */
export interface Path {
  family: Family;
  source: Ranges;
  destination: Ranges;
  request: Hop[];
  replies: ReplyStretch[];
}

/**
 * `client`: an ordinary client connects, whichever port of its range it takes, and gets replies.
 * `attacker`: a TCP connection completes from some port, or one packet of another protocol arrives.
 */
export type Sender = 'client' | 'attacker';

const NOT_TCP = subtract(ALL_SERVICES, TCP);

function narrowed(services: Ranges, by: Ranges): Ranges {
  if (by === ALL_SERVICES) return services;
  return services === ALL_SERVICES ? by : intersect(services, by);
}

/** The requests whose replies, to every port of the client, are among `replies`. */
function answered(replies: Ranges, ports: ClientPorts): Ranges {
  if (replies === ALL_SERVICES || replies.length === 0) return replies;
  return union([
    ...(contains(replies, ports.tcp) ? TCP : []),
    ...(contains(replies, ports.udp) ? UDP : []),
    ...(contains(replies, ECHO_REPLY.IPv4) ? ICMP.IPv4 : []),
    ...(contains(replies, ECHO_REPLY.IPv6) ? ICMP.IPv6 : []),
    ...intersect(replies, OTHER_PROTOCOLS),
  ]);
}

/** What the replies to some requests look like. */
function repliesTo(requests: Ranges, ports: ClientPorts, sender: Sender): Ranges {
  if (sender === 'attacker') return ports.anyTcp;
  return union([
    ...(overlap(requests, TCP) ? ports.tcp : []),
    ...(overlap(requests, UDP) ? ports.udp : []),
    ...(overlap(requests, ICMP.IPv4) ? ECHO_REPLY.IPv4 : []),
    ...(overlap(requests, ICMP.IPv6) ? ECHO_REPLY.IPv6 : []),
    ...intersect(requests, OTHER_PROTOCOLS),
  ]);
}

function answeredOn({ ports, hops }: ReplyStretch, bound: keyof Passage, sender: Sender): Ranges {
  const replies = hops.reduce((left, hop) => narrowed(left, hop[bound]), ALL_SERVICES);
  if (sender === 'client') return answered(replies, ports);
  return overlap(replies, ports.anyTcp) ? ALL_SERVICES : NOT_TCP;
}

/** The requests that arrive, whatever becomes of their replies. */
export function delivered({ request }: Path, bound: keyof Passage): Ranges {
  return request.reduce((left, hop) => narrowed(left, hop[bound]), ALL_SERVICES);
}

export function passageOf(path: Path, sender: Sender): Passage {
  const within = (bound: keyof Passage): Ranges =>
    path.replies.reduce(
      (left, stretch) => (left.length > 0 ? narrowed(left, answeredOn(stretch, bound, sender)) : left),
      delivered(path, bound),
    );
  const possible = within('possible');
  return { sure: possible.length > 0 ? within('sure') : possible, possible };
}

/** What a hop does with the services that were asked about. */
export interface Step extends Reason {
  leg: 'request' | 'reply';
  check: Check;
  /** `no` if it stops any of them. */
  answer: Answer;
}

export function stepsOf(path: Path, services: Ranges, sender: Sender): Step[] {
  return [...stepsWhere(() => true, { path, services, sender })];
}

/** Some of the steps, one by one. Putting a step into words is most of its cost. */
export function* stepsWhere(
  isWanted: (step: Omit<Step, keyof Reason>) => boolean,
  { path, services, sender }: { path: Path; services: Ranges; sender: Sender },
): Generator<Step> {
  for (const hop of path.request) {
    const [answer, telling] = judged(hop, services);
    const step = { leg: 'request', check: hop.check, answer } as const;
    if (isWanted(step)) yield Object.assign(step, hop.explain(telling));
  }
  if (sender === 'attacker' && !overlap(services, TCP)) return;
  for (const { ports, hops } of path.replies) {
    let replies = repliesTo(services, ports, sender);
    for (const hop of hops) {
      // An attacker needs one port that every hop lets through, so each hop is asked about those that are left.
      if (sender === 'attacker') replies = leftOf(replies, hop);
      const [answer, telling] = judged(hop, replies);
      const step = { leg: 'reply', check: hop.check, answer } as const;
      if (isWanted(step)) yield Object.assign(step, hop.explain(telling));
    }
  }
}

function leftOf(replies: Ranges, { sure, possible }: Passage): Ranges {
  return [intersect(replies, sure), intersect(replies, possible)].find((left) => left.length > 0) ?? replies;
}

/** The worst answer for any of the services, and the services that get it. */
function judged({ sure, possible }: Passage, services: Ranges): [Answer, Ranges] {
  if (contains(sure, services)) return ['yes', services];
  return contains(possible, services) ? ['unknown', subtract(services, sure)] : ['no', subtract(services, possible)];
}
