import { BlockList } from 'node:net';
import type { Design, Host, Rule, Subnet } from './design.ts';

// One packet at a time, by AWS's documented behaviour. It imports nothing of the product.

export const MISTAKES = [
  'stateful ACLs',
  'transitive peering',
  'shortest prefix',
  'references that match any host',
  'no need of a public address',
  'a NAT gateway that keeps the port',
  'a two-way egress-only gateway',
  'no ACL at an attachment',
] as const;

export type Mistake = (typeof MISTAKES)[number];

export interface Packet {
  source: string;
  destination: string;
  protocol: string;
  sourcePort: number;
  port: number;
}

/** Undefined is the internet. */
export type Station = Host | undefined;

/** The packet meets something that the design does not say, such as a transit gateway's static routes. */
export class Undecided extends Error {}

const matched = new Map<string, boolean>();

function within(address: string, cidr: string): boolean {
  const key = address + cidr;
  if (!matched.has(key)) {
    const [family, other] = [address, cidr].map((text) => (text.includes(':') ? 'ipv6' : 'ipv4'));
    const list = new BlockList();
    list.addSubnet(cidr.split('/')[0]!, Number(cidr.split('/')[1]), other);
    matched.set(key, family === other && list.check(address, family));
  }
  return matched.get(key)!;
}

const fits = ({ protocol, ports }: Rule, packet: Packet) =>
  protocol === '-1' ||
  (protocol === packet.protocol && (protocol === 'icmp' || (ports[0] <= packet.port && packet.port <= ports[1])));

export const publicAddressOf = ({ name }: Host) => `52.0.0.${name.slice(1)}`;

/** One connection: a request, and its reply if one is asked for. */
export class Connection {
  isReply = false;
  leftByEgressOnly = false;
  /** The request kept its addresses and stayed in the VPC or a peer, so a rule can know its sender's groups. */
  isDirect = true;
  translation?: { subnet: Subnet; source: string; sourcePort: number };
  readonly privateAddresses = new Map<string, { subnet: Subnet; address: string }>();
  readonly design: Design;
  readonly natPort: number;
  readonly mistake?: Mistake;

  constructor(design: Design, natPort: number, mistake?: Mistake) {
    this.design = design;
    this.natPort = natPort;
    this.mistake = mistake;
  }

  /** `serverAddress` is the server's own, which differs from the packet's when that goes to its public one. */
  run(
    client: Station,
    server: Station,
    sent: Packet,
    { serverAddress, withReply }: { serverAddress: string; withReply: boolean },
  ): boolean {
    if (server?.isPublic || (server && this.mistake === 'no need of a public address')) {
      this.privateAddresses.set(publicAddressOf(server), { subnet: this.subnetOf(server), address: serverAddress });
    }
    const got = this.send(client, sent);
    if (got?.packet.destination !== serverAddress || got.subnet?.name !== server?.subnet) return false;
    if (!this.groupsAllow(client, 'egress', server, sent) || !this.groupsAllow(server, 'ingress', client, got.packet))
      return false;
    return !withReply || this.isAnswered(client, server, sent, got.packet);
  }

  isAnswered(client: Station, server: Station, sent: Packet, received: Packet): boolean {
    this.isReply = true;
    const { source, destination, sourcePort, port, protocol } = received;
    const back = this.send(server, {
      protocol,
      source: destination,
      destination: source,
      sourcePort: port,
      port: sourcePort,
    });
    return (
      back?.packet.destination === sent.source &&
      back.packet.source === sent.destination &&
      back.subnet?.name === client?.subnet
    );
  }

  subnetOf({ subnet }: { subnet: string }): Subnet {
    return this.design.subnets.find(({ name }) => name === subnet)!;
  }

  holderOf(address: string): Subnet | undefined {
    return this.design.subnets.find(({ cidrs }) => cidrs.some((cidr) => within(address, cidr)));
  }

  groupsAllow(host: Station, direction: 'ingress' | 'egress', other: Station, packet: Packet): boolean {
    const address = direction === 'ingress' ? packet.source : packet.destination;
    const isPeer = ({ peer }: Rule) => {
      if (peer === 'list') return this.design.list.some((cidr) => within(address, cidr));
      if (!peer.includes('/') && this.mistake === 'references that match any host') return other !== undefined;
      return peer.includes('/') ? within(address, peer) : this.isDirect && (other?.groups.includes(peer) ?? false);
    };
    const rules = this.design.groups
      .filter(({ name }) => host?.groups.includes(name))
      .flatMap((group) => group[direction]);
    return !host || rules.some((rule) => fits(rule, packet) && isPeer(rule));
  }

  aclAllows({ acl }: Subnet, egress: boolean, packet: Packet): boolean {
    if (!acl || (this.isReply && this.mistake === 'stateful ACLs')) return true;
    const address = egress ? packet.destination : packet.source;
    return (
      acl.find((entry) => entry.egress === egress && fits(entry, packet) && within(address, entry.peer))?.allow ?? false
    );
  }

  routeOf({ routes, vpc }: Subnet, address: string): string | undefined {
    const local = [`10.${vpc}.0.0/16`, `2001:db8:${vpc}::/56`].map((to) => ({ to, via: 'local' }));
    const listed = routes
      .filter(({ to }) => to === 'list')
      .flatMap(({ via }) => this.design.list.map((to) => ({ to, via })));
    const matching = [...routes.filter(({ to }) => to !== 'list'), ...local, ...listed].filter(({ to }) =>
      within(address, to),
    );
    const sign = this.mistake === 'shortest prefix' && !matching.some(({ via }) => via === 'local') ? -1 : 1;
    return matching.sort((a, b) => sign * (Number(b.to.split('/')[1]) - Number(a.to.split('/')[1])))[0]?.via;
  }

