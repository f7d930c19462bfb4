import { overlaps, parseCidr } from '../cidr.ts';
import type { ReservationSpec } from '../ec2/compute/capacity-reservation.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { FlowLogSpec } from '../ec2/connectivity/flow-log.ts';
import type { RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import type { TransitGatewaySpec } from '../ec2/routing/transit-gateway.ts';
import type { SubnetSpec } from '../ec2/subnet/schema.ts';
import type { VpcSpec } from '../ec2/vpc/schema.ts';
import type { Reporter } from '../problems.ts';
import { valueAt, type Path } from '../values.ts';

/** Dotted fields of which AWS takes at most one. */
const EXCLUSIVE: Record<string, string[][]> = {
  Instance: [
    ['ipv6AddressCount', 'ipv6Addresses', 'networkInterfaces'],
    ['hibernationOptions.configured', 'enclaveOptions.enabled'],
    ['launchTemplate.launchTemplateID', 'launchTemplate.launchTemplateName'],
    ['launchTemplate.launchTemplateRef', 'launchTemplate.launchTemplateName'],
  ],
  LaunchTemplate: [['data.instanceType', 'data.instanceRequirements']],
};

/** Fields that contradict each other, where AWS does not say what it does. A wrong refusal would block every sync. */
const CONTRADICTORY: Record<string, string[][]> = {
  VPC: [
    ['ipv6Pool', 'ipv6IPAMPoolID'],
    ['ipv6CIDRBlock', 'ipv6NetmaskLength'],
  ],
  Subnet: [
    ['ipv6Native', 'mapPublicIPOnLaunch'],
    ['ipv6Native', 'enableResourceNameDNSARecord'],
  ],
  ElasticIPAddress: [['publicIPv4Pool', 'customerOwnedIPv4Pool']],
  VPCEndpoint: [['serviceName', 'serviceNetworkARN']],
};

/** Fields that AWS takes only beside one of some others. */
const DEPENDENT: Record<string, Record<string, string[]>> = {
  VPC: { ipv6CIDRBlock: ['ipv6Pool', 'ipv6IPAMPoolID'] },
  Subnet: {
    assignIPv6AddressOnCreation: ['ipv6CIDRBlock'],
    enableResourceNameDNSAAAARecord: ['ipv6CIDRBlock'],
    enableDNS64: ['ipv6CIDRBlock'],
  },
};

const OTHER_CHECKS: Record<string, (spec: never, report: Reporter) => void> = {
  VPC({ cidrBlocks, instanceTenancy, ipv6NetmaskLength, ipv6IPAMPoolID }: VpcSpec, report) {
    if (ipv6NetmaskLength && !ipv6IPAMPoolID) {
      report.warn(['spec', 'ipv6NetmaskLength'], 'applies only to a block from ipv6IPAMPoolID', 'remove it');
    }
    if (instanceTenancy === 'host') report.error(['spec', 'instanceTenancy'], 'cannot be host', 'write dedicated');
    for (const [index, block] of cidrBlocks.entries()) {
      const other = cidrBlocks.slice(0, index).find((earlier) => earlier !== block && overlaps(earlier, block));
      if (other) report.error(['spec', 'cidrBlocks', index], `${block} overlaps ${other}`);
    }
  },

  Subnet({ ipv6CIDRBlock, ipv6Native, hostnameType }: SubnetSpec, report) {
    if (ipv6CIDRBlock && !/\/(44|48|52|56|60|64)$/.test(ipv6CIDRBlock)) {
      report.error(['spec', 'ipv6CIDRBlock'], 'must be between /44 and /64, in steps of 4');
    }
    if (ipv6Native && hostnameType === 'ip-name') {
      report.error(['spec', 'hostnameType'], 'must be resource-name on an ipv6Native subnet');
    }
  },

  RouteTable({ routes = [] }: RouteTableSpec, report) {
    for (const [index, route] of routes.entries()) {
      if (route.destinationCIDRBlock && (route.egressOnlyInternetGatewayID ?? route.egressOnlyInternetGatewayRef)) {
        const message = 'is IPv4, and an egress-only gateway carries only IPv6';
        report.error(['spec', 'routes', index, 'destinationCIDRBlock'], message, 'route it to a NAT gateway');
      }
    }
  },

  TransitGateway({ options: { amazonSideASN = 0, transitGatewayCIDRBlocks = [] } = {} }: TransitGatewaySpec, report) {
    if (amazonSideASN > 65_534 && amazonSideASN < 4_200_000_000) {
      const fix = 'use 64512 to 65534, or 4200000000 to 4294967294';
      report.error(['spec', 'options', 'amazonSideASN'], `${amazonSideASN} is not a private number`, fix);
    }
    for (const [index, block] of transitGatewayCIDRBlocks.entries()) {
      const longest = block.includes(':') ? 64 : 24;
      if ((parseCidr(block)?.prefixLength ?? 0) <= longest) continue;
      report.error(['spec', 'options', 'transitGatewayCIDRBlocks', index], `must be /${longest} or larger`);
    }
  },

  CapacityReservation({ availabilityZone, availabilityZoneID }: ReservationSpec, report) {
    if (availabilityZone ?? availabilityZoneID) return;
    report.warn(
      ['spec', 'availabilityZone'],
      'is not set, and a reservation is for one zone',
      'set it or availabilityZoneID',
    );
  },

  VPCEndpoint: checkEndpoint,
  FlowLog: checkFlowLog,
};

/** The fields that each type of endpoint does not take, beyond those that are refused in a stored object too. */
const NOT_FOR_ENDPOINT: Record<string, string[]> = {
  Gateway: ['privateDNSEnabled', 'serviceRef', 'serviceNetworkARN'],
  Interface: ['serviceNetworkARN'],
  GatewayLoadBalancer: [
    'privateDNSEnabled',
    'policyDocument',
    'securityGroupIDs',
    'securityGroupRefs',
    'serviceNetworkARN',
  ],
};

function checkEndpoint(spec: EndpointSpec, report: Reporter): void {
  const type = spec.vpcEndpointType ?? 'Gateway';
  for (const field of setAmong(spec, NOT_FOR_ENDPOINT[type])) {
    report.error(['spec', field], `does not apply to an endpoint of type ${type}`, 'remove it or set vpcEndpointType');
  }
}

const ROLE_FIELDS = ['deliverLogsPermissionARN', 'deliverLogsPermissionRef'];

/** For each type of destination: the service in its ARN, and the fields that AWS refuses or drops. */
const DESTINATIONS = {
  'cloud-watch-logs': { service: 'logs', foreign: ['destinationOptions'] },
  s3: { service: 's3', foreign: ['logGroupName', 'logGroupRef', ...ROLE_FIELDS] },
  'kinesis-data-firehose': { service: 'firehose', foreign: ['logGroupName', 'logGroupRef'] },
};

function checkFlowLog(spec: FlowLogSpec, report: Reporter): void {
  if (spec.resourceType.startsWith('TransitGateway') && spec.maxAggregationInterval === 600) {
    report.error(['spec', 'maxAggregationInterval'], 'must be 60 for a transit gateway');
  }
  const type = spec.logDestinationType ?? 'cloud-watch-logs';
  const service = spec.logDestination?.split(':')[2];
  const [meant = type] = Object.entries(DESTINATIONS).find(([, one]) => one.service === service) ?? [];
  if (meant !== type) {
    return report.error(
      ['spec', 'logDestination'],
      `is not a ${type} destination`,
      `set logDestinationType to ${meant}`,
    );
  }
  for (const field of setAmong(spec, DESTINATIONS[type].foreign)) {
    report.error(['spec', field], `does not apply to a ${type} destination`, 'remove it');
  }
  if (type === 'kinesis-data-firehose' && setAmong(spec, ['destinationOptions']).length > 0) {
    report.warn(['spec', 'destinationOptions'], 'is meant for an s3 destination', 'remove it');
  }
  if (type === 'cloud-watch-logs' && setAmong(spec, ROLE_FIELDS).length === 0) {
    report.error(
      ['spec', 'deliverLogsPermissionARN'],
      `is required for a ${type} destination, unless its reference is set`,
    );
  }
}

function setAmong(spec: object, fields: string[] = []): string[] {
  return fields.filter((field) => {
    const value = valueAt(spec, field);
    return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value);
  });
}

/** Each field that is set after another of its group, with that other. */
function clashesIn(spec: object, groups: string[][] = []): [path: Path, first: string][] {
  return groups.flatMap((group) => {
    const [first = '', ...others] = setAmong(spec, group);
    return others.map((field): [Path, string] => [['spec', ...field.split('.')], first]);
  });
}

/** Refuses a spec, in its written order, from which EC2 would make no resource, or not one that matches it. */
export function checkEc2Fields(kind: string, spec: object, report: Reporter): void {
  for (const [path, first] of clashesIn(spec, EXCLUSIVE[kind])) {
    report.error(path, `cannot be set together with ${first}`, 'keep one of them');
  }
  for (const [path, first] of clashesIn(spec, CONTRADICTORY[kind])) {
    report.warn(path, `contradicts ${first}, so AWS may refuse it`, 'keep one of them');
  }
  for (const [field, needed] of Object.entries(DEPENDENT[kind] ?? {})) {
    if (valueAt(spec, field) && setAmong(spec, needed).length === 0) {
      report.error(['spec', field], `needs ${needed.join(' or ')}`, 'set that, or remove this');
    }
  }
  OTHER_CHECKS[kind]?.(spec as never, report);
}
