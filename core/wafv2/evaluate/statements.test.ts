import { describe, expect, test } from 'vitest';
import {
  and,
  block,
  contains,
  endsWith,
  firewallIn,
  hasWord,
  header,
  inPatterns,
  inspecting,
  is,
  not,
  or,
  PATH,
  rate,
  regex,
  site,
  size,
  sqli,
  startsWith,
  verdictOn,
} from '../../../test/sandbox/firewall.ts';
import { ref } from '../../../test/sandbox/manifests.ts';
import { geo, inIpSet, ipSet, regexPatternSet, webAcl } from '../../../test/sandbox/waf.ts';
import { conditionOf } from './statements.ts';

const SETS = [
  ipSet('office'),
  ipSet('v6', { ipAddressVersion: 'IPV6', addresses: ['2001:db8::/32'] }),
  regexPatternSet('paths'),
];
const RESULTS = { 'block by rule': true, 'allow by the default action': false, unknown: 'unknown' };
const matches = (statement, request) =>
  RESULTS[verdictOn(firewallIn(site(block('rule', statement)), ...SETS), request)];
const check = (rows) =>
  test.each(rows)('%s', (_, statement, request, expected) => expect(matches(statement, request)).toBe(expected));

const QUERY = { queryString: {} };
const argument = (name, more = {}) => ({ singleQueryArgument: { name }, ...more });
const body = (oversizeHandling?) => ({ body: { oversizeHandling } });
const json = (matchScope, more = {}) => ({ jsonBody: { matchScope, matchPattern: { all: {} }, ...more } });
const headers = (matchScope, matchPattern: object = { all: {} }, oversizeHandling = 'CONTINUE') => ({
  headers: { matchScope, matchPattern, oversizeHandling },
});
const cookies = (matchScope, matchPattern: object = { all: {} }) => ({
  cookies: { matchScope, matchPattern, oversizeHandling: 'CONTINUE' },
});
const forwarded = (position, fallbackBehavior = 'NO_MATCH') => ({
  ipSetReferenceStatement: {
    ipSetRef: ref('office'),
    ipSetForwardedIPConfig: { headerName: 'X-Forwarded-For', position, fallbackBehavior },
  },
});
const via = (addresses) => ({ headers: { 'x-forwarded-for': addresses } });

describe("the examples in AWS's guide", () => {
  const regions = { query: 'UserName=abc&SalesRegion=boston&SalesRegion=seattle' };
  const nested = { body: '{"a": {"c": "d", "b": {"e": {"f": "g"}}}}' };
  const proxied = via('10.1.1.1, 192.0.2.7, 10.10.10.10');
  check([
    ["an argument's name ignores case", is('abc', argument('UsERName')), regions, true],
    ['any value of a repeated argument matches', is('seattle', argument('SalesRegion')), regions, true],
    ['all arguments means their values', is('boston', { allQueryArguments: {} }), regions, true],
    ['and not their names', contains('Sales', { allQueryArguments: {} }), regions, false],
    [
      'the header order is joined by colons',
      is('host:user-agent', { headerOrder: { oversizeHandling: 'CONTINUE' } }),
      { headers: { host: 'a', 'user-agent': 'b' } },
      true,
    ],
    [
      'a missing comma is no fault to WAF',
      is('value2', json('VALUE', { invalidFallbackBehavior: 'NO_MATCH' })),
      { body: '{"key1":"value1""key2":"value2"}' },
      'unknown',
    ],
    ['FIRST is the first forwarded address', forwarded('FIRST'), proxied, false],
    ['LAST is the last', forwarded('LAST'), proxied, false],
    ['ANY is any', forwarded('ANY'), proxied, true],
    ['of the last ten', forwarded('ANY'), via(`192.0.2.7${', 10.0.0.1'.repeat(10)}`), false],
    ['not(size > 0) finds a missing header', not(size('GT', 0, header('x-key'))), {}, true],
  ]);

  test.each([
    ['ALL', 'efg'],
    ['KEY', 'ef'],
    ['VALUE', 'g'],
  ])('below the JSON path /a/b, the scope %s inspects %s', (scope, inspected) => {
    const field = json(scope, { matchPattern: { includedPaths: ['/a/b'] } });
    expect(
      'abcdefg'
        .split('')
        .filter((letter) => matches(is(letter, field), nested))
        .join(''),
    ).toBe(inspected);
  });
});