  send(from: Station, packet: Packet): Arrived {
    if (!from) return this.fromInternet(packet);
    const hasPublic = from.isPublic || this.mistake === 'no need of a public address';
    return this.leave(this.subnetOf(from), packet, hasPublic ? publicAddressOf(from) : undefined);
  }

  leave(subnet: Subnet, packet: Packet, publicAddress: string | undefined): Arrived {
    const holder = this.holderOf(packet.destination);
    if (holder === subnet) return this.arrive(subnet, packet);
    const via = this.routeOf(subnet, packet.destination);
    if (!via || !this.aclAllows(subnet, true, packet)) return undefined;
    if (via === 'local') return this.enter(holder, packet);
    if (via === 'nat') return this.throughNat(subnet, packet);
    if (via === 'tgw') return this.throughTransit(subnet, holder, packet);
    if (via.startsWith('pcx')) return this.overPeering(subnet, via, holder, packet);
    if (via === 'eigw' && this.isReply && this.mistake !== 'a two-way egress-only gateway') return undefined;
    this.leftByEgressOnly ||= via === 'eigw';
    return this.toInternet(subnet, packet, publicAddress);
  }

  overPeering(subnet: Subnet, via: string, holder: Subnet | undefined, packet: Packet): Arrived {
    const peer = Number(via.slice(3).replace(String(subnet.vpc), ''));
    const isBeyond = this.design.peerings.some((pair) => pair.includes(peer) && pair.includes(holder?.vpc ?? -1));
    return holder?.vpc === peer || (isBeyond && this.mistake === 'transitive peering')
      ? this.enter(holder, packet)
      : undefined;
  }

  enter(subnet: Subnet | undefined, packet: Packet): Arrived {
    return subnet && this.aclAllows(subnet, false, packet) ? this.arrive(subnet, packet) : undefined;
  }

  arrive(subnet: Subnet, packet: Packet): Arrived {
    const { translation } = this;
    if (!translation || !this.isReply || packet.destination !== `10.${translation.subnet.vpc}.0.9`)
      return { subnet, packet };
    return this.leave(subnet, { ...packet, destination: translation.source, port: translation.sourcePort }, undefined);
  }

  throughNat(from: Subnet, packet: Packet): Arrived {
    const subnet = this.subnetOf({ subnet: `s${from.vpc}0` });
    if (this.isReply || !['tcp', 'udp', 'icmp'].includes(packet.protocol) || !this.aclAllows(subnet, false, packet))
      return undefined;
    this.translation = { subnet, source: packet.source, sourcePort: packet.sourcePort };
    this.isDirect = false;
    const sourcePort = this.mistake === 'a NAT gateway that keeps the port' ? packet.sourcePort : this.natPort;
    const publicAddress = this.design.vpcs[from.vpc]!.privateNat ? undefined : `52.0.1.${from.vpc}`;
    return this.leave(subnet, { ...packet, source: `10.${from.vpc}.0.9`, sourcePort }, publicAddress);
  }

  throughTransit(from: Subnet, holder: Subnet | undefined, packet: Packet): Arrived {
    const attachmentFor = ({ vpc, zone }: Subnet) =>
      this.design.vpcs[vpc]!.attachedIn.map((subnet) => this.subnetOf({ subnet })).find((one) => one.zone === zone);
    const passes = (subnet: Subnet, egress: boolean) =>
      this.mistake === 'no ACL at an attachment' || this.aclAllows(subnet, egress, packet);
    const entrance = attachmentFor(from);
    if (!entrance || !passes(entrance, false)) return undefined;
    if (!holder) throw new Undecided();
    const { attachedIn, attachmentIpv6 } = this.design.vpcs[holder.vpc]!;
    if (attachedIn.length === 0 || (packet.destination.includes(':') && !attachmentIpv6)) return undefined;
    const exit = attachmentFor(holder);
    if (!exit) throw new Undecided();
    if (!this.isReply) this.isDirect = false;
    if (exit === holder) return this.arrive(holder, packet);
    return passes(exit, true) ? this.enter(holder, packet) : undefined;
  }

  toInternet(subnet: Subnet, packet: Packet, publicAddress: string | undefined): Arrived {
    this.isDirect = false;
    if (packet.destination.includes(':')) return this.fromInternet(packet);
    if (!publicAddress || packet.destination.startsWith('10.')) return undefined;
    this.privateAddresses.set(publicAddress, { subnet, address: packet.source });
    return this.fromInternet({ ...packet, source: publicAddress });
  }

  fromInternet(packet: Packet): Arrived {
    const mapped = this.privateAddresses.get(packet.destination);
    const subnet = mapped?.subnet ?? this.holderOf(packet.destination);
    if (!subnet) return packet.destination.startsWith('52.') ? undefined : { packet };
    if (!this.design.vpcs[subnet.vpc]!.gateway && !(this.isReply && this.leftByEgressOnly)) return undefined;
    return this.enter(subnet, { ...packet, destination: mapped?.address ?? packet.destination });
  }
}

/** Undefined for a packet that was dropped. One that went to the internet has no subnet. */
type Arrived = { subnet?: Subnet; packet: Packet } | undefined;
