import { cidrField } from '../../cidr.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { blockState, idField, inVpc, ROUTE_TABLE } from '../fields.ts';

const launchOptions = {
  enableResourceNameDNSARecord: s.boolean({ description: 'Default false.' }),
  enableResourceNameDNSAAAARecord: s.boolean({ description: 'Default false, or true with ipv6Native.' }),
  hostnameType: s.oneOf(['ip-name', 'resource-name'], {
    description: 'Default ip-name, or resource-name with ipv6Native.',
  }),
};

export const subnetSpec = s.object({
  ...inVpc,
  cidrBlock: cidrField('IPv4', { description: 'Fixed.' }),
  ipv6CIDRBlock: cidrField('IPv6'),
  ipv6Native: s.boolean({ description: 'An IPv6-only subnet. Fixed.' }),
  availabilityZone: s.string({ description: 'Fixed.' }),
  availabilityZoneID: s.string({ description: 'Fixed.' }),
  outpostARN: s.string({ description: 'Fixed.' }),
  mapPublicIPOnLaunch: s.boolean({ description: 'Default false.' }),
  assignIPv6AddressOnCreation: s.boolean({ description: 'Default false, or true with ipv6Native.' }),
  enableDNS64: s.boolean({ description: 'Default false.' }),
  ...launchOptions,
  customerOwnedIPv4Pool: s.string({ description: 'On an Outpost, the pool from which instances get an address.' }),
  routeTables: s.set(idField('rtb'), { maxItems: 1, description: "With none, the VPC's main table applies." }),
  routeTableRefs: s.set(s.reference(ROUTE_TABLE, 'routeTables'), { maxItems: 1 }),
  tags: tagsField,
});

export type SubnetSpec = s.Infer<typeof subnetSpec>;

export const subnetStatus = s.object({
  subnetID: s.string(),
  state: s.string(),
  ownerID: s.string(),
  availableIPAddressCount: s.integer(),
  defaultForAZ: s.boolean(),
  enableLniAtDeviceIndex: s.integer(),
  mapCustomerOwnedIPOnLaunch: s.boolean(),
  privateDNSNameOptionsOnLaunch: s.object(launchOptions),
  ipv6CIDRBlockAssociationSet: s.set(
    s.object({ associationID: s.string(), ipv6CIDRBlock: s.string(), ipv6CIDRBlockState: blockState }),
  ),
});

export function checkSubnet(spec: SubnetSpec, report: Reporter): SubnetSpec {
  const path = ['spec', 'cidrBlock'];
  if (spec.ipv6Native) {
    if (spec.cidrBlock) report.error(path, 'cannot be set on an ipv6Native subnet');
    if (!spec.ipv6CIDRBlock) report.error(['spec', 'ipv6CIDRBlock'], 'is required on an ipv6Native subnet');
  } else if (!spec.cidrBlock) {
    report.error(path, 'is required unless ipv6Native is true');
  } else if (!/\/(1[6-9]|2[0-8])$/.test(spec.cidrBlock)) {
    report.error(path, 'must be between /16 and /28');
  }
  return spec;
}
