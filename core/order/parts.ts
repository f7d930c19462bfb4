import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import { inRuleOrder, slotOf, type NetworkAclSpec } from '../ec2/routing/network-acl/schema.ts';
import { destinationOf } from '../ec2/routing/route-table/routes.ts';
import type { RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import { DIRECTIONS, entriesOf, type Entry } from '../ec2/security-group/entries.ts';
import type { GroupSpec, Rule } from '../ec2/security-group/schema.ts';
import { compact, sameValue } from '../values.ts';
import type { IpSetSpec } from '../wafv2/ip-set.ts';
import type { Rule as WafRule, RulesSpec } from '../wafv2/rules.ts';
import { listedBy, withListed } from './attachments.ts';
import { idOfPair } from './group-traffic.ts';
import type { Peer, Peers } from './peers.ts';
import type { PatternsSpec } from './waf-verdict.ts';

/** Under names that read well in a message. */
export type PartMap = ReadonlyMap<string, unknown>;

/** The parts of a spec that decide traffic. Each can keep its live value while the others change. */
export interface Parts<Spec = object> {
  of(spec: Spec, self: Peer<Spec>, peers: Peers): [name: string, value: unknown][];
  /** The wanted spec with these parts in place of its own. */
  assemble(wanted: Spec, parts: PartMap, live: Spec): Spec;
}

function named<Item>(
  noun: string,
  items: readonly Item[] = [],
  keyOf: (item: Item) => string = String,
): [string, Item][] {
  return items.map((item) => [`${noun} ${keyOf(item)}`, item]);
}

function valuesOf<Item>(parts: PartMap, noun: string): Item[] | undefined {
  const values = [...parts].filter(([name]) => name.startsWith(`${noun} `)).map(([, value]) => value as Item);
  return values.length > 0 ? values : undefined;
}

function whole<Spec extends object>(field: keyof Spec & string): Parts<Spec> {
  return {
    of: (spec) => (spec[field] ? [[`spec.${field}`, spec[field]]] : []),
    assemble: (wanted, parts) => compact({ ...wanted, [field]: parts.get(`spec.${field}`) }),
  };
}

function combined<Spec>(...all: Parts<Spec>[]): Parts<Spec> {
  return {
    of: (...given) => all.flatMap((one) => one.of(...given)),
    assemble: (wanted, parts, live) => all.reduce((spec, one) => one.assemble(spec, parts, live), wanted),
  };
}

function attached<Spec extends object>(kind: string): Parts<Spec> {
  return {
    of: (spec) => named('association with', listedBy(kind, spec)),
    assemble: (wanted, parts) => withListed(kind, wanted, valuesOf<string>(parts, 'association with') ?? []),
  };
}

/** The rule that allows just this entry. */
export function ruleOf({ ports, peerType, peer, description, account }: Entry): Rule {
  const peers = {
    ipv4: { ipRanges: [{ cidrIP: peer, description }] },
    ipv6: { ipv6Ranges: [{ cidrIPv6: peer, description }] },
    prefixList: { prefixListIDs: [{ prefixListID: peer, description }] },
    group: { userIDGroupPairs: [{ groupID: peer, userID: account, description }] },
  };
  return { ...ports, ...peers[peerType] };
}

const groupParts: Parts<GroupSpec> = {
  of: (spec, self, peers) =>
    DIRECTIONS.flatMap((direction) => {
      const entries = entriesOf(spec, direction, (pair) => idOfPair(self, pair, peers));
      return entries.map((entry): [string, unknown] => [`${direction} ${entry.key}`, entry]);
    }),
  // An addition is never held back, so the wanted rules stay as they are written. Of two alike, the first counts.
  assemble(wanted, parts) {
    const [ingressRules, egressRules] = DIRECTIONS.map((direction) => [
      ...(wanted[`${direction}Rules`] ?? []),
      ...(valuesOf<Entry>(parts, direction) ?? []).filter(({ peer }) => !peer.includes(' named ')).map(ruleOf),
    ]);
    return { ...wanted, ingressRules, egressRules };
  },
};

const listParts: Parts<PrefixListSpec> = {
  of: ({ entries }) => named('entry', entries, ({ cidr }) => cidr),
  assemble: (wanted, parts) => ({ ...wanted, entries: valuesOf(parts, 'entry') }),
};

const tableParts: Parts<RouteTableSpec> = {
  of: ({ routes }) => named('route', routes, destinationOf),
  assemble: (wanted, parts) => ({ ...wanted, routes: valuesOf(parts, 'route') }),
};

const aclParts: Parts<NetworkAclSpec> = {
  of: ({ entries }) => named('entry', entries, slotOf),
  assemble: (wanted, parts) => ({ ...wanted, entries: inRuleOrder(valuesOf(parts, 'entry') ?? []) }),
};

const endpointParts: Parts<EndpointSpec> = {
  of: ({ routeTableIDs }) => named('route table', routeTableIDs),
  assemble: (wanted, parts) => ({ ...wanted, routeTableIDs: valuesOf(parts, 'route table') }),
};

const privateDns: Parts<EndpointSpec> = {
  ...whole('privateDNSEnabled'),
  assemble: (wanted, parts) => ({ ...wanted, privateDNSEnabled: parts.has('spec.privateDNSEnabled') }),
};

const addressParts: Parts<IpSetSpec> = {
  of: ({ addresses }) => named('address', addresses),
  assemble: (wanted, parts) => ({ ...wanted, addresses: valuesOf<string>(parts, 'address')?.sort() ?? [] }),
};

const patternParts: Parts<PatternsSpec> = {
  of: (spec) => named('pattern', spec.regularExpressionList, ({ regexString }) => JSON.stringify(regexString)),
  assemble: (wanted, parts) => ({ ...wanted, regularExpressionList: valuesOf(parts, 'pattern') ?? [] }),
};

/** The old and the new version of a rule are parts of their own, so that both can be in force for a while. */
const ruleParts: Parts<RulesSpec> = {
  of: ({ rules = [] }, { wanted }) =>
    rules.map((rule) => {
      const isWanted = wanted?.rules?.some((other) => sameValue(other, rule));
      return [`${isWanted ? 'rule' : 'old rule'} ${rule.name}`, rule];
    }),
  assemble(wanted, parts, live) {
    const rules = valuesOf<WafRule>(parts, 'rule') ?? [];
    for (const old of valuesOf<WafRule>(parts, 'old rule') ?? []) {
      let { name, priority } = old;
      while (rules.some((rule) => rule.name === name)) name = `old-${name}`.slice(0, 128);
      while (rules.some((rule) => rule.priority === priority)) priority += 1;
      rules.push({ ...old, name, priority });
    }
    const bodies = { ...live.customResponseBodies, ...wanted.customResponseBodies };
    const customResponseBodies = Object.keys(bodies).length > 0 ? bodies : undefined;
    return compact({ ...wanted, customResponseBodies, rules: rules.sort((a, b) => a.priority - b.priority) });
  },
};

type Routed = { routeTables?: string[] };
type Member = { securityGroupIDs?: string[] };

export const PARTS = {
  SecurityGroup: groupParts,
  ManagedPrefixList: combined(listParts, whole('maxEntries')),
  Instance: whole<Member>('securityGroupIDs'),
  VPCEndpoint: combined(endpointParts, privateDns, whole('securityGroupIDs')),
  RouteTable: tableParts,
  Subnet: whole<Routed>('routeTables'),
  InternetGateway: whole<Routed>('routeTables'),
  NetworkACL: combined(aclParts, attached('NetworkACL')),
  DHCPOptions: attached('DHCPOptions'),
  IPSet: addressParts,
  RegexPatternSet: patternParts,
  RuleGroup: ruleParts,
  WebACL: combined(ruleParts, whole('defaultAction'), attached('WebACL')),
} as Readonly<Record<string, Parts | undefined>>;
