import type { CreateDhcpOptionsResult, DhcpOptions } from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import { fixedFieldChanged } from '../../plan/fixed.ts';
import type { PlanItem, Step } from '../../plan/plan.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { asSet, sameValue } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind } from '../declare.ts';
import { difference, setOrAbsent } from '../difference.ts';
import { ec2Target, idField, statusColumn, VPC } from '../fields.ts';

const KEYS = [
  'domain-name',
  'domain-name-servers',
  'ntp-servers',
  'netbios-name-servers',
  'netbios-node-type',
  'ipv6-address-preferred-lease-time',
];

const optionField = s.object({ key: s.needed(s.oneOf(KEYS)), values: s.needed(s.list(s.string({ minLength: 1 }))) });

const optionsSpec = s.object({
  dhcpConfigurations: s.required(s.set(optionField, { description: 'Fixed.' })),
  vpc: s.set(idField('vpc'), {
    description: 'The VPCs that use it. One that is in use leaves only for other options, or with consent.',
  }),
  vpcRefs: s.set(s.reference(VPC, 'vpc')),
  tags: tagsField,
});

export type DhcpOptionsSpec = s.Infer<typeof optionsSpec>;
type Option = s.Infer<typeof optionField>;

export interface RawDhcpOptions extends DhcpOptions {
  vpcs?: string[];
}

export const dhcpOptions = ec2Kind<DhcpOptionsSpec, RawDhcpOptions>({
  target: ec2Target('DHCPOptions', 'dhcpoptions', 'dhcpOptionsID'),
  description: 'The name servers, time servers and domain that VPCs hand out.',
  spec: optionsSpec,
  status: s.object({ dhcpOptionsID: s.string(), ownerID: s.string() }),
  columns: [statusColumn('ID', 'dhcpOptionsID')],

  canonicalize(spec, report) {
    const path = ['spec', 'dhcpConfigurations'];
    const options = spec.dhcpConfigurations.map(canonicalOption);
    if (options.length === 0) report.error(path, 'needs at least one option');
    for (const [index, { key, values }] of options.entries()) {
      if (values.length === 0) report.error([...path, index, 'values'], 'needs at least one value');
      if (options.slice(0, index).some((other) => other.key === key && !sameValue(other.values, values))) {
        report.error([...path, index, 'key'], `${key} is set twice`, 'put all its values in one list');
      }
    }
    return { ...spec, dhcpConfigurations: options };
  },
  fixed: [],

  see: ({ DhcpOptionsId, DhcpConfigurations = [], vpcs }) => ({
    id: DhcpOptionsId,
    spec: {
      dhcpConfigurations: asSet(
        DhcpConfigurations.map(({ Key = '', Values = [] }) =>
          canonicalOption({ key: Key, values: Values.map(({ Value = '' }) => Value) }),
        ),
      ),
      vpc: setOrAbsent(vpcs),
    },
  }),
  create: ({ dhcpConfigurations }, { tags }) => ({
    step: ec2Step(
      'CreateDhcpOptions',
      {
        DhcpConfigurations: dhcpConfigurations.map(({ key, values }) => ({ Key: key, Values: values })),
        TagSpecifications: tagSpecifications('dhcp-options', tags),
      },
      { description: 'create DHCP options' },
    ),
    repeatable: false,
    identify: (output: CreateDhcpOptionsResult) => ({ id: output.DhcpOptions?.DhcpOptionsId }),
    initial: { dhcpConfigurations },
  }),
  update,
  imported: ({ spec }) => (isRegionDefault(spec) ? { builtIn: "the region's default set" } : {}),
  remove: ({ id, spec }) => [
    ...(spec.vpc ?? []).map(release),
    ec2Step('DeleteDhcpOptions', { DhcpOptionsId: id }, { description: `delete DHCP options ${id}` }),
  ],
});

/** Whether the options are those that AWS gives a new VPC. */
export function isRegionDefault({ dhcpConfigurations }: DhcpOptionsSpec): boolean {
  const values = dhcpConfigurations.flatMap((option) => option.values);
  return values.every((value) => /^(AmazonProvidedDNS|ec2\.internal|[\w-]+\.compute\.internal)$/.test(value));
}

/** AWS also takes several servers in one value, with commas between them. */
function canonicalOption({ key, values }: Option): Option {
  const single = key.endsWith('-servers') ? values.flatMap((value) => value.split(',')) : values;
  return { key, values: single.map((value) => value.trim()).filter(Boolean) };
}

function update(spec: DhcpOptionsSpec, { id, spec: actual }: Live<DhcpOptionsSpec>): PlanItem[] {
  // A set always has an option, so a description with none says nothing about them.
  if (actual.dhcpConfigurations.length > 0 && !sameValue(spec.dhcpConfigurations, actual.dhcpConfigurations)) {
    return [fixedFieldChanged('dhcpConfigurations', spec.dhcpConfigurations, actual.dhcpConfigurations)];
  }
  const { added = [], removed = [] } = difference('vpc', spec.vpc, actual.vpc);
  const take = (VpcId: string): Step =>
    ec2Step(
      'AssociateDhcpOptions',
      { DhcpOptionsId: id, VpcId },
      { description: `use in ${VpcId}`, changes: [{ field: 'vpc', wanted: VpcId }], lane: VpcId },
    );
  return [...added.map(take), ...removed.map(release)];
}

function release(VpcId: string): Step {
  return ec2Step(
    'AssociateDhcpOptions',
    { DhcpOptionsId: 'default', VpcId },
    { description: `leave ${VpcId} with no DHCP options`, changes: [{ field: 'vpc', actual: VpcId }] },
  );
}
