import { natGateway } from '../ec2/routing/nat-gateway.ts';
import { DIRECTIONS } from '../ec2/security-group/entries.ts';
import { remembered } from '../remembered.ts';
import { ALL_ADDRESSES } from '../traffic/addresses.ts';
import { addressesIn, subtractPackets } from '../traffic/packets.ts';
import { overlap, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { groupedBy, sameValue } from '../values.ts';
import type { Placement } from './ends.ts';
import type { Network, Subnet, Vpc } from './network.ts';
import type { Revisions, Site } from './sites.ts';
import type { Table } from './tables.ts';

/** Finds the pairs of sites whose paths an edit can have changed, so that no other pair is ever followed. */
export class Touched {
  readonly #revisions: Revisions;
  readonly #byVpc: Map<string, Site[]>;
  readonly #scopes = new Map<string, Ranges>();
  readonly #linked = new Map<string, Site[]>();

  constructor(revisions: Revisions, sites: readonly Site[]) {
    this.#revisions = revisions;
    this.#byVpc = groupedBy(
      sites.filter(({ type }) => type !== 'internet'),
      ({ vpcId }) => vpcId,
    );
  }

  /** The addresses of the peers that the site may now treat in another way. */
  scopeOf(site: Site): Ranges {
    if (!site.before || this.#differs(site, site.before)) return ALL_ADDRESSES;
    const { subnet } = site.after;
    return subnet && site.before.subnet ? this.#ofSubnet(site.before.subnet, subnet) : [];
  }

  /** The sites in its VPC, and in those linked to it, that are seen with an address in the scope. */
  peersOf(site: Site, scope: Ranges): Site[] {
    const { after } = this.#revisions;
    const isSeen = ({ addresses, subnet }: Placement): boolean =>
      [addresses, ...(subnet ? this.#natSubnets(after, subnet).map(({ hosts }) => hosts) : [])].some(
        ({ IPv4, IPv6 }) => overlap(scope, IPv4) || overlap(scope, IPv6),
      );
    return this.#linkedTo(site.vpcId).filter((peer) => peer.title !== site.title && isSeen(peer.after));
  }

  #linkedTo(vpcId: string): Site[] {
    return remembered(this.#linked, vpcId, () => {
      const ids = [this.#revisions.before, this.#revisions.after].flatMap((network) => {
        const { peerings, attachments } = network.vpc(vpcId);
        const gateways = attachments.map(({ spec }) => spec?.transitGatewayID);
        const isAttached = (vpc: Vpc): boolean =>
          vpc.attachments.some(({ spec }) => gateways.includes(spec?.transitGatewayID));
        const attached = gateways.length > 0 ? network.vpcs.filter(isAttached) : [];
        return [...peerings.flatMap(({ spec }) => [spec?.vpcID, spec?.peerVPCID]), ...attached.map(({ id }) => id)];
      });
      return [...new Set([vpcId, ...ids])].flatMap((id) => (id ? (this.#byVpc.get(id) ?? []) : []));
    });
  }

  #differs({ after, resource }: Site, before: Placement): boolean {
    const { changed } = this.#revisions;
    const essence = ({ groups, publicAddress, accepts, addresses }: Placement): string[] =>
      [groups?.map(({ id, keys }) => [id, keys]), publicAddress, accepts?.sure, addresses.IPv6.length].map(String);
    const uses = [resource?.id ?? '', ...(after.groups ?? []).flatMap(({ lists }) => lists)];
    return uses.some((id) => changed.has(id)) || !sameValue(essence(before), essence(after));
  }

  /** A subnet's paths also cross the subnets of its NAT gateways and of its VPC's attachments. */
  #ofSubnet(before: Subnet, after: Subnet): Ranges {
    return remembered(this.#scopes, `subnet ${after.id}`, () => {
      const revisions = this.#revisions;
      const attached = after.vpc.attachments
        .flatMap(({ spec }) => spec?.subnetIDs ?? [])
        .map((id) => revisions.after.subnet(id));
      const crossed = [...this.#natSubnets(revisions.after, after), ...attached].filter((other) => other !== after);
      const isCrossingChanged = crossed.some(
        (other) => this.#ownScope(revisions.before.subnet(other.id), other).length > 0,
      );
      const own = this.#ownScope(before, after);
      // The ACL of an attachment's subnet also judges its own hosts, by their own addresses.
      const isAll =
        isCrossingChanged || (own.length > 0 && attached.includes(after)) || this.#vpcDiffers(before.vpc, after.vpc);
      return isAll ? ALL_ADDRESSES : own;
    });
  }

  #vpcDiffers(before: Vpc, after: Vpc): boolean {
    const partsOf = ({ id, gateway, attachments }: Vpc): string[] => [
      id,
      ...(gateway ? [gateway.id, ...(gateway.spec?.routeTables ?? [])] : []),
      ...attachments.map((one) => one.id),
    ];
    return [before, after].flatMap(partsOf).some((id) => this.#revisions.changed.has(id));
  }

  #natSubnets(network: Network, subnet: Subnet): Subnet[] {
    return (network.tableOf(subnet)?.natGateways ?? []).flatMap((id) => {
      const subnetId = network.inventory.find(natGateway, id)?.spec?.subnetID;
      return subnetId ? network.subnet(subnetId, subnet.vpc.id) : [];
    });
  }

  #ownScope(before: Subnet, after: Subnet): Ranges {
    if (this.#revisions.changed.has(after.id)) return ALL_ADDRESSES;
    const tables = [this.#revisions.before.tableOf(before), this.#revisions.after.tableOf(after)] as const;
    return union([
      ...remembered(this.#scopes, `table ${after.spec?.routeTables?.[0]}`, () => this.#rerouted(...tables)),
      ...remembered(this.#scopes, `acl ${before.acl?.id} ${after.acl?.id}`, () => this.#refiltered(before, after)),
    ]);
  }

  #rerouted(before: Table | undefined, after: Table | undefined): Ranges {
    if (!before || !after) return before === after ? [] : ALL_ADDRESSES;
    const { changed } = this.#revisions;
    const uses = after.routes.flatMap(({ destination, target }) => [destination, target]);
    if (![after.resource.id, ...uses].some((id) => changed.has(id))) return [];
    const byTarget = (table: Table): Map<string, Ranges> => {
      const routings = groupedBy(table.lookUp(ALL_ADDRESSES), ({ route, rival }) =>
        [route?.target, rival?.target].join(' '),
      );
      return new Map(Array.from(routings, ([key, same]) => [key, union(same.flatMap(({ addresses }) => addresses))]));
    };
    const earlier = byTarget(before);
    const moved = [...byTarget(after)].flatMap(([key, addresses]) => subtract(addresses, earlier.get(key) ?? []));
    return union([...moved, ...after.routedTo(ALL_ADDRESSES, ({ target }) => changed.has(target))]);
  }

  #refiltered(before: Subnet, after: Subnet): Ranges {
    const id = after.acl?.id;
    if (before.acl?.id === id && !this.#revisions.changed.has(id ?? '')) return [];
    return union(
      DIRECTIONS.flatMap((direction) => {
        const [was, now] = [
          this.#revisions.before.aclOf(before, direction).allowed,
          this.#revisions.after.aclOf(after, direction).allowed,
        ];
        return [...addressesIn(subtractPackets(was, now)), ...addressesIn(subtractPackets(now, was))];
      }),
    );
  }
}
