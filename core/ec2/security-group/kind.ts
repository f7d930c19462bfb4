import type { CreateSecurityGroupResult } from '@aws-sdk/client-ec2';
import type { Kind } from '../../kind.ts';
import { described } from '../../plan/effects.ts';
import { ec2Step, retagEc2, tagSpecifications } from '../calls.ts';
import { statusColumn } from '../fields.ts';
import { canonicalGroup } from './canonical.ts';
import { DIRECTIONS, type Direction } from './entries.ts';
import { importedGroup } from './imported.ts';
import { markedRules } from './marked.ts';
import { entriesOn, observeGroup, type RawGroup } from './observe.ts';
import { ALL_PROTOCOLS } from './protocol.ts';
import { groupSpec, groupStatus, type GroupSpec } from './schema.ts';
import { revokeStep } from './steps.ts';
import { compareRules, updateGroup } from './update.ts';

export const securityGroup: Kind<GroupSpec, RawGroup> = {
  name: 'SecurityGroup',
  service: 'ec2',
  plural: 'securitygroups',
  description: 'A stateful firewall for the network interfaces of a VPC.',
  spec: groupSpec,
  status: groupStatus,
  idField: 'id',
  columns: [statusColumn('ID', 'id')],

  canonicalize: canonicalGroup,
  attachments: markedRules,
  fixed: ['name', 'description', 'vpcID'],
  plansAroundUnresolved: true,

  observe: observeGroup,
  statusOf(live, spec, context) {
    const kept = spec ? DIRECTIONS.flatMap((direction) => compareRules(spec, live, direction, context).kept) : [];
    return { keptRules: kept.length > 0 ? kept.map(({ key, description }) => `${key} (${description})`) : undefined };
  },
  fullReadStatus: ['rules'],

  create: ({ name, description, vpcID }, { tags, facts }) => ({
    step: ec2Step(
      'CreateSecurityGroup',
      {
        GroupName: name,
        Description: description,
        VpcId: vpcID,
        TagSpecifications: tagSpecifications('security-group', tags),
      },
      { description: `create security group ${name}` },
    ),
    repeatable: true,
    identify: (output: CreateSecurityGroupResult) => ({ id: output.GroupId }),
    initial: {
      name,
      description,
      vpcID,
      egressRules: [
        {
          ipProtocol: ALL_PROTOCOLS,
          ipRanges: [{ cidrIP: '0.0.0.0/0' }],
          ...(facts.vpcHasIpv6 && { ipv6Ranges: [{ cidrIPv6: '::/0' }] }),
        },
      ],
    },
  }),
  update: updateGroup,
  itemsOf(live) {
    const rules = (direction: Direction): Map<string, string> =>
      new Map(
        entriesOn(live, live.spec, direction).map(({ key, account, description }) => [
          key,
          described(account ? `${key} of account ${account}` : key, description),
        ]),
      );
    return { ingressRules: rules('ingress'), egressRules: rules('egress') };
  },
  retag: retagEc2,

  /** Groups that name each other can only go once those rules have. Every other rule stays in force to the end. */
  remove(live, { beingDeleted }) {
    const untie = DIRECTIONS.flatMap((direction) => {
      const ties = entriesOn(live, live.spec, direction).filter(
        ({ peerType, peer }) => peerType === 'group' && peer !== live.id && beingDeleted.has(peer),
      );
      return ties.length > 0 ? [{ ...revokeStep(live, direction, ties), lane: undefined }] : [];
    });
    const description = `delete security group ${live.id}`;
    return [...untie, ec2Step('DeleteSecurityGroup', { GroupId: live.id }, { description })];
  },
  imported: importedGroup,
  occupies: ({ vpcID, name }) => ({ key: [vpcID, name.toLowerCase()] }),
};
