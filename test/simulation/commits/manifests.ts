import { cidrs, ec2Object, ref, wafObject } from '../../sandbox/manifests.ts';
import { geo, inIpSet, rule, visibilityConfig } from '../../sandbox/waf.ts';
import { isObject, KINDS, LIST_SIZE, rulesOf, sortOf, usersOf, VPN_GATEWAY } from './layout.ts';
import type { Layout, Slots, Sort } from './layout.ts';

const SUBNETS = ['subnet-a', 'subnet-b', 'subnet-public'];
const vpcRef = ref('vpc');
const refs = (names: string[]) => (names.length > 0 ? names.map((name) => ref(name)) : undefined);

export const arnOfBalancer = (name: string) =>
  `arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/${name}/0123456789abcdef`;

function groupRules(slots: Slots, direction: string) {
  return Object.keys(slots)
    .map((text) => text.split(' ') as [string, string, string])
    .filter(([way]) => way === direction)
    .map(([, ports, peer]) => ({
      ...(ports === 'all'
        ? { ipProtocol: '-1' }
        : { ipProtocol: 'tcp', fromPort: Number(ports), toPort: Number(ports) }),
      ...({
        group: { userIDGroupPairs: [{ groupRef: ref(peer) }] },
        list: { prefixListIDs: [{ prefixListRef: ref(peer) }] },
      }[sortOf(peer)] ?? cidrs(peer)),
    }));
}

const route = ([destination, target]: [string, string]) => ({
  ...(isObject(destination) ? { destinationPrefixListRef: ref(destination) } : { destinationCIDRBlock: destination }),
  ...({ gateway: { gatewayRef: ref(target) }, nat: { natGatewayRef: ref(target) } }[sortOf(target)] ?? {
    gatewayID: VPN_GATEWAY,
  }),
});

function aclEntry([number, text]: [string, string]) {
  const [ruleAction, ports, cidrBlock] = text.split(' ');
  const match =
    ports === 'all' ? { protocol: '-1' } : { protocol: '6', portRange: { from: Number(ports), to: Number(ports) } };
  return { ruleNumber: Number(number), ruleAction, cidrBlock, ...match };
}

function wafRules(rules: string[]) {
  return rules.map((text, index) => {
    const [action, subject] = text.split(' ') as [string, string];
    const name = text.replace(' ', '-');
    if (action === 'use') return rule(name, index, { ruleGroupReferenceStatement: { ruleGroupRef: ref(subject) } });
    return rule(name, index, isObject(subject) ? inIpSet(subject) : geo(subject), { action: { [action]: {} } });
  });
}

const SPECS: Record<Sort, (name: string, slots: Slots, layout: Layout) => object> = {
  vpc: () => ({ cidrBlocks: ['10.0.0.0/16'] }),
  dhcp: (name, _slots, layout) => ({
    dhcpConfigurations: [{ key: 'domain-name', values: [`${name}.example.com`] }],
    vpcRefs: refs(usersOf(layout, 'dhcp', name)),
  }),
  subnet: (name, { table }) => ({
    vpcRef,
    cidrBlock: `10.0.${SUBNETS.indexOf(name) + 1}.0/24`,
    routeTableRefs: table && [ref(table)],
  }),
  table: (_name, slots) => ({ vpcRef, routes: Object.entries(slots).map(route) }),
  gateway: () => ({ vpcRef }),
  address: () => ({}),
  nat: (name) => ({ subnetRef: ref('subnet-public'), allocationRef: ref(name.replace('nat', 'address')) }),
  s3: (_name, slots) => ({
    vpcRef,
    serviceName: 'com.amazonaws.us-east-1.s3',
    routeTableRefs: refs(Object.keys(slots)),
  }),
  service: (_name, slots) => ({
    vpcRef,
    serviceName: 'com.amazonaws.us-east-1.sts',
    vpcEndpointType: 'Interface',
    subnetRefs: [ref('subnet-a')],
    securityGroupRefs: refs(Object.keys(slots)),
  }),
  acl: (name, slots, layout) => ({
    vpcRef,
    entries: Object.entries(slots).map(aclEntry),
    associations: usersOf(layout, 'acl', name).map((subnet) => ({ subnetRef: ref(subnet) })),
  }),
  list: (name, slots) => ({
    name,
    addressFamily: 'IPv4',
    maxEntries: LIST_SIZE,
    entries: Object.keys(slots).map((cidr) => ({ cidr })),
  }),
  group: (name, slots) => ({
    name,
    description: name,
    vpcRef,
    ingressRules: groupRules(slots, 'in'),
    egressRules: groupRules(slots, 'out'),
  }),
  ipset: (name, slots) => ({ name, scope: 'REGIONAL', ipAddressVersion: 'IPV4', addresses: Object.keys(slots) }),
  rulegroup: (name, slots) => ({
    name,
    scope: 'REGIONAL',
    capacity: 20,
    visibilityConfig,
    rules: wafRules(rulesOf(slots)),
  }),
  webacl(name, slots, layout) {
    const balancers = usersOf(layout, 'webacl', name);
    return {
      name,
      scope: 'REGIONAL',
      visibilityConfig,
      rules: wafRules(rulesOf(slots).slice(0, -1)),
      defaultAction: { [rulesOf(slots).at(-1)!.split(' ')[0]!]: {} },
      resourceARNs: balancers.length > 0 ? balancers.map(arnOfBalancer) : undefined,
    };
  },
};

/** The `object` tag lets the checks tell whose a resource is without trusting the owner tag. */
export function manifestsOf(layout: Layout): any[] {
  return Object.keys(layout)
    .filter(isObject)
    .map((name) => {
      const sort = sortOf(name) as Sort;
      const spec = { ...SPECS[sort](name, layout[name]!, layout), tags: [{ key: 'object', value: name }] };
      return ('scope' in spec ? wafObject : ec2Object)(KINDS[sort], name, spec);
    });
}
