import type { KubeObject } from './kube.ts';
import { cidrs, ec2Object, groups, prefixList, ref, securityGroup, subnet, tcp } from './manifests.ts';
import { aclEntry, dhcpOptions, networkAcl, route, routeTable, s3Endpoint } from './routing.ts';
import { geo, inIpSet, ipSet, regexPatternSet, rule, ruleGroup, webAcl } from './waf.ts';

/** One commit in which traffic passes from one object to another. Each also needs `vpc()` and `internetGateway()`. */
export interface Takeover {
  before: KubeObject[];
  after: KubeObject[];
  /** The calls as `object operation`, in rounds. Each round must end before the next begins. */
  rounds: string[][];
}

const OFFICE = '203.0.113.0/24';
const PARTNER = '198.51.100.0/24';
export const BALANCER = 'arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/shop/1';

const list = (name: string, ...blocks: string[]) => prefixList(name, { entries: blocks.map((cidr) => ({ cidr })) });
const listed = (name: string) => ({ prefixListIDs: [{ prefixListRef: ref(name) }] });
const group = (name: string, ...ingressRules: KubeObject[]) => securityGroup(name, { ingressRules });
const out = (destination = '0.0.0.0/0') => route(destination, { gatewayRef: ref('main') });
const routed = (name: string, octet: number, table: string) =>
  subnet(name, { cidrBlock: `10.0.${octet}.0/24`, routeTableRefs: [ref(table)] });
const allowing = (name: string, priority: number, statement: KubeObject) =>
  rule(name, priority, statement, { action: { allow: {} } });
const closed = (name: string, ...rules: KubeObject[]) => webAcl(name, { defaultAction: { block: {} }, rules });
const addresses = (name: string, ...blocks: string[]) => ipSet(name, { addresses: blocks });
const usingGroup = (name: string) => rule(name, 50, { ruleGroupReferenceStatement: { ruleGroupRef: ref(name) } });
const member = (...names: string[]) =>
  ec2Object('Instance', 'member', { imageID: 'ami-12c6146b', securityGroupRefs: names.map((name) => ref(name)) });
const patterns = (name: string, ...texts: string[]) =>
  regexPatternSet(name, { regularExpressionList: texts.map((regexString) => ({ regexString })) });
const matching = (name: string) => ({
  regexPatternSetReferenceStatement: {
    regexPatternSetRef: ref(name),
    fieldToMatch: { uriPath: {} },
    textTransformations: [{ priority: 0, type: 'NONE' }],
  },
});

const [AUTHORIZE, REVOKE] = ['AuthorizeSecurityGroupIngress', 'RevokeSecurityGroupIngress'];

