import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import {
  and,
  contains,
  endsWith,
  firewallIn,
  group,
  hasWord,
  header,
  inOrder,
  is,
  label,
  not,
  or,
  PATH,
  regex,
  requestOf,
  size,
  startsWith,
} from '../../../test/sandbox/firewall.ts';
import { ref } from '../../../test/sandbox/manifests.ts';
import { geo, inIpSet, ipSet, rule, ruleGroup, webAcl } from '../../../test/sandbox/waf.ts';
import { idleRulesOf } from './compare/idle-rules.ts';
import { openingsBetween } from './compare/openings.ts';
import { Solver } from './compare/solver.ts';
import { actionOf, getsThrough, judgeOf } from './judge.ts';
import { Matcher } from './matcher.ts';

const one = fc.constantFrom;
const RUNS = Number(process.env.PROPERTY_RUNS ?? 60);
const PATHS = ['/', '/a', '/A', '/ab', '/a/b', '/%61', '/b', '/b/a'];

const forwarded = (position, fallbackBehavior) => ({
  ipSetReferenceStatement: {
    ipSetRef: ref('set'),
    ipSetForwardedIPConfig: { headerName: 'xff', position, fallbackBehavior },
  },
});
const leaf = fc.oneof(
  {
    weight: 4,
    arbitrary: fc
      .tuple(
        one(is, startsWith, endsWith, contains, hasWord),
        one('/', '/a', 'a', '/ab', 'b', '/A'),
        one([], ['LOWERCASE'], ['URL_DECODE'], ['URL_DECODE', 'LOWERCASE']),
      )
      .map(([match, text, steps]) => match(text, PATH, ...steps)),
  },
  fc.tuple(one('EQ', 'NE', 'LT', 'LE', 'GT', 'GE'), fc.nat(4)).map(([comparison, bytes]) => size(comparison, bytes)),
  one('^/(a|b)$', '^/(a|b|ab)$', 'a|b', 'a', '(?i)a').map((pattern) => regex(pattern)),
  one(geo('SE'), geo('SE', 'NO'), inIpSet('set'), is('1', header('x'))),
  one(label('x'), label('y'), label('awswaf:111122223333:rulegroup:shared:x')),
  fc.tuple(one('FIRST', 'ANY'), one('MATCH', 'NO_MATCH')).map(([position, fallback]) => forwarded(position, fallback)),
);
const statement = fc.oneof(
  { weight: 3, arbitrary: leaf },
  leaf.map(not),
  fc.tuple(one(and, or), leaf, fc.oneof(leaf, leaf.map(not))).map(([combine, a, b]) => combine(a, b)),
);
const plainRule = fc.record({
  statement,
  action: one('block', 'block', 'allow', 'count', 'captcha'),
  labels: fc.subarray(['x', 'y']),
});
const PARTS = {
  a: plainRule,
  b: plainRule,
  c: plainRule,
  inner: fc.array(plainRule, { maxLength: 2 }),
  order: fc.shuffledSubarray(['a', 'b', 'c', 'shared'], { minLength: 2 }),
  override: one('none', 'count'),
  defaultAction: one('allow', 'block'),
  addresses: fc.subarray(['192.0.2.0/25', '192.0.2.128/25', '10.0.0.0/8']),
};
const design = fc.record(PARTS);

function objectsOf(design, respell = (statement) => statement) {
  const ruleOf = (name, { statement, action, labels }) =>
    rule(name, 0, respell(statement), { action: { [action]: {} }, ruleLabels: labels.map((name) => ({ name })) });
  const rules = design.order.map((name) =>
    name === 'shared'
      ? rule(name, 0, group(name), { overrideAction: { [design.override]: {} } })
      : ruleOf(name, design[name]),
  );
  return [
    webAcl('site', { ...inOrder(...rules), defaultAction: { [design.defaultAction]: {} } }),
    ruleGroup('shared', inOrder(...design.inner.map((inner, index) => ruleOf(`inner${index}`, inner)))),
    ipSet('set', { addresses: design.addresses }),
  ];
}

const REQUESTS = fc
  .sample(
    fc.record({
      path: one(...PATHS),
      clientIP: one('192.0.2.1', '192.0.2.200', '10.1.1.1', '8.8.8.8'),
      country: one('SE', 'NO', 'US'),
      validToken: fc.boolean(),
      headers: fc.record(
        { x: one('1', '2'), xff: one('192.0.2.1', '8.8.8.8, 10.0.0.1', 'junk') },
        { requiredKeys: [] },
      ),
    }),
    { seed: 1, numRuns: 150 },
  )
  .map(requestOf);

function verdictsOf(firewall) {
  const judge = judgeOf(firewall, new Matcher());
  return REQUESTS.map((request) => judge({ request }));
}

