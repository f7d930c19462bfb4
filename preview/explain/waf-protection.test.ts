import { expect, test } from 'vitest';
import {
  allow,
  and,
  block,
  captcha,
  challenge,
  closedSite,
  contains,
  count,
  countGroup,
  enforce,
  group,
  header,
  inOrder,
  inPatterns,
  is,
  label,
  managed,
  not,
  or,
  overriding,
  PATH,
  rate,
  regex,
  site,
  size,
  sqli,
  startsWith,
} from '../../test/sandbox/firewall.ts';
import { messageOf, previewOf, risksOf } from '../../test/sandbox/previewing.ts';
import { geo, inIpSet, ipSet, regexPatternSet, ruleGroup, webAcl } from '../../test/sandbox/waf.ts';

const admin = block('admin', startsWith('/admin'));
const common = (more = {}) => enforce('common', managed(more));
const set = (...addresses) => ipSet('set', { addresses });
const patterns = (...all) =>
  regexPatternSet('bad', { regularExpressionList: all.map((regexString) => ({ regexString })) });
const open = ruleGroup('open', inOrder(allow('all', startsWith('/'))));
const shared = (...rules) => ruleGroup('shared', inOrder(...rules));
const ALB = 'arn:aws:elasticloadbalancing:eu-north-1:111122223333:loadbalancer/app/shop/1';
const guarding = (name, arns, ...rules) => webAcl(name, { ...inOrder(...rules), resourceARNs: arns });
const ingress = (acl) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: {
    name: 'shop',
    annotations: {
      'alb.ingress.kubernetes.io/wafv2-acl-arn':
        acl === 'none' ? acl : `arn:aws:wafv2:eu-north-1:111122223333:regional/webacl/${acl}/1`,
    },
  },
});
const FED = { 'services.k8s.aws/ignore-field-drift': 'spec.addresses' };
const fed = ipSet('set', { addresses: [] }, FED);
const bots = (more = {}) => countGroup('bots', managed({ name: 'AWSManagedRulesBotControlRuleSet', ...more }));
const noToken = block('no-token', label('awswaf:managed:token:absent'));
const perTenant = block(
  'rate',
  rate(100, { aggregateKeyType: 'CUSTOM_KEYS', customKeys: [{ labelNamespace: { namespace: 'tenant:' } }] }),
);
const seeing = (defaultSizeInspectionLimit) =>
  webAcl('site', {
    ...inOrder(common()),
    associationConfig: { requestBody: { API_GATEWAY: { defaultSizeInspectionLimit } } },
  });
const screening = (albLowReputationMode) => webAcl('site', { onSourceDDoSProtectionConfig: { albLowReputationMode } });
const blocking = (statement) => site(block('rule', statement));
const inHeaders = (matchPattern) =>
  blocking(contains('x', { headers: { matchPattern, matchScope: 'VALUE', oversizeHandling: 'MATCH' } }));
const inJson = (matchPattern) =>
  blocking(contains('x', { jsonBody: { matchPattern, matchScope: 'VALUE', oversizeHandling: 'CONTINUE' } }));
const reportOn = (before, after) => previewOf([before].flat(), [after].flat());

const office = site(allow('office', inIpSet('set')), admin);
const banned = site(block('banned', inIpSet('set')));
const probes = site(block('probes', inPatterns('bad')));

