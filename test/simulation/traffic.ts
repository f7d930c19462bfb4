export interface Packet {
  direction: string;
  protocol: string;
  port: number;
  address: number;
  /** The group that the other end is in, if any. */
  group?: string;
}

export const toNumber = (address: string) => address.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0);

/** One address inside each region into which the simulation's CIDRs cut the address space. */
const ADDRESSES = ['10.9.0.1', '10.1.9.1', '10.1.1.1', '10.2.0.1', '192.0.2.1', '8.8.8.8'].map(toNumber);
/** A member of a group has an address in the group's VPC. */
const MEMBER = toNumber('10.0.1.9');
const SERVICES = [
  ['tcp', 22],
  ['tcp', 80],
  ['tcp', 443],
  ['udp', 53],
  ['udp', 9],
] as const;

export function covers(cidr: string, address: number): boolean {
  const [base, length] = cidr.split('/');
  const size = 2 ** (32 - Number(length));
  return Math.floor(address / size) === Math.floor(toNumber(base!) / size);
}

export const addressesIn = (cidrs: string[]) =>
  ADDRESSES.filter((address) => cidrs.some((cidr) => covers(cidr, address)));

export function everyPacket(groups: string[]): Packet[] {
  return ['in', 'out'].flatMap((direction) =>
    SERVICES.flatMap(([protocol, port]) => [
      ...ADDRESSES.map((address) => ({ direction, protocol, port, address })),
      ...groups.map((group) => ({ direction, protocol, port, address: MEMBER, group })),
    ]),
  );
}

/** Rules are `direction protocol from to peer`, where a peer is a CIDR, a group's id or a list's id. */
export function firewall(rules: string[], entriesOf: (listId: string) => string[]) {
  const parsed = rules.map((rule) => rule.split(' ') as [string, string, string, string, string]);
  return (packet: Packet) =>
    parsed.some(([direction, protocol, from, to, peer]) => {
      const onPort =
        protocol === '-1' || (protocol === packet.protocol && Number(from) <= packet.port && packet.port <= Number(to));
      if (direction !== packet.direction || !onPort) return false;
      const cidrs = peer.includes('/') ? [peer] : entriesOf(peer);
      return peer === packet.group || cidrs.some((cidr) => covers(cidr, packet.address));
    });
}
