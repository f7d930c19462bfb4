import type { KubeObject } from '../sandbox/kube.ts';
import { ec2Object, ref } from '../sandbox/manifests.ts';

export const vpcOf = (name: string, block: string, spec: KubeObject = {}) =>
  ec2Object('VPC', name, { cidrBlocks: [block], ...spec });

export const inVpc = (vpc: string, kind: string, name: string, spec: KubeObject = {}) =>
  ec2Object(kind, name, { vpcRef: ref(vpc), ...spec });

export const to = (destination: string, target: KubeObject) => ({
  [destination.includes(':') ? 'destinationIPv6CIDRBlock' : 'destinationCIDRBlock']: destination,
  ...target,
});

/** The subnet `vpc/name` in zone a, with a route table of its own unless `routes` is undefined. */
export function subnetOf(place: string, cidrBlock: string, routes?: KubeObject[], spec: KubeObject = {}) {
  const [vpc, name] = place.split('/') as [string, string];
  return [
    inVpc(vpc, 'Subnet', name, {
      cidrBlock,
      availabilityZone: 'us-east-1a',
      routeTableRefs: routes && [ref(name)],
      ...spec,
    }),
    ...(routes ? [inVpc(vpc, 'RouteTable', name, { routes })] : []),
  ];
}

export const everything = { ipProtocol: '-1', ipRanges: [{ cidrIP: '0.0.0.0/0' }] };

export const groupOf = (
  vpc: string,
  name: string,
  ingressRules: KubeObject[],
  egressRules: KubeObject[] = [everything],
) => inVpc(vpc, 'SecurityGroup', name, { name, description: name, ingressRules, egressRules });

export const instanceOf = (name: string, subnet: string, groups?: string[], spec: KubeObject = {}) =>
  ec2Object('Instance', name, {
    imageID: 'ami-1',
    subnetRef: ref(subnet),
    securityGroupRefs: groups?.map((one) => ref(one)),
    ...spec,
  });

export const natOf = (name: string, subnet: string) =>
  ec2Object('NATGateway', name, { subnetRef: ref(subnet), allocationID: 'eipalloc-1' });

export const peeringOf = (name: string, vpc: string, peer: string, spec: KubeObject = { acceptRequest: true }) =>
  inVpc(vpc, 'VPCPeeringConnection', name, { peerVPCRef: ref(peer), ...spec });

export const attachmentOf = (vpc: string, ...subnets: string[]) =>
  inVpc(vpc, 'TransitGatewayVPCAttachment', vpc, {
    transitGatewayRef: ref('hub'),
    subnetRefs: subnets.map((one) => ref(one)),
  });

/** Entries are written like `in allow 443 10.0.0.0/8` or `out deny all 0.0.0.0/0`, and numbered in order. */
export const aclOf = (vpc: string, subnet: string, ...entries: string[]) =>
  inVpc(vpc, 'NetworkACL', subnet, {
    associations: [{ subnetRef: ref(subnet) }],
    entries: entries.map((text, index) => {
      const [direction, ruleAction, ports, cidrBlock] = text.split(' ') as [string, string, string, string];
      const [from, last = from] = ports.split('-').map(Number);
      const match = ports === 'all' ? { protocol: '-1' } : { protocol: 'tcp', portRange: { from, to: last } };
      return { ruleNumber: 10 * (index + 1), egress: direction === 'out', ruleAction, cidrBlock, ...match };
    }),
  });
