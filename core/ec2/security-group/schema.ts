import { cidrField } from '../../cidr.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { idField, inVpc, PREFIX_LIST, SECURITY_GROUP, VPC } from '../fields.ts';
import { protocolField } from './protocol.ts';

const ALLOWED = 'letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*';
const pattern = { regex: /^[\w .\-:/()#,@[\]+=&;{}!$*]*$/, means: `made of ${ALLOWED}` };
const description = s.string({ maxLength: 255, pattern });
const port = s.integer({ min: -1, max: 65_535 });

const groupPair = s.object(
  {
    groupID: idField('sg'),
    groupRef: s.reference(SECURITY_GROUP, 'groupID', { needs: 'id' }),
    groupName: s.string({ description: "Looked up in the pair's VPC, by default the group's own." }),
    userID: s.string({ description: 'The account of a group that is in another one.' }),
    vpcID: s.string(),
    vpcRef: s.reference(VPC, 'vpcID', { needs: 'id' }),
    vpcPeeringConnectionID: s.string({ description: 'AWS derives it.' }),
    peeringStatus: s.string({ description: 'AWS derives it.' }),
    description,
  },
  { description: 'With no id, reference or name, it means the group itself.' },
);

const rule = s.object({
  ipProtocol: s.needed(protocolField),
  fromPort: { ...port, description: 'The first port, or the ICMP type.' },
  toPort: { ...port, description: 'The last port, or the ICMP code.' },
  ipRanges: s.list(s.object({ cidrIP: s.needed(cidrField('IPv4')), description })),
  ipv6Ranges: s.list(s.object({ cidrIPv6: s.needed(cidrField('IPv6')), description })),
  prefixListIDs: s.list(
    s.object({
      prefixListID: idField('pl'),
      prefixListRef: s.reference(PREFIX_LIST, 'prefixListID', { oneRequired: true, addition: true }),
      description,
    }),
  ),
  userIDGroupPairs: s.list(groupPair),
});

export const groupSpec = s.object({
  name: s.required(s.string({ minLength: 1, maxLength: 255, pattern, description: 'Unique in the VPC. Fixed.' })),
  description: s.required({ ...description, minLength: 1, description: 'Fixed.' }),
  ...inVpc,
  ingressRules: s.list(rule),
  egressRules: s.list(rule, { description: 'Absent or empty means that no egress is allowed.' }),
  tags: tagsField,
});

export type GroupSpec = s.Infer<typeof groupSpec>;
export type Rule = s.Infer<typeof rule>;
export type GroupPair = s.Infer<typeof groupPair>;

const ruleStatuses = s.set(
  s.object({
    securityGroupRuleID: s.string(),
    isEgress: s.boolean(),
    ipProtocol: s.string(),
    fromPort: s.integer(),
    toPort: s.integer(),
    cidrIPv4: s.string(),
    cidrIPv6: s.string(),
    prefixListID: s.string(),
    description: s.string(),
    tags: tagsField,
  }),
);

export const groupStatus = s.object({
  id: s.string(),
  rules: ruleStatuses,
  keptRules: s.list(s.string(), {
    description: "Undeclared rules that stay, as they bear another controller's marker.",
  }),
});