test.each([
  [
    'an allow set grows',
    [office, set('192.0.2.0/24')],
    [office, set('192.0.2.0/24', '0.0.0.0/1')],
    'rule "office" may allow more requests after the edit to IPSet default/set (for example GET /admin from 9.255.255.255)',
  ],
  [
    'a blocking set is emptied',
    [banned, set('192.0.2.0/24')],
    [banned, set()],
    'rule "banned" may match fewer requests after the edit to IPSet default/set (for example GET / from 192.0.2.1)',
  ],
  [
    'a regex set is emptied',
    [probes, patterns('^/(wp|php)-\\d+')],
    [probes, patterns()],
    'RegexPatternSet default/bad (for example GET /wp-1)',
  ],
  [
    'an allow moves ahead',
    site(admin, allow('home', geo('SE'))),
    site(allow('home', geo('SE')), admin),
    'rule "home" now allows requests before "admin" can stop them (for example GET /admin in SE)',
  ],
  [
    'an allow widens',
    site(allow('health', startsWith('/health')), admin),
    site(allow('health', startsWith('/')), admin),
    'rule "health" may allow more requests (for example GET /admin)',
  ],
  [
    'an allow-all group comes first',
    [site(admin), open],
    [site(enforce('first', group('open')), admin), open],
    'rule "first/all" is new, and allows (for example GET /admin)',
  ],
  [
    'a rate limit rises',
    site(block('rate', rate(100))),
    site(block('rate', rate(2e9))),
    'rule "rate" raises its limit from 100 to 2000000000.',
  ],
  [
    'a rate window shrinks',
    site(block('rate', rate(100))),
    site(block('rate', rate(100, { evaluationWindowSec: 60 }))),
    'rule "rate" may match fewer',
  ],
  [
    'a group is scoped down',
    site(common()),
    site(common({ scopeDownStatement: is('/nothing') })),
    'rule "common" changes its scope-down.',
  ],
  [
    'an override allows',
    site(common(overriding({ X: 'count' }))),
    site(common(overriding({ X: 'allow' }))),
    'rule "common" takes X from count to allow',
  ],
  [
    'a rule of a group is exempted',
    site(common()),
    site(common({ excludedRules: [{ name: 'X' }] })),
    'stops enforcing X',
  ],
  ['a group only counts', site(common()), site(countGroup('common', managed())), 'goes from enforcing to count'],
  [
    'a group changes its version',
    site(common()),
    site(common({ version: 'Version_1.0' })),
    'changes its group, version or settings',
  ],
  [
    "another vendor's group comes first",
    site(admin),
    site(common({ vendorName: 'Acme' }), admin),
    'is new, and its group may allow',
  ],
  ['a blocking rule goes', site(admin), site(), 'rule "admin" is removed (for example GET /admin)'],
  [
    'a block becomes a CAPTCHA',
    site(admin),
    site(captcha('admin', admin.statement)),
    'from block to captcha (for example GET /admin with a valid token)',
  ],
  [
    'a transformation goes',
    site(block('a', contains('bot', header('user-agent'), 'LOWERCASE'))),
    site(block('a', contains('bot', header('user-agent')))),
    'with header user-agent "BOT"',
  ],
  [
    'a label is no longer added',
    site(count('tag', is('/x'), 'bad'), block('drop', label('bad'))),
    site(count('tag', is('/x')), block('drop', label('bad'))),
    'rule "drop" may match fewer requests (for example GET /x)',
  ],
  ['a closed site gains an allow', closedSite(), closedSite(allow('in', geo('SE'))), 'rule "in" is new, and allows'],
  [
    'a group that an ACL uses loses a rule',
    [site(enforce('g', group('shared'))), shared(admin)],
    [site(enforce('g', group('shared'))), shared()],
    'WebACL default/site may let more through: rule "g" is removed',
  ],
  [
    'a group that none here uses gains an allow',
    shared(),
    shared(allow('in', geo('SE'))),
    'RuleGroup default/shared may let more through',
  ],
  [
    'an ALB moves to an empty ACL',
    [guarding('a', [ALB], admin), guarding('b', [])],
    [guarding('a', [], admin), guarding('b', [ALB])],
    `leaves ${ALB} to WebACL default/b, and may let more through: what rule "admin" stops (for example GET /admin)`,
  ],
  ["an ALB's ACL is deleted", guarding('a', [ALB], admin), [], 'to no web ACL'],
  [
    'an Ingress names an empty ACL',
    [site(admin), webAcl('b'), ingress('site')],
    [site(admin), webAcl('b'), ingress('b')],
    'Ingress default/shop moves its load balancer from the web ACL site to b',
  ],
  ['the rule of a set that a program feeds goes', [banned, fed], [site(), fed], 'rule "banned" is removed'],
  ['an allow set is left to a program', [office, set()], [office, fed], 'rule "office" may allow more'],
  ['the group that labels tokens goes', site(bots(), noToken), site(noToken), 'rule "no-token" may match fewer'],
  [
    'or is scoped down',
    site(bots(), noToken),
    site(bots({ scopeDownStatement: is('/a') }), noToken),
    'rule "no-token" may match fewer',
  ],
  ["a lone group stops reading another's label", shared(noToken), shared(), 'rule "no-token" is removed'],
  [
    'fewer requests get the label that a rate is counted by',
    site(count('tag', startsWith('/a'), 'tenant:a'), perTenant),
    site(count('tag', startsWith('/ab'), 'tenant:a'), perTenant),
    'rule "rate" may match fewer',
  ],
  ['a managed group sees less', seeing('KB_64'), seeing('KB_16'), 'less of a body on API_GATEWAY is seen by "common"'],
  ['screening is no longer always on', screening('ALWAYS_ON'), site(), 'limited only during an attack'],
  ['a header is left out', inHeaders({ all: {} }), inHeaders({ excludedHeaders: ['a'] }), 'may match fewer'],
  ['a JSON path is left out', inJson({ all: {} }), inJson({ includedPaths: ['/a'] }), 'may match fewer'],
  ['a pattern minds case', blocking(regex('(?i)^/wp')), blocking(regex('^/wp')), 'may match fewer'],
  ['ignoring case widens a negated class', blocking(regex('^/[^a]')), blocking(regex('(?i)^/[^a]')), 'may match fewer'],
  [
    'decoding can eat the start of a text, as in %2admin',
    blocking(contains('admin')),
    blocking(contains('admin', PATH, 'URL_DECODE')),
    'may match fewer',
  ],
  ['an Ingress names none', ingress('theirs'), ingress('none'), 'one of the two is not in these manifests'],
])('it warns when %s', async (_, before, after, message) => {
  expect(messageOf(await reportOn(before, after), 'waf-weakened')).toContain(message);
});

