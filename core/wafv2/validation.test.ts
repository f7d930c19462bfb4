import { expect, test } from 'vitest';
import { ref } from '../../test/sandbox/manifests.ts';
import { byteMatch, geo, inIpSet, ipSet, rule, ruleGroup, webAcl } from '../../test/sandbox/waf.ts';
import { findKind } from '../kinds.ts';
import { describeProblem } from '../problems.ts';
import { referencesOf, resolveReferences } from '../references.ts';
import { readSpec } from '../spec.ts';
import { formatPath } from '../values.ts';
import { rulesToAws } from './rules.ts';

const kindOf = (object) => findKind(object.apiVersion, object.kind)!;
const read = (object, options = {}) => readSpec<any>(kindOf(object), object.spec, options);
const problemsOf = (object) =>
  read(object).problems.map((problem) => `${problem.severity} ${describeProblem(problem)}`);
const acl = (statement, more = {}) => webAcl('acl', { rules: [rule('r', 1, statement, more)] });
const not = (statement) => ({ notStatement: { statement } });
const logs = 'arn:aws:s3:::aws-waf-logs-all';
const rate = (more) => ({ rateBasedStatement: { limit: 100, aggregateKeyType: 'IP', ...more } });

const bomb = ['Statements:', '- &a0 {GeoMatchStatement: {CountryCodes: [SE]}}']
  .concat(Array.from({ length: 12 }, (_, n) => `- &a${n + 1} {OrStatement: {Statements: [${`*a${n},`.repeat(9)}]}}`))
  .join('\n');

test.each([
  [
    'an unknown key inside a string',
    acl({ notStatement: 'Statement: {NotStatement: {Statement: {GeoMatchStatement: {CountryCode: [SE]}}}}' }),
    'statement.notStatement.statement.notStatement.statement.geoMatchStatement.CountryCode: is not a known field; did you mean countryCodes?',
  ],
  [
    'a key in an empty marker',
    acl(byteMatch({ searchText: 'a' }, { uriPath: { a: 'b' } })),
    'uriPath.a: is not a known',
  ],
  ['a marker left null', acl(not(byteMatch({ searchText: 'a' }, { uriPath: null }))), 'fieldToMatch: is empty'],
  ['a key given in two cases', acl({ notStatement: { statement: geo('SE'), Statement: geo('DK') } }), 'is set twice'],
  ['a string that is not YAML', acl({ andStatement: 'Statements: [\n' }), 'andStatement: is not valid YAML or JSON'],
  ['an empty string', acl({ andStatement: '' }), 'andStatement.statements: is required'],
  ['a list for a mapping', acl({ andStatement: '- a\n- b' }), 'andStatement: must be a mapping'],
  ['no operands', acl({ orStatement: 'Statements: []' }), 'statements: needs at least one item'],
  ['aliases that multiply', acl({ andStatement: bomb }), 'has more than the limit of 50000 values'],
  ['an alias that contains itself', acl({ notStatement: '&a {Statement: {NotStatement: *a}}' }), 'limit of 150 levels'],
  [
    'an alias in its own text field',
    acl({ notStatement: '&a {Statement: {LabelMatchStatement: {Scope: LABEL, Key: *a}}}' }),
    'key: must be text',
  ],
  [
    'an octal number',
    acl({ notStatement: 'Statement: {AsnMatchStatement: {AsnList: [010]}}' }),
    'remove the leading zero',
  ],
  [
    'two statements in one',
    acl({ ...geo('SE'), ...inIpSet('a') }),
    'has geoMatchStatement and ipSetReferenceStatement',
  ],
  ['a nested rate statement', acl(not(rate({}))), 'rateBasedStatement: cannot be nested'],
  ['a rate statement as a scope-down', acl(rate({ scopeDownStatement: rate({}) })), 'cannot be nested'],
  ['an unknown window', acl(rate({ evaluationWindowSec: 30 })), 'use one of 60, 120, 300, 600'],
  [
    'an ARN and a reference',
    acl(not({ ipSetReferenceStatement: { arn: 'arn:aws:wafv2:r:1:regional/ipset/a/b', ipSetRef: ref('a') } })),
    'cannot be set together with arn',
  ],
  [
    'the ARN of another kind',
    acl({ ipSetReferenceStatement: { arn: 'arn:aws:wafv2:r:1:regional/webacl/a/b' } }),
    'the ARN of a WAF IPSet',
  ],
  [
    'text for base64',
    acl(byteMatch({ searchString: 'TRACE' })),
    'write searchText: "TRACE" or searchString: "VFJBQ0U="',
  ],
  ['both kinds of search', acl(byteMatch({ searchString: 'YQ==', searchText: 'a' })), 'cannot be set together'],
  ['a search of over 200 bytes', acl(byteMatch({ searchText: 'é'.repeat(101) })), 'is 202 bytes long'],
  [
    'an action on a group',
    acl({ managedRuleGroupStatement: { vendorName: 'AWS', name: 'A' } }, { action: { block: {} } }),
    'action: cannot be set',
  ],
  ['no action', acl(geo('SE'), { action: undefined }), 'action: is required'],
  [
    'a repeated priority',
    webAcl('a', { rules: [rule('a', 1, geo('SE')), rule('b', 1, geo('SE'))] }),
    'rules[1].priority: 1 is also the priority of item 0',
  ],
  ['a repeated name', webAcl('a', { rules: [rule('a', 1, geo('SE')), rule('a', 2, geo('SE'))] }), 'rules[1].name'],
  [
    'an undefined response body',
    acl(geo('SE'), { action: { block: { customResponse: { responseCode: 403, customResponseBodyKey: 'no' } } } }),
    'is not a key of spec.customResponseBodies',
  ],
  [
    'a group in a group',
    ruleGroup('g', { rules: [rule('r', 1, { ruleGroupReferenceStatement: { ruleGroupRef: ref('a') } })] }),
    'cannot be used in a rule group',
  ],
  [
    'a log destination of another name',
    webAcl('a', { loggingConfiguration: { logDestinationConfigs: ['arn:aws:s3:::logs'] } }),
    'starts with aws-waf-logs-',
  ],
  [
    'a redacted body',
    webAcl('a', { loggingConfiguration: { logDestinationConfigs: [logs], redactedFields: [{ body: {} }] } }),
    'cannot be redacted',
  ],
  [
    'resources for CloudFront',
    webAcl('a', { scope: 'CLOUDFRONT', resourceARNs: ['arn:aws:appsync:r:1:apis/a'] }),
    'needs the REGIONAL scope',
  ],
  [
    'host bits',
    ipSet('a', { addresses: ['192.0.2.0/24', '198.51.100.77/24'] }),
    'addresses[1]: "198.51.100.77/24" has host bits set, which WAF refuses; write 198.51.100.0/24 for the network, or 198.51.100.77/32 for the one address',
  ],
  ['every address', ipSet('a', { addresses: ['0.0.0.0/0'] }), 'write 0.0.0.0/1 and 128.0.0.0/1'],
  ['the other family', ipSet('a', { addresses: ['2001:db8::/32'] }), 'is not IPV4'],
  ['10,001 addresses', ipSet('a', { addresses: Array(10_001).fill('192.0.2.0/24') }), 'the limit is 10000'],
])('%s is one error that says where', (_name, object, message) => {
  expect(problemsOf(object)).toEqual([expect.stringContaining(message)]);
  expect(read(object).spec).toBeUndefined();
});

