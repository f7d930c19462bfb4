import { expect, test } from 'vitest';
import { describeEdit, type Layout } from './layout.ts';
import { gapFreeOrder } from './orders.ts';

const [A, B] = ['172.16.0.0/16', '192.0.2.0/24'];
const yes = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, 'yes']));

// The model is the simulation's oracle, so it is held against orders that are plain by reasoning alone.
test.each<[string, Layout, Layout, string[] | undefined]>([
  [
    'a CIDR leaves a list after its group has it',
    { 'list-a': yes(A), 'group-a': yes('in 22 list-a') },
    { 'list-a': {}, 'group-a': yes('in 22 list-a', `in 22 ${A}`) },
    [`group-a [in 22 ${A}] none -> yes`, `list-a [${A}] yes -> none`],
  ],
  [
    'an endpoint joins a group that has the rule, before its old group loses it',
    { service: yes('group-a'), 'group-a': yes(`in 22 ${A}`), 'group-b': yes(`in all ${A}`) },
    { 'group-a': {}, 'group-b': yes(`in all ${A}`), service: yes('group-b') },
    ['service [group-b] none -> yes', `group-a [in 22 ${A}] yes -> none`, 'service [group-a] yes -> none'],
  ],
  [
    'a subnet leaves a table before that table sends its traffic elsewhere',
    { gateway: {}, 'table-a': { [A]: 'vpn' }, 'table-b': { [A]: 'vpn' }, 'subnet-a': { table: 'table-a' } },
    { gateway: {}, 'table-a': { [A]: 'gateway' }, 'table-b': { [A]: 'vpn' }, 'subnet-a': { table: 'table-b' } },
    ['subnet-a [table] table-a -> table-b', `table-a [${A}] vpn -> gateway`],
  ],
  [
    'a web ACL drops a rule after its group has it',
    {
      'webacl-a': { rules: 'block DE,use rulegroup-a,allow all' },
      'rulegroup-a': { rules: '' },
      'balancer-a': { webacl: 'webacl-a' },
    },
    {
      'webacl-a': { rules: 'use rulegroup-a,allow all' },
      'rulegroup-a': { rules: 'block DE' },
      'balancer-a': { webacl: 'webacl-a' },
    },
    [
      'rulegroup-a [rules]  -> block DE',
      'webacl-a [rules] block DE,use rulegroup-a,allow all -> use rulegroup-a,allow all',
    ],
  ],
  [
    'no order lets two subnets trade ACLs that trade their entries',
    {
      'acl-a': { 100: `allow 22 ${A}` },
      'acl-b': { 100: `allow 22 ${B}` },
      'subnet-a': { acl: 'acl-a' },
      'subnet-b': { acl: 'acl-b' },
    },
    {
      'acl-a': { 100: `allow 22 ${B}` },
      'acl-b': { 100: `allow 22 ${A}` },
      'subnet-a': { acl: 'acl-b' },
      'subnet-b': { acl: 'acl-a' },
    },
    undefined,
  ],
])('%s', (_name, from, to, order) => {
  expect(gapFreeOrder(from, to)?.map(describeEdit)).toEqual(order);
});
