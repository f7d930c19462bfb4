import type { DhcpOptionsSpec } from '../ec2/routing/dhcp-options.ts';
import type { NetworkAclSpec } from '../ec2/routing/network-acl/schema.ts';
import { asSet, compact } from '../values.ts';
import type { WebAclSpec } from '../wafv2/web-acl/types.ts';
import { indexed, type Peer, type Peers, type View } from './peers.ts';

/** A kind whose objects list resources that can each have only one of the kind. AWS moves one over in a single call. */
export interface Attaching<Spec = object> {
  /** The field that lists them. */
  field: string;
  /** The kind of what is listed, if objects manage that. */
  listedKind?: string;
  /** What becomes of one that nothing takes over. */
  without: string;
  listedIn(spec: Spec): string[];
  listing: (ids: string[]) => Partial<Spec>;
}

const ATTACHING = {
  NetworkACL: {
    field: 'associations',
    listedKind: 'Subnet',
    without: "would fall back on the VPC's default ACL",
    listedIn: ({ associations = [] }) => associations.flatMap(({ subnetID }) => subnetID ?? []),
    listing: (ids) => ({ associations: ids.map((subnetID) => ({ subnetID })) }),
  } satisfies Attaching<NetworkAclSpec>,
  DHCPOptions: {
    field: 'vpc',
    listedKind: 'VPC',
    without: 'would be left with no DHCP options',
    listedIn: ({ vpc = [] }) => vpc,
    listing: (vpc) => ({ vpc }),
  } satisfies Attaching<DhcpOptionsSpec>,
  WebACL: {
    field: 'resourceARNs',
    without: 'would be left with no web ACL',
    listedIn: ({ resourceARNs = [] }) => resourceARNs,
    listing: (resourceARNs) => ({ resourceARNs }),
  } satisfies Attaching<WebAclSpec>,
};

export function attachingOf(kind: string): Attaching | undefined {
  return Object.hasOwn(ATTACHING, kind) ? (ATTACHING[kind as keyof typeof ATTACHING] as Attaching) : undefined;
}

export function listedBy(kind: string, spec: object | undefined): string[] {
  return (spec && attachingOf(kind)?.listedIn(spec)) ?? [];
}

export function withListed<Spec extends object>(kind: string, spec: Spec, ids: readonly string[]): Spec {
  const { field, listing } = attachingOf(kind) as Attaching;
  return compact({ ...spec, ...(ids.length > 0 ? listing(asSet(ids)) : { [field]: undefined }) });
}

/** The other objects of the kind that want the resource. */
export function otherListers(self: Peer, id: string, peers: Peers): Peer[] {
  const { kind } = self.name;
  const listers = indexed(peers, `listed by ${kind}`, () => {
    const byId = new Map<string, Peer[]>();
    for (const peer of peers.ofKind<object>(kind).filter(({ letsGo }) => !letsGo)) {
      for (const listed of listedBy(kind, peer.wanted)) byId.set(listed, [...(byId.get(listed) ?? []), peer]);
    }
    return byId;
  });
  return listers.get(id)?.filter((peer) => peer !== self) ?? [];
}

/** For each resource that moves between this object and another: which of their specs applies to it in a view. */
export function movesOf<Spec extends object>(self: Peer, peers: Peers): ((view: View) => Spec | undefined)[] {
  const { kind } = self.name;
  const [has, wants] = [listedBy(kind, self.live), listedBy(kind, self.wanted)];
  const move = (id: string, giver: Peer, taker: Peer) => (view: View) => {
    const [given, taken] = [view(giver), view(taker)];
    return (listedBy(kind, taken).includes(id) ? taken : given) as Spec | undefined;
  };
  const leaving = has.filter((id) => !wants.includes(id));
  const coming = wants.filter((id) => !has.includes(id));
  const mayGive = (peer: Peer): boolean =>
    peer.isPending && peer !== self && (peer.attachments?.some((id) => coming.includes(id)) ?? true);
  const givers = coming.length > 0 ? peers.ofKind<object>(kind).filter(mayGive) : [];
  return [
    ...leaving.flatMap((id) => otherListers(self, id, peers).map((taker) => move(id, self, taker))),
    ...givers.flatMap((giver) => {
      const given = listedBy(kind, giver.live).filter((id) => coming.includes(id));
      return given.map((id) => move(id, giver, self));
    }),
  ];
}

/** The resources that a spec attaches itself to, and so changes or pins. */
export function attachedBy(kind: string, spec: object): string[] {
  const { routeTables = [], routeTableIDs = [] } = spec as { routeTables?: string[]; routeTableIDs?: string[] };
  const vpc = kind === 'InternetGateway' ? (spec as { vpc?: string }).vpc : undefined;
  return [...listedBy(kind, spec), ...routeTables, ...routeTableIDs, ...(vpc ? [vpc] : [])];
}
