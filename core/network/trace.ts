import type { Resource } from '../analysis/inventory.ts';
import type { Family } from '../cidr.ts';
import type { Direction } from '../ec2/security-group/entries.ts';
import type { Ranges } from '../traffic/ranges.ts';
import type { Placement } from './ends.ts';
import { eitherOf } from './filters.ts';
import { unlessIgnoring, type Network, type Subnet } from './network.ts';
import { PASSAGES, type Answer, type Check, type Hop, type Path, type ReplyStretch } from './path.ts';
import type { Routing, Table } from './tables.ts';

export type Cell = Pick<Path, 'source' | 'destination'>;

/**
 * An address in a packet: each of those that one end stands for, or a single one that Git does not give, such as a NAT
 * gateway's. `what` names the latter.
 */
export type Address = keyof Cell | { among: Ranges; what: string };

/** A sender or a receiver on the way. */
export interface Party extends Pick<Placement, 'subnet' | 'outside' | 'endpoint' | 'publicAddress'> {
  address: Address;
  isNat?: boolean;
  /** The server whose public address this is. */
  behind?: Party;
}

export type Placed = Party & { subnet: Subnet };

/** The target of the route that a packet takes. `decide` records that route, with a remark on the target. */
export interface Target {
  id: string;
  decide: (answer: Answer, remark?: string) => void;
}

/** What a stretch of the way means for the checks after it. */
export interface Way {
  /** Whether the rules that name a group match across it. */
  references: Record<Direction, Answer>;
  /** The NAT gateway that sends the packet on. */
  nat?: Party;
  /** It leaves for the internet, and through what. */
  exit?: 'internet' | 'egress-only' | 'nat';
  /** Something on the way may have changed the source address. */
  translated?: boolean;
  /** The packet appears inside the receiver's subnet, and meets no ACL there. */
  inside?: boolean;
}

const both = (answer: Answer): Way => ({ references: { ingress: answer, egress: answer } });

export const DIRECT = both('yes');
export const INDIRECT = both('no');
export const UNSEEN = both('unknown');
export const TRANSLATED: Way = { ...UNSEEN, translated: true };

/**
 * Records the hops of one path. The path starts with all the addresses of both ends. Where a rule or a route tells some
 * from others, it goes on with one part and leaves the others for paths of their own, so no address is ever sampled.
 */
export class Trace {
  readonly network: Network;
  readonly path: Path;
  leg: 'request' | 'reply' = 'request';
  readonly #pending: Cell[];
  #hops: Hop[];

  constructor(network: Network, family: Family, cell: Cell, pending: Cell[]) {
    this.network = network;
    this.path = { family, source: cell.source, destination: cell.destination, request: [], replies: [] };
    this.#pending = pending;
    this.#hops = this.path.request;
  }

  /** The hops from here on are those of the reply. */
  replyOn(stretch: ReplyStretch): void {
    if (!this.path.replies.includes(stretch)) this.path.replies.push(stretch);
    this.leg = 'reply';
    this.#hops = stretch.hops;
  }

  add(hop: Hop): void {
    this.#hops.push(hop);
  }

  /** A hop that treats all services alike. */
  decide(check: Check, answer: Answer, text: () => string, resource?: Resource<unknown>): void {
    const { sure, possible } = PASSAGES[answer];
    this.add({ check, sure, possible, explain: () => ({ text: text(), resource }) });
  }

  valueOf(address: Address): Ranges {
    return typeof address === 'string' ? this.path[address] : address.among;
  }

  /** The parts of an address that this path must judge: the first of an end's, and all of an unknown one's. */
  split<Part>(address: Address, parts: Part[], addressesOf: (part: Part) => Ranges): Part[] {
    if (typeof address !== 'string' || parts.length === 1) return parts;
    const { source, destination } = this.path;
    for (const part of parts.slice(1)) this.#pending.push({ source, destination, [address]: addressesOf(part) });
    this.path[address] = addressesOf(parts[0] as Part);
    return parts.slice(0, 1);
  }

  /** The hop of some filters, which `hopFor` gives for addresses that none of them divides. */
  filter(
    address: Address,
    filters: readonly { cut(addresses: Ranges): Ranges[] }[],
    hopFor: (part: Ranges) => Hop,
  ): Hop {
    let parts = [this.valueOf(address)];
    for (const filter of filters) {
      parts = this.split(
        address,
        parts.length === 1 ? filter.cut(parts[0] as Ranges) : parts.flatMap((part) => filter.cut(part)),
        (part) => part,
      );
    }
    return eitherOf(parts.map(hopFor), typeof address === 'string' ? '' : address.what);
  }

  /** `isOnTheWay` names the subnet, for one that holds neither end. */
  acl(subnet: Subnet, direction: Direction, address: Address, isOnTheWay = false): void {
    if (!subnet.spec || (subnet.acl && !unlessIgnoring(subnet.acl, 'entries', 'associations'))) {
      return this.decide('acl', 'unknown', () => `the ACL entries of ${subnet.title} are not in Git`);
    }
    const acl = this.network.aclOf(subnet, direction);
    const hop = this.filter(address, [acl], (part) => acl.hopFor(part));
    const explain: Hop['explain'] = (services) => {
      const reason = hop.explain(services);
      return { ...reason, text: `at ${subnet.title}, ${reason.text}` };
    };
    this.add(isOnTheWay ? { ...hop, explain } : hop);
  }

  /** Undefined when the route depends on an address that is not known. */
  lookUp(table: Table, address: Address): Routing | undefined {
    const [first, ...others] = this.split(address, table.lookUp(this.valueOf(address)), ({ addresses }) => addresses);
    return others.every(({ route, rival }) => route?.target === first?.route?.target && !rival) ? first : undefined;
  }
}