test.each([
  ['a block is added', site(admin), site(block('new', sqli()), common(), admin)],
  ['a count becomes a block', site(count('admin', admin.statement)), site(admin)],
  ['a challenge becomes a block', site(challenge('admin', admin.statement)), site(admin)],
  ['a challenge becomes a CAPTCHA', site(challenge('admin', admin.statement)), site(captcha('admin', admin.statement))],
  ['blocks swap places', site(admin, common()), site(common(), admin)],
  ['an allow moves behind a block', office, site(admin, allow('office', inIpSet('set')))],
  ['an allow comes after every block', site(admin), site(admin, allow('in', geo('SE')))],
  ['an allow cannot meet the block', site(admin), site(allow('health', is('/health')), admin)],
  ['an allow set shrinks', [office, set('192.0.2.0/24')], [office, set('192.0.2.0/25')]],
  [
    'a blocking set is merged and grows',
    [banned, set('192.0.2.0/25', '192.0.2.128/25')],
    [banned, set('192.0.2.0/23')],
  ],
  ['a regex set grows', [probes, patterns('a')], [probes, patterns('a', 'b')]],
  ['a pattern gains a choice', blocking(regex('^/(wp|php)/')), blocking(regex('^/(cgi|wp|php)/'))],
  ['a block widens', blocking(startsWith('/admin/users')), blocking(startsWith('/admin'))],
  [
    'a block ignores case and encoding',
    blocking(startsWith('/admin')),
    blocking(startsWith('/admin', PATH, 'URL_DECODE', 'LOWERCASE')),
  ],
  [
    'a block that ignored case also decodes',
    blocking(contains('/wp-', PATH, 'LOWERCASE')),
    blocking(contains('/wp-', PATH, 'URL_DECODE', 'LOWERCASE')),
  ],
  ['a pattern ignores case', blocking(regex('^/(wp|php)/')), blocking(regex('(?i)^/(wp|php)/'))],
  ['more headers are inspected', inHeaders({ includedHeaders: ['a'] }), inHeaders({ includedHeaders: ['a', 'b'] })],
  ['no header is left out', inHeaders({ excludedHeaders: ['a'] }), inHeaders({ all: {} })],
  ['all of a JSON body is inspected', inJson({ includedPaths: ['/a'] }), inJson({ all: {} })],
  ['a managed group sees more', seeing('KB_16'), seeing('KB_64')],
  ['screening is always on', site(), screening('ALWAYS_ON')],
  ['a set that a program feeds is blocked', [site(), fed], [banned, fed]],
  ['a rule reads the token labels of a group', site(bots()), site(bots(), noToken)],
  ["a lone group reads another's label", shared(), shared(noToken)],
  ['a block loses an exception', blocking(and(is('/a'), not(geo('SE')))), blocking(or(is('/a'), is('/b')))],
  ['more countries are blocked', blocking(geo('SE')), blocking(geo('SE', 'NO'))],
  ['a size limit falls', blocking(size('GT', 100)), blocking(size('GE', 50))],
  ['detection gets more sensitive', blocking(sqli()), blocking(sqli(undefined, 'HIGH'))],
  [
    'a rate limit falls and loses its scope',
    blocking(rate(200, { scopeDownStatement: geo('SE') })),
    blocking(rate(100)),
  ],
  ['a group is enforced', site(countGroup('common', managed())), site(common())],
  [
    'an exemption or a scope-down goes',
    site(common({ ...overriding({ X: 'count' }), scopeDownStatement: geo('SE') })),
    site(common()),
  ],
  ['a rule moves into a group', [site(admin), shared(admin)], [site(enforce('g', group('shared'))), shared(admin)]],
  [
    'an ALB moves to a stricter ACL',
    [guarding('a', [ALB], admin), guarding('b', [], admin, common())],
    [guarding('a', [], admin), guarding('b', [ALB], admin, common())],
  ],
])('it is quiet when %s', async (_, before, after) => {
  expect(risksOf(await reportOn(before, after)).filter((risk) => /waf-|invalid|failed/.test(risk))).toEqual([]);
});