describe('text', () =>
  check([
    ['the path is raw', startsWith('/admin'), { path: '/%61dmin' }, false],
    ['transformations run in order', startsWith('/admin', PATH, 'URL_DECODE', 'LOWERCASE'), { path: '/%41dmin' }, true],
    ['and not in another', startsWith('/admin', PATH, 'LOWERCASE', 'URL_DECODE'), { path: '/%41dmin' }, false],
    ['a word needs an edge on each side', hasWord('cat'), { path: '/cats/_cat' }, false],
    ['which any occurrence may have', hasWord('cat'), { path: '/cats/cat.png' }, true],
    ['size counts bytes', size('EQ', 3), { path: '/å' }, true],
    ['text meets its own encoding', endsWith('å', PATH, 'URL_DECODE'), { path: '/%C3%A5' }, true],
    ['a doubt that cannot matter is none', startsWith('/a', PATH, 'URL_DECODE'), { path: '/a+b%' }, true],
    ['one that can is unknown', contains('a b', PATH, 'URL_DECODE'), { path: '/a+b' }, 'unknown'],
    ['an undefined transformation is unknown', is('/a', PATH, 'TRIM'), { path: '/a' }, 'unknown'],
    ['an absent header has no size', size('EQ', 0, header('x')), {}, false],
    ['an empty query may have one', size('EQ', 0, QUERY), {}, 'unknown'],
    [
      'a repeated header is undefined',
      is('a', header('x')),
      {
        headers: [
          ['X', 'a'],
          ['x', 'b'],
        ],
      },
      'unknown',
    ],
    ['an encoded argument is too', is('a b', argument('q')), { query: 'q=a%20b' }, 'unknown'],
    [
      'a query is split after its pre-parse steps',
      {
        byteMatchStatement: {
          ...is('2', argument('b')).byteMatchStatement,
          preParseTextTransformations: [{ priority: 0, type: 'REPLACE_SEMICOLONS_WITH_AMPERSANDS' }],
        },
      },
      { query: 'a=1;b=2' },
      true,
    ],
    ['headers include cookies', contains('id=7', headers('VALUE')), { headers: { Cookie: 'id=7' } }, true],
    [
      'but not excluded ones',
      is('v', headers('ALL', { excludedHeaders: ['X-A'] })),
      { headers: { 'x-a': 'v' } },
      false,
    ],
    [
      "a cookie's name has its case",
      is('7', cookies('VALUE', { includedCookies: ['ID'] })),
      { headers: { cookie: 'a=1; id=7' } },
      false,
    ],
    ['and is a key', is('id', cookies('KEY')), { headers: { cookie: 'a=1; id=7' } }, true],
    ['a missing fragment takes the fallback', is('x', { uriFragment: { fallbackBehavior: 'MATCH' } }), {}, true],
    [
      'a fingerprint that is not given is unknown',
      is('x', { ja3Fingerprint: { fallbackBehavior: 'MATCH' } }),
      {},
      'unknown',
    ],
  ]));

describe('patterns', () =>
  check([
    ['take flags and POSIX classes', regex('(?i)^/[[:alpha:]]+\\Q.php\\E$'), { path: '/Index.PHP' }, true],
    ['see bytes', regex('^/..$'), { path: '/å' }, true],
    ['take linear time', regex('^/(a+)+$'), { path: `/${'a'.repeat(5000)}!` }, false],
    ['of a set match by any', inPatterns('paths'), { path: '/admin/x' }, true],
    ['that RE2 refuses are unknown', regex('a\\hb'), { path: '/' }, 'unknown'],
    ['as is $ before a final newline', regex('a$', body()), { body: 'a\n' }, 'unknown'],
  ]));

describe('oversize parts', () => {
  const long = { body: `${'x'.repeat(9000)}evil` };
  const onAlb = { ...long, resourceType: 'APPLICATION_LOAD_BALANCER' };
  const many = { headers: Array.from({ length: 201 }, (_, index) => [`h${index}`, `v${index}`]) };
  check([
    ['an ALB shows 8 KB of a body', contains('evil', body()), onAlb, false],
    ['an API shows 16', contains('evil', body()), { ...long, resourceType: 'API_GATEWAY' }, true],
    ['so the type of resource may decide', contains('evil', body()), long, 'unknown'],
    ['MATCH decides unseen', contains('good', body('MATCH')), onAlb, true],
    ['as does NO_MATCH', contains('x', body('NO_MATCH')), onAlb, false],
    ['the 200th header is inspected', is('v199', headers('VALUE')), many, true],
    ['the 201st is not', is('v200', headers('VALUE')), many, false],
    ['and makes the headers oversize', is('none', headers('VALUE', { all: {} }, 'MATCH')), many, true],
    [
      'near the limit, that is unknown',
      is('none', headers('VALUE', { all: {} }, 'MATCH')),
      { headers: { a: 'x'.repeat(8190) } },
      'unknown',
    ],
  ]);

  test('associationConfig raises the limit', () => {
    const associationConfig = { requestBody: { CLOUDFRONT: { defaultSizeInspectionLimit: 'KB_32' } } };
    const acl = (more) =>
      firewallIn(webAcl('site', { scope: 'CLOUDFRONT', rules: [block('rule', contains('evil', body()))], ...more }));
    const request = { body: `${'x'.repeat(20_000)}evil` };
    expect([{}, { associationConfig }].map((more) => RESULTS[verdictOn(acl(more), request)])).toEqual([false, true]);
  });
});

