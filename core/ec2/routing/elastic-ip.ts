import type { Address, AllocateAddressResult } from '@aws-sdk/client-ec2';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { unless } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind } from '../declare.ts';
import { ELASTIC_IP, statusColumn } from '../fields.ts';

const addressSpec = s.object({
  address: s.string({
    description: 'An address to recover, or to take from a pool of your own. Fixed.',
    pattern: { regex: /^(\d{1,3}\.){3}\d{1,3}$/, means: 'an IPv4 address' },
  }),
  publicIPv4Pool: s.string({ description: 'Fixed.' }),
  customerOwnedIPv4Pool: s.string({ description: 'Fixed.' }),
  networkBorderGroup: s.string({ description: 'Fixed.' }),
  tags: tagsField,
});

export type ElasticIpSpec = s.Infer<typeof addressSpec>;

const REGION = /^[a-z-]+-\d+$/;

export const elasticIp = ec2Kind<ElasticIpSpec, Address>({
  target: ELASTIC_IP,
  description: 'A public IPv4 address that stays yours until it is released.',
  spec: addressSpec,
  status: s.object({
    allocationID: s.string(),
    publicIP: s.string(),
    carrierIP: s.string(),
    customerOwnedIP: s.string(),
  }),
  columns: [statusColumn('ALLOCATION-ID', 'allocationID'), statusColumn('PUBLIC-IP', 'publicIP')],
  fixed: ['address', 'publicIPv4Pool', 'customerOwnedIPv4Pool', 'networkBorderGroup'],
  irreplaceable: true,

  see: (raw) => ({ id: raw.AllocationId, spec: { address: raw.PublicIp ?? raw.CarrierIp ?? raw.CustomerOwnedIp } }),
  create: (spec, { tags }) => ({
    step: ec2Step(
      'AllocateAddress',
      {
        Domain: 'vpc',
        Address: spec.address,
        PublicIpv4Pool: spec.publicIPv4Pool,
        CustomerOwnedIpv4Pool: spec.customerOwnedIPv4Pool,
        NetworkBorderGroup: spec.networkBorderGroup,
        TagSpecifications: tagSpecifications('elastic-ip', tags),
      },
      { description: `allocate ${spec.address ?? 'an address'}` },
    ),
    repeatable: false,
    identify: (output: AllocateAddressResult) => ({ id: output.AllocationId }),
    initial: spec,
  }),
  imported: ({ spec }, { region }) => ({
    spec: {
      publicIPv4Pool: unless(spec.publicIPv4Pool, 'amazon'),
      networkBorderGroup: unless(spec.networkBorderGroup, region),
    },
  }),
  remove: ({ id, spec: { networkBorderGroup: group } }) => [
    ec2Step(
      'ReleaseAddress',
      // AWS finds the address of a Local Zone or a Wavelength Zone only when told where to look.
      { AllocationId: id, NetworkBorderGroup: group && !REGION.test(group) ? group : undefined },
      { description: `release address ${id}` },
    ),
  ],
});