/** Names that begin with `a` give traffic up, so that Argo CD, which goes by name, applies them first. */
export const TAKEOVERS: Record<string, Takeover> = {
  'a CIDR moves from a prefix list into the group that uses the list': {
    before: [list('a-offices', OFFICE, PARTNER), group('z-web', tcp(443, listed('a-offices')))],
    after: [list('a-offices', PARTNER), group('z-web', tcp(443, { ...listed('a-offices'), ...cidrs(OFFICE) }))],
    rounds: [[`z-web ${AUTHORIZE}`], ['a-offices ModifyManagedPrefixList']],
  },
  'a CIDR moves from a group into the prefix list that it uses': {
    before: [list('z-peers', PARTNER), group('a-mail', tcp(25, { ...listed('z-peers'), ...cidrs(OFFICE) }))],
    after: [list('z-peers', OFFICE, PARTNER), group('a-mail', tcp(25, listed('z-peers')))],
    rounds: [['z-peers ModifyManagedPrefixList'], [`a-mail ${REVOKE}`]],
  },
  'a rule moves to another group, beside one that nothing takes over': {
    before: [group('a-admin', tcp(22, cidrs(OFFICE)), tcp(23, cidrs(OFFICE))), group('z-bastion')],
    after: [group('a-admin'), group('z-bastion', tcp(22, cidrs('203.0.0.0/16')))],
    rounds: [[`a-admin ${REVOKE}`, `z-bastion ${AUTHORIZE}`], [`a-admin ${REVOKE}`]],
  },
  'two groups swap rules': {
    before: [group('a-left', tcp(81, cidrs(OFFICE))), group('z-right', tcp(82, cidrs(OFFICE)))],
    after: [group('a-left', tcp(82, cidrs(OFFICE))), group('z-right', tcp(81, cidrs(OFFICE)))],
    rounds: [
      [`a-left ${AUTHORIZE}`, `z-right ${AUTHORIZE}`],
      [`a-left ${REVOKE}`, `z-right ${REVOKE}`],
    ],
  },
  "a rule that names a group gives way to the VPC's range in another": {
    before: [group('a-db', tcp(5432, groups('z-data'))), group('z-data')],
    after: [group('a-db'), group('z-data', tcp(5432, cidrs('10.0.0.0/16')))],
    rounds: [[`z-data ${AUTHORIZE}`], [`a-db ${REVOKE}`]],
  },
  'an instance changes groups, and its old group is emptied': {
    before: [group('a-old', tcp(8080, cidrs(OFFICE))), group('z-new'), member('a-old')],
    after: [group('a-old'), group('z-new', tcp(8080, cidrs(OFFICE))), member('z-new')],
    rounds: [[`z-new ${AUTHORIZE}`], ['member ModifyInstanceAttribute'], [`a-old ${REVOKE}`]],
  },
  'a subnet moves to a new table, and the old one loses its default route': {
    before: [routeTable('a-table', out()), routed('z-mover', 1, 'a-table')],
    after: [routeTable('a-table'), routeTable('z-table', out()), routed('z-mover', 1, 'z-table')],
    rounds: [
      ['z-table CreateRouteTable', 'z-table CreateRoute'],
      ['z-mover ReplaceRouteTableAssociation'],
      ['a-table DeleteRoute'],
    ],
  },
  'a subnet and its S3 endpoint move to another table together': {
    before: [routeTable('first'), routeTable('second'), routed('z-reader', 2, 'first'), s3Endpoint('a-s3', 'first')],
    after: [routeTable('first'), routeTable('second'), routed('z-reader', 2, 'second'), s3Endpoint('a-s3', 'second')],
    rounds: [['a-s3 ModifyVpcEndpoint'], ['z-reader ReplaceRouteTableAssociation'], ['a-s3 ModifyVpcEndpoint']],
  },
  "a route's destination moves into a prefix list": {
    before: [
      list('z-sites', PARTNER),
      routeTable('a-sites', out(OFFICE), { destinationPrefixListRef: ref('z-sites'), gatewayRef: ref('main') }),
    ],
    after: [
      list('z-sites', OFFICE, PARTNER),
      routeTable('a-sites', { destinationPrefixListRef: ref('z-sites'), gatewayRef: ref('main') }),
    ],
    rounds: [['z-sites ModifyManagedPrefixList'], ['a-sites DeleteRoute']],
  },
  'a subnet moves to another ACL, and takes its entry along': {
    before: [
      subnet('guarded', { cidrBlock: '10.0.3.0/24' }),
      networkAcl('a-acl', ['guarded'], aclEntry(100, 'allow', 443)),
      networkAcl('z-acl', []),
    ],
    after: [
      subnet('guarded', { cidrBlock: '10.0.3.0/24' }),
      networkAcl('a-acl', []),
      networkAcl('z-acl', ['guarded'], aclEntry(100, 'allow', 443)),
    ],
    rounds: [['z-acl CreateNetworkAclEntry', 'z-acl ReplaceNetworkAclAssociation'], ['a-acl DeleteNetworkAclEntry']],
  },
  'a VPC moves to new DHCP options, and the old ones are pruned': {
    before: [dhcpOptions('a-dns', 'main')],
    after: [dhcpOptions('z-dns', 'main')],
    rounds: [['z-dns CreateDhcpOptions', 'z-dns AssociateDhcpOptions'], ['a-dns DeleteDhcpOptions']],
  },
  'an address moves between two allowed IP sets': {
    before: [
      addresses('a-staff', OFFICE),
      addresses('z-guests', PARTNER),
      closed('portal', allowing('staff', 1, inIpSet('a-staff')), allowing('guests', 2, inIpSet('z-guests'))),
    ],
    after: [
      addresses('a-staff'),
      addresses('z-guests', OFFICE, PARTNER),
      closed('portal', allowing('staff', 1, inIpSet('a-staff')), allowing('guests', 2, inIpSet('z-guests'))),
    ],
    rounds: [['z-guests UpdateIPSet'], ['a-staff UpdateIPSet']],
  },
  'a range is blocked, and a part of it excepted': {
    before: [
      addresses('a-banned'),
      addresses('z-excepted'),
      webAcl('forum', { rules: [allowing('ok', 1, inIpSet('z-excepted')), rule('ban', 2, inIpSet('a-banned'))] }),
    ],
    after: [
      addresses('a-banned', '203.0.0.0/16'),
      addresses('z-excepted', OFFICE),
      webAcl('forum', { rules: [allowing('ok', 1, inIpSet('z-excepted')), rule('ban', 2, inIpSet('a-banned'))] }),
    ],
    rounds: [['z-excepted UpdateIPSet'], ['a-banned UpdateIPSet']],
  },
  'a blocked pattern moves between two sets': {
    before: [
      patterns('a-paths', '^/admin', '^/old'),
      patterns('z-paths', '^/new'),
      webAcl('blog', { rules: [rule('a', 1, matching('a-paths')), rule('z', 2, matching('z-paths'))] }),
    ],
    after: [
      patterns('a-paths', '^/old'),
      patterns('z-paths', '^/admin', '^/new'),
      webAcl('blog', { rules: [rule('a', 1, matching('a-paths')), rule('z', 2, matching('z-paths'))] }),
    ],
    rounds: [['z-paths UpdateRegexPatternSet'], ['a-paths UpdateRegexPatternSet']],
  },
  'a rule moves from a web ACL into its rule group': {
    before: [ruleGroup('z-rules'), closed('a-wiki', allowing('nordics', 1, geo('NO')), usingGroup('z-rules'))],
    after: [
      ruleGroup('z-rules', { rules: [allowing('nordics', 1, geo('NO'))] }),
      closed('a-wiki', usingGroup('z-rules')),
    ],
    rounds: [['z-rules UpdateRuleGroup'], ['a-wiki UpdateWebACL']],
  },
  'a load balancer moves to another web ACL, and the old one closes': {
    before: [webAcl('a-shop', { resourceARNs: [BALANCER] }), webAcl('z-shop')],
    after: [closed('a-shop'), webAcl('z-shop', { resourceARNs: [BALANCER] })],
    rounds: [['z-shop AssociateWebACL'], ['a-shop UpdateWebACL']],
  },
};