/** By De Morgan's laws, in ACK's strings, with base64 for text, and with transformations listed backwards. */
function respelt({ andStatement, orStatement, byteMatchStatement, ...other }) {
  const inverse = (combine, { statements }) => ({
    notStatement: dump({ statement: combine(...statements.map(not).reverse()) }, { noRefs: true }),
  });
  // A forwarded address that is missing has no defined meaning under a not.
  if (JSON.stringify([andStatement, orStatement]).includes('xff'))
    return andStatement ? { andStatement } : { orStatement };
  if (andStatement ?? orStatement) return andStatement ? inverse(or, andStatement) : inverse(and, orStatement);
  if (!byteMatchStatement) return other;
  const { searchText, textTransformations, ...rest } = byteMatchStatement;
  const steps = [{ priority: 9, type: 'NONE' }, ...textTransformations.toReversed()];
  return { byteMatchStatement: { ...rest, searchString: btoa(searchText), textTransformations: steps } };
}

test('a respelt web ACL judges alike, and opens nothing', () => {
  const property = fc.property(design, (given) => {
    const [acl, ...others] = objectsOf(given, respelt);
    acl.spec.rules = acl.spec.rules
      .map((rule) => ({ ...rule, name: `${rule.name}2`, priority: 10 * rule.priority + 5 }))
      .reverse();
    const [plain, other] = [firewallIn(...objectsOf(given)), firewallIn(acl, ...others)];
    expect(verdictsOf(other).map(actionOf)).toEqual(verdictsOf(plain).map(actionOf));
    expect([...openingsBetween(plain, other), ...openingsBetween(other, plain)]).toEqual([]);
  });
  fc.assert(property, { seed: 2, numRuns: RUNS / 2 });
});

test('whenever a request goes from blocked to allowed, the edit has an opening', () => {
  const edit = one(...Object.keys(PARTS)).chain((name) => PARTS[name].map((value) => ({ [name]: value })));
  const seen = { opened: 0, quiet: 0, examples: 0 };
  const property = fc.property(design, edit, (given, change) => {
    const sides = [given, { ...given, ...change }].map((side) => firewallIn(...objectsOf(side)));
    for (const [base, head] of [sides, sides.toReversed()]) {
      const [before, after] = [base, head].map((firewall) => verdictsOf(firewall).map(getsThrough));
      const openings = openingsBetween(base, head);
      const isOpened = before.some((passed, index) => passed === false && after[index] === true);
      if (isOpened) expect(openings).not.toEqual([]);
      seen.opened += Number(isOpened);
      seen.quiet += Number(openings.length === 0);
      seen.examples += Number(openings.some(({ example }) => example));
    }
  });
  fc.assert(property, { seed: 3, numRuns: RUNS });
  expect(seen.opened).toBeGreaterThan(RUNS / 5);
  expect(seen.quiet).toBeGreaterThan(RUNS);
  expect(seen.examples).toBeGreaterThan(seen.opened / 2);
});

test('a rule that is said never to match or act decides no request', () => {
  const property = fc.property(design, (given) => {
    const firewall = firewallIn(...objectsOf(given));
    const deciders = verdictsOf(firewall).flatMap((verdict) => (verdict.length === 1 ? [verdict[0].step?.name] : []));
    const dead = idleRulesOf(firewall).filter(({ why }) => why.startsWith('can never'));
    expect(dead.filter(({ rule }) => deciders.includes(rule))).toEqual([]);
  });
  fc.assert(property, { seed: 4, numRuns: RUNS / 2 });
});

test('the solver agrees with trying every assignment, also when it is used again', () => {
  const literal = fc.tuple(fc.integer({ min: 1, max: 8 }), one(1, -1)).map(([variable, sign]) => variable * sign);
  const clauses = fc.array(fc.array(literal, { minLength: 3, maxLength: 3 }), { minLength: 25, maxLength: 40 });
  const property = fc.property(
    clauses,
    fc.array(fc.array(literal, { maxLength: 2 }), { minLength: 3, maxLength: 3 }),
    (given, rounds) => {
      const solver = new Solver();
      for (let made = 0; made < 8; made++) solver.variable();
      for (const clause of given) solver.add(...clause);
      for (const assumed of rounds) {
        const fits = (holds) => assumed.every(holds) && given.every((clause) => clause.some(holds));
        const exists = [...Array(256).keys()].some((bits) =>
          fits((literal) => Boolean(bits & (1 << (Math.abs(literal) - 1))) === literal > 0),
        );
        const solution = solver.solve(assumed);
        expect(solution && fits(solution)).toBe(exists || undefined);
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 2 * RUNS });
});