const tagged = shared(
  block('first', startsWith('/a')),
  count('second', startsWith('/ab'), 'x'),
  count('third', is('/c'), 'y'),
);
const reading = (name) => block('reader', label(`awswaf:111122223333:rulegroup:shared:${name}`));

test.each([
  [
    'warning',
    [block('reader', label('x')), count('tag', is('/x'), 'x')],
    '"reader", which can never match: it reads the label "x", which is added later, by "tag"',
  ],
  ['warning', [common(), noToken], 'which no earlier rule adds'],
  ['warning', [block('reader', label('x'))], 'which no earlier rule adds'],
  [
    'warning',
    [block('tag', is('/x'), 'x'), block('reader', label('x'))],
    'which "tag" adds to no request that goes on',
  ],
  [
    'warning',
    [enforce('g', group('shared')), block('reader', label('y'))],
    'adds under the prefix awswaf:ACCOUNT:rulegroup:shared:',
  ],
  [
    'warning',
    [allow('all', startsWith('/a')), admin],
    '"admin", which can never act: the requests that it matches end earlier, at "all"',
  ],
  ['warning', [block('caps', is('/Admin', PATH, 'LOWERCASE'))], '"caps", which can never match any request'],
  ['warning', [block('both', and(geo('SE'), geo('NO')))], '"both", which can never match any request'],
  [
    'warning',
    [countGroup('g', group('shared')), reading('x')],
    '"g/second", which can never run: its group is overridden to count',
  ],
  ['note', [countGroup('g', group('shared'))], '"g/first", which can never block: its group is overridden to count'],
  ['note', [countGroup('g', group('shared')), reading('y')], '"reader", which may miss the label'],
])('a rule that does nothing is a %s: %#', async (severity, rules, message) => {
  const { findings } = await reportOn(tagged, [site(...rules), tagged]);
  expect(findings).toContainEqual(
    expect.objectContaining({ code: 'waf-rule-idle', severity, message: expect.stringContaining(message) }),
  );
});

test('a rule that already did nothing is not named again', async () => {
  const idle = block('reader', label('x'));
  expect((await reportOn(site(idle), site(idle, admin))).findings).toEqual([]);
});

test('an edit to a set that no rule here uses is a note', async () => {
  const [before, after] = [set('192.0.2.0/24'), set('192.0.2.0/23')];
  expect((await reportOn(before, after)).findings).toMatchObject([{ code: 'waf-weakened', severity: 'note' }]);
  expect((await reportOn([banned, before], [banned, after])).findings).toEqual([]);
});
