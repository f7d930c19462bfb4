import { titleOf, type Inventory, type Resource } from '../analysis/inventory.ts';
import { FAMILIES, type Family } from '../cidr.ts';
import { peeringConnection, type PeeringSpec } from '../ec2/connectivity/peering.ts';
import { managedPrefixList } from '../ec2/prefix-list/kind.ts';
import { internetGateway, type InternetGatewaySpec } from '../ec2/routing/internet-gateway.ts';
import { networkAcl } from '../ec2/routing/network-acl/kind.ts';
import type { NetworkAclSpec } from '../ec2/routing/network-acl/schema.ts';
import { DEFAULT_ENTRIES } from '../ec2/routing/network-acl/traffic.ts';
import { routeTable } from '../ec2/routing/route-table/kind.ts';
import { transitAttachment, type TransitAttachmentSpec } from '../ec2/routing/transit-attachment.ts';
import { DIRECTIONS, entriesOf, type Direction } from '../ec2/security-group/entries.ts';
import { securityGroup } from '../ec2/security-group/kind.ts';
import type { GroupSpec } from '../ec2/security-group/schema.ts';
import { subnet as subnetKind } from '../ec2/subnet/kind.ts';
import type { SubnetSpec } from '../ec2/subnet/schema.ts';
import { vpc as vpcKind } from '../ec2/vpc/kind.ts';
import type { VpcSpec } from '../ec2/vpc/schema.ts';
import { remembered } from '../remembered.ts';
import { addressesOf, ALL_OF, PUBLIC } from '../traffic/addresses.ts';
import { contains, intersect, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { groupedBy } from '../values.ts';
import { AclFilter } from './filters.ts';
import { groupOf, unknownGroup, type Group, type PeerLookups } from './groups.ts';
import { Table } from './tables.ts';

export interface Vpc {
  /** Empty when not even the VPC of a subnet is known. */
  id: string;
  spec?: VpcSpec;
  /** Those that Git tells of. */
  blocks: string[];
  addresses: Ranges;
  subnets: Subnet[];
  gateway?: Resource<InternetGatewaySpec>;
  attachments: Resource<TransitAttachmentSpec>[];
  peerings: Resource<PeeringSpec>[];
}

export interface Subnet {
  id: string;
  title: string;
  vpc: Vpc;
  /** Undefined for a subnet that is not in Git, of which nothing else is known. */
  spec?: SubnetSpec;
  resource?: Resource<SubnetSpec>;
  /** The addresses that a host can have. */
  hosts: Record<Family, Ranges>;
  /** Undefined for the default ACL. */
  acl?: Resource<NetworkAclSpec>;
}

const DEFAULT_ACL = { title: 'the default ACL' };

/** The network that some manifests describe. Tables, ACLs and groups are built when a path first meets them. */
export class Network implements PeerLookups {
  readonly inventory: Inventory;
  readonly subnets: Subnet[] = [];
  readonly #vpcs = new Map<string, Vpc>();
  readonly #subnets = new Map<string, Subnet>();
  readonly #tables = new Map<string, Table | undefined>();
  readonly #acls = { ingress: new Map<unknown, AclFilter>(), egress: new Map<unknown, AclFilter>() };
  readonly #groups = new Map<string, Group>();
  readonly #lists = new Map<string, Ranges | undefined>();
  #groupsByName: Map<string, Resource<GroupSpec>[]> | undefined;
  /** The public addresses that are not the network's own. */
  readonly internet: Record<Family, Ranges>;

  constructor(inventory: Inventory) {
    this.inventory = inventory;
    const guards = new Map(
      inventory
        .ofKind(networkAcl)
        .flatMap((acl) => (acl.spec?.associations ?? []).map(({ subnetID }) => [subnetID, acl] as const)),
    );
    // An ACL whose associations are left to others may guard any subnet of its VPC that no other one claims.
    const roaming = inventory.ofKind(networkAcl).filter((acl) => !unlessIgnoring(acl, 'associations'));
    for (const { id } of inventory.ofKind(vpcKind)) this.vpc(id);
    for (const resource of inventory.ofKind(subnetKind)) {
      const acl = guards.get(resource.id) ?? roaming.find(({ spec }) => spec?.vpcID === resource.spec?.vpcID);
      this.#addSubnet(resource, acl);
    }
    for (const vpc of this.#vpcs.values()) vpc.addresses = addressesOf(vpc.blocks);
    for (const gateway of inventory.ofKind(internetGateway)) {
      if (gateway.spec?.vpc) this.vpc(gateway.spec.vpc).gateway = gateway;
    }
    for (const attachment of inventory.ofKind(transitAttachment)) {
      if (attachment.spec) this.vpc(attachment.spec.vpcID).attachments.push(attachment);
    }
    for (const peering of inventory.ofKind(peeringConnection)) {
      for (const id of peering.spec ? [peering.spec.vpcID, peering.spec.peerVPCID] : [])
        this.vpc(id).peerings.push(peering);
    }
    const own = union(this.vpcs.flatMap(({ addresses }) => addresses));
    this.internet = { IPv4: subtract(PUBLIC.IPv4, own), IPv6: subtract(PUBLIC.IPv6, own) };
  }

  get vpcs(): Vpc[] {
    return [...this.#vpcs.values()];
  }

  label(id: string): string {
    return this.inventory.label(id);
  }

  vpc(id = ''): Vpc {
    return remembered(this.#vpcs, id, () => {
      const spec = this.inventory.find(vpcKind, id)?.spec;
      const blocks = [...(spec?.cidrBlocks ?? []), ...(spec?.ipv6CIDRBlock ? [spec.ipv6CIDRBlock] : [])];
      return { id, spec, blocks, addresses: addressesOf(blocks), subnets: [], attachments: [], peerings: [] };
    });
  }

  /** One that is not in Git may be anywhere in the VPC, if that is known. */
  subnet(id: string | undefined, vpcId?: string): Subnet {
    return (
      this.#subnets.get(id ?? '') ??
      remembered(this.#subnets, `${id} in ${vpcId}`, () => this.#unknownSubnet(id, this.vpc(vpcId)))
    );
  }

  /** Undefined for a table that is not in Git, such as a VPC's main one. */
  table(id = ''): Table | undefined {
    return remembered(this.#tables, id, () => {
      const resource = unlessIgnoring(this.inventory.find(routeTable, id), 'routes');
      return (
        resource?.spec && new Table(resource, this.vpc(resource.spec.vpcID).blocks, (list) => this.#entriesOf(list))
      );
    });
  }

  tableOf(subnet: Subnet): Table | undefined {
    return this.table(tableIdOf(subnet));
  }

  aclOf({ acl }: Subnet, direction: Direction): AclFilter {
    return remembered(this.#acls[direction], acl, () =>
      acl
        ? new AclFilter(acl.spec?.entries ?? [], direction, { title: titleOf(acl), resource: acl })
        : new AclFilter(DEFAULT_ENTRIES, direction, DEFAULT_ACL),
    );
  }

  list(id: string): Ranges | undefined {
    return remembered(this.#lists, id, () => {
      const entries = this.#entriesOf(id);
      return entries && addressesOf(entries);
    });
  }

  group(id: string): Group {
    return remembered(this.#groups, id, () => {
      const resource = this.inventory.find(securityGroup, id);
      const unknown = unknownGroup(id, this.label(id));
      if (!resource?.spec) return unknown;
      const group = this.#groupFrom({ id, resource }, resource.spec);
      const rulesOf = (direction: Direction): Group[Direction] =>
        (unlessIgnoring(resource, `${direction}Rules`) ? group : unknown)[direction];
      return { ...group, ingress: rulesOf('ingress'), egress: rulesOf('egress') };
    });
  }

  /** A VPC's default group, unless Git declares it, is taken to have the rules that AWS gave it. */
  groupNamed(name: string, vpc: Vpc): Group {
    const id = this.#idOfGroupNamed(name, vpc.id);
    if (name !== 'default' || !vpc.spec || this.inventory.find(securityGroup, id)) return this.group(id);
    const all = { ipProtocol: '-1', ipRanges: [{ cidrIP: '0.0.0.0/0' }], ipv6Ranges: [{ cidrIPv6: '::/0' }] };
    const rules = { ingressRules: [{ ipProtocol: '-1', userIDGroupPairs: [{}] }], egressRules: [all] };
    const spec = { name, description: name, ...(vpc.spec.disallowSecurityGroupDefaultRules ? {} : rules) };
    return this.#groupFrom({ id }, spec);
  }

  #idOfGroupNamed(name: string, vpcId = ''): string {
    this.#groupsByName ??= groupedBy(
      this.inventory.ofKind(securityGroup),
      ({ spec }) => `${spec?.vpcID} ${spec?.name}`,
    );
    return (
      this.#groupsByName.get(`${vpcId} ${name}`)?.[0]?.id ?? `the group ${name} of ${this.label(vpcId) || 'its VPC'}`
    );
  }

  #groupFrom(owner: Pick<Group, 'id' | 'resource'>, spec: GroupSpec): Group {
    const entries = DIRECTIONS.flatMap((direction) =>
      entriesOf(spec, direction, ({ groupName, vpcID }) =>
        groupName ? this.#idOfGroupNamed(groupName, vpcID ?? spec.vpcID) : owner.id,
      ),
    );
    return groupOf(owner, entries, this);
  }

  #entriesOf(list: string): string[] | undefined {
    const spec = unlessIgnoring(this.inventory.find(managedPrefixList, list), 'entries')?.spec;
    return spec && (spec.entries ?? []).map(({ cidr }) => cidr);
  }

  #addSubnet(resource: Resource<SubnetSpec>, acl: Subnet['acl']): void {
    const { id, spec } = resource;
    if (!spec) return;
    const vpc = this.vpc(spec.vpcID);
    const [IPv4 = [], IPv6 = []] = [spec.cidrBlock, spec.ipv6CIDRBlock].map((block) => {
      const addresses = addressesOf(block ? [block] : []);
      // The blocks of a VPC that is not in Git, or that AWS chose, are known only through its subnets.
      if (block && !contains(vpc.addresses, addresses)) vpc.blocks.push(block);
      // AWS keeps a subnet's first four addresses and its last.
      return addresses.map(([first, last]) => [first + 4n, last - 1n] as const);
    });
    const subnet = { id, title: titleOf(resource), vpc, spec, resource, hosts: { IPv4, IPv6 }, acl };
    for (const subnets of [vpc.subnets, this.subnets]) subnets.push(subnet);
    this.#subnets.set(id, subnet);
  }

  #unknownSubnet(id: string | undefined, vpc: Vpc): Subnet {
    const [IPv4 = [], IPv6 = []] = FAMILIES.map((family) =>
      knowsBlocks(vpc, family) ? intersect(vpc.addresses, ALL_OF[family]) : ALL_OF[family],
    );
    const title = id ? this.label(id) : `a subnet${vpc.id && ` of ${this.label(vpc.id)}`}`;
    return { id: id ?? '', title, vpc, hosts: { IPv4, IPv6 } };
  }
}

/** A field that is left to others may hold anything, so for that field the object is as good as not in Git. */
export function unlessIgnoring<Spec>(
  resource: Resource<Spec> | undefined,
  ...fields: string[]
): Resource<Spec> | undefined {
  return resource?.ignoredFields?.some((field) => fields.includes(field)) ? undefined : resource;
}

/** Undefined for a subnet that uses the main table, or one that others choose. */
export function tableIdOf({ resource }: Subnet): string | undefined {
  return unlessIgnoring(resource, 'routeTables')?.spec?.routeTables?.[0];
}

/** Whether `vpc.addresses` has all of the VPC's addresses in a family. */
export function knowsBlocks({ spec }: Vpc, family: Family): boolean {
  if (!spec) return false;
  if (family === 'IPv4') return spec.cidrBlocks.length > 0;
  return Boolean(spec.ipv6CIDRBlock) || !(spec.amazonProvidedIPv6CIDRBlock || spec.ipv6IPAMPoolID || spec.ipv6Pool);
}

const networks = new WeakMap<Inventory, Network>();

/** One for each inventory, so that all its tests share what has been worked out. */
export function networkOf(inventory: Inventory): Network {
  return remembered(networks, inventory, () => new Network(inventory));
}