test('searchText is searchString in another spelling', () => {
  expect(read(acl(not(byteMatch({ searchText: 'HEAD' }))))).toEqual(
    read(acl(not(byteMatch({ searchString: 'SEVBRA==' })))),
  );
});

test('a scalar that the file around it read as a boolean is still the text that was written', () => {
  const object = acl({ notStatement: { Statement: { GeoMatchStatement: { CountryCodes: [false] } } } });
  const sourceText = (path) => (formatPath(path).endsWith('GeoMatchStatement.CountryCodes[0]') ? 'NO' : undefined);
  expect(read(object, { sourceText }).spec).toEqual(read(acl(not(geo('NO')))).spec);
});

test('what ACK leaves out or writes back into a spec is accepted', () => {
  const loggingConfiguration = { logDestinationConfigs: [logs], resourceARN: 'arn', managedByFirewallManager: false };
  const { spec } = read(
    webAcl('a', { description: '', visibilityConfig: { metricName: 'all' }, loggingConfiguration }),
  );
  expect(spec).toEqual(webAcl('a', { loggingConfiguration: { logDestinationConfigs: [logs] } }).spec);
});

test('references and additions are found inside strings, and references are resolved there', () => {
  const andStatement =
    'Statements: [{AsnMatchStatement: {AsnList: [1]}}, {IPSetReferenceStatement: {IPSetRef: {From: {Name: office}}}}]';
  const object = acl({ andStatement });
  const { spec, additions } = read(object);
  expect(additions.map((path) => path.at(-1))).toEqual(['asnMatchStatement', 'ipSetRef']);
  expect(referencesOf(kindOf(object), spec, 'web')).toMatchObject([
    { target: { kind: 'IPSet' }, namespace: 'web', name: 'office' },
  ]);
  const [{ Statement }] = rulesToAws(resolveReferences<any>(kindOf(object), spec, 'web', () => 'its-arn'));
  expect(Statement!.AndStatement!.Statements![1]).toEqual({ IPSetReferenceStatement: { ARN: 'its-arn' } });
});
