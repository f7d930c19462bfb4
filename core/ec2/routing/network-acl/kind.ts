import type { CreateNetworkAclResult, NetworkAclEntry } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../../cidr.ts';
import { namedItems } from '../../../plan/effects.ts';
import { fromAws } from '../../../schema/from-aws.ts';
import { ec2Step, tagSpecifications } from '../../calls.ts';
import { ec2Kind } from '../../declare.ts';
import { setOrAbsent } from '../../difference.ts';
import { ec2Target, statusColumn } from '../../fields.ts';
import {
  BUILT_IN_RULE,
  canonicalEntry,
  canonicalNetworkAcl,
  entryField,
  inRuleOrder,
  networkAclSpec,
  networkAclStatus,
  type AclEntry,
  type NetworkAclSpec,
} from './schema.ts';
import { describeEntry } from './traffic.ts';
import { release, subnetsOf, updateNetworkAcl, type RawNetworkAcl } from './update.ts';

function entriesFromAws(described: NetworkAclEntry[] = []): AclEntry[] | undefined {
  const entries = described
    .filter(({ RuleNumber = 0 }) => RuleNumber < BUILT_IN_RULE)
    .map(({ CidrBlock: v4, Ipv6CidrBlock: v6, ...rest }) => {
      const blocks = v4 ? { CidrBlock: canonicalCidr(v4) } : { Ipv6CidrBlock: v6 && canonicalCidr(v6) };
      return canonicalEntry(fromAws(entryField, { ...rest, ...blocks }));
    });
  return entries.length > 0 ? inRuleOrder(entries) : undefined;
}

export const networkAcl = ec2Kind<NetworkAclSpec, RawNetworkAcl>({
  target: ec2Target('NetworkACL', 'networkacls', 'id'),
  description: 'A stateless firewall around subnets.',
  spec: networkAclSpec,
  status: networkAclStatus,
  columns: [statusColumn('ID', 'id')],

  canonicalize: canonicalNetworkAcl,
  fixed: ['vpcID'],
  plansAroundUnresolved: true,

  see: (raw) => ({
    id: raw.NetworkAclId,
    spec: {
      entries: entriesFromAws(raw.Entries),
      associations: setOrAbsent(raw.Associations?.map(({ SubnetId }) => ({ subnetID: SubnetId }))),
    },
  }),
  create: ({ vpcID }, { tags, clientToken }) => ({
    step: ec2Step(
      'CreateNetworkAcl',
      { VpcId: vpcID, ClientToken: clientToken, TagSpecifications: tagSpecifications('network-acl', tags) },
      { description: `create network ACL in ${vpcID}` },
    ),
    repeatable: true,
    identify: (output: CreateNetworkAclResult) => ({ id: output.NetworkAcl?.NetworkAclId }),
    initial: { vpcID },
  }),
  update: updateNetworkAcl,
  itemsOf: ({ spec }) => ({
    entries: namedItems(spec.entries?.map(describeEntry)),
    associations: namedItems(subnetsOf(spec)),
  }),
  imported: ({ raw }) => (raw?.IsDefault ? { builtIn: "a VPC's default ACL" } : {}),
  remove: (live) => [
    ...(live.raw?.IsDefault ? [] : subnetsOf(live.spec).map((subnet) => release(live, subnet))),
    ec2Step('DeleteNetworkAcl', { NetworkAclId: live.id }, { description: `delete network ACL ${live.id}` }),
  ],
});
