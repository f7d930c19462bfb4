import type { CreateSubnetResult } from '@aws-sdk/client-ec2';
import type { Kind } from '../../kind.ts';
import { ec2Step, retagEc2, tagSpecifications } from '../calls.ts';
import { statusColumn } from '../fields.ts';
import { observeSubnet, type RawSubnet } from './observe.ts';
import { checkSubnet, subnetSpec, subnetStatus, type SubnetSpec } from './schema.ts';
import { updateSubnet } from './update.ts';

export const subnet: Kind<SubnetSpec, RawSubnet> = {
  name: 'Subnet',
  service: 'ec2',
  plural: 'subnets',
  description: 'A range of addresses in one availability zone of a VPC.',
  spec: subnetSpec,
  status: subnetStatus,
  idField: 'subnetID',
  columns: [statusColumn('ID', 'subnetID'), statusColumn('state', 'state')],

  canonicalize: checkSubnet,
  defaults: ({ ipv6Native = false }) => ({
    ipv6Native,
    mapPublicIPOnLaunch: false,
    assignIPv6AddressOnCreation: ipv6Native,
    enableDNS64: false,
    enableResourceNameDNSARecord: false,
    enableResourceNameDNSAAAARecord: ipv6Native,
    hostnameType: ipv6Native ? 'resource-name' : 'ip-name',
  }),
  resets: { ipv6CIDRBlock: '', customerOwnedIPv4Pool: '' },
  fixed: ['vpcID', 'cidrBlock', 'availabilityZone', 'availabilityZoneID', 'outpostARN', 'ipv6Native'],

  observe: observeSubnet,
  create(spec, { tags }) {
    const { vpcID, cidrBlock, ipv6CIDRBlock, ipv6Native, availabilityZone, availabilityZoneID, outpostARN } = spec;
    const input = {
      VpcId: vpcID,
      CidrBlock: cidrBlock,
      Ipv6CidrBlock: ipv6CIDRBlock,
      Ipv6Native: ipv6Native,
      // AWS takes one or the other. If both are set and disagree, the name is refused as a fixed field.
      AvailabilityZone: availabilityZoneID ? undefined : availabilityZone,
      AvailabilityZoneId: availabilityZoneID,
      OutpostArn: outpostARN,
      TagSpecifications: tagSpecifications('subnet', tags),
    };
    return {
      step: ec2Step('CreateSubnet', input, { description: `create subnet ${cidrBlock ?? ipv6CIDRBlock}` }),
      repeatable: true,
      identify: (output: CreateSubnetResult) => ({ id: output.Subnet?.SubnetId }),
      initial: { vpcID, cidrBlock, ipv6CIDRBlock, ipv6Native, availabilityZone, availabilityZoneID, outpostARN },
    };
  },
  update: updateSubnet,
  retag: retagEc2,
  remove: ({ id }) => [ec2Step('DeleteSubnet', { SubnetId: id }, { description: `delete subnet ${id}` })],
  imported: () => ({ spec: { availabilityZoneID: undefined } }),
  occupies: ({ vpcID, cidrBlock, ipv6CIDRBlock }) => ({ key: [vpcID], cidrs: [cidrBlock, ipv6CIDRBlock] }),
};