describe('JSON bodies', () => {
  const cut = { body: '{"a": "evil", "b": [' };
  check([
    ['keep numbers as written', is('1.0', json('VALUE')), { body: '[1.0]' }, true],
    [
      'are pointed into by index',
      is('b', json('VALUE', { matchPattern: { includedPaths: ['/dogs/1/name'] } })),
      { body: '{"dogs":[{"name":"a"},{"name":"b"}]}' },
      true,
    ],
    ['are used up to a fault', is('evil', json('VALUE')), cut, true],
    ['unless the fallback is NO_MATCH', is('evil', json('VALUE', { invalidFallbackBehavior: 'NO_MATCH' })), cut, false],
    ['or MATCH', is('none', json('VALUE', { invalidFallbackBehavior: 'MATCH' })), { body: 'a=1' }, true],
    [
      'or to read them as text',
      startsWith('{"a"', json('VALUE', { invalidFallbackBehavior: 'EVALUATE_AS_STRING' })),
      cut,
      true,
    ],
    ['with a repeated key are unknown', is('2', json('VALUE')), { body: '{"a":1,"a":2}' }, 'unknown'],
    ['nested very deeply are too', is('2', json('VALUE')), { body: '['.repeat(8000) }, 'unknown'],
  ]);
});

describe('addresses', () => {
  const byArn = (name) => ({
    ipSetReferenceStatement: { arn: `arn:aws:wafv2:eu-north-1:111122223333:regional/ipset/${name}/1` },
  });
  check([
    ['a set holds its last address', inIpSet('office'), { clientIP: '192.0.2.255' }, true],
    ['and not the next', inIpSet('office'), { clientIP: '192.0.3.0' }, false],
    ['IPv6 has any spelling', inIpSet('v6'), { clientIP: '2001:DB8:0::1' }, true],
    ['an ARN finds a set by its name', byArn('office'), { clientIP: '192.0.2.1' }, true],
    ['a set that is elsewhere is unknown', byArn('theirs'), { clientIP: '192.0.2.1' }, 'unknown'],
    ['a malformed address takes the fallback', forwarded('FIRST', 'MATCH'), via('unknown, 10.0.0.1'), true],
    ['a missing header does not', forwarded('FIRST', 'MATCH'), {}, false],
    ['and is undefined under a not', not(forwarded('FIRST')), {}, 'unknown'],
    [
      "the country is not a forwarded address's",
      {
        geoMatchStatement: {
          countryCodes: ['SE'],
          forwardedIPConfig: { headerName: 'X-Forwarded-For', fallbackBehavior: 'NO_MATCH' },
        },
      },
      { ...via('10.0.0.1'), clientIP: '192.0.2.1', country: 'SE' },
      'unknown',
    ],
  ]);
});

describe('what only AWS can judge', () => {
  const request = { query: 'a=1', country: 'SE' };
  check([
    ['is unknown', sqli(), request, 'unknown'],
    ['also under a not', not(sqli()), request, 'unknown'],
    ['but not in an and with a false', and(sqli(), geo('NO')), request, false],
    ['nor in an or with a true', or(sqli(), geo('SE')), request, true],
    ['nor in a part that is absent', sqli(header('x')), request, false],
    ['nor outside a scope-down', rate(100, { scopeDownStatement: geo('NO') }), request, false],
    [
      'nor without the key of a rate',
      rate(100, {
        aggregateKeyType: 'CUSTOM_KEYS',
        customKeys: [{ header: { name: 'x', textTransformations: inspecting(PATH).textTransformations } }],
      }),
      request,
      false,
    ],
  ]);

  test.each([
    { MindReadingStatement: {} },
    { GeoMatchStatement: { CountryCodes: ['SE'], Continents: ['EU'] } },
    { XssMatchStatement: { FieldToMatch: { Trailers: {} } } },
  ])('so is what a newer SDK brings: %j', (statement) => {
    expect(conditionOf(statement as never, {} as never)).toMatchObject({ type: 'opaque' });
  });
});
