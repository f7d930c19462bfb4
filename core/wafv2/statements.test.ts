import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { rule, webAcl as manifest } from '../../test/sandbox/waf.ts';
import { planContext } from '../plan/context.ts';
import { assumeLive, planUpdate } from '../plan/planner.ts';
import { readSpec } from '../spec.ts';
import { rulesToAws } from './rules.ts';
import { shapes } from './shapes.generated.ts';
import { webAcl } from './web-acl/kind.ts';

const RUNS = { seed: 3, numRuns: 80 };
const CHOICES = /^(FieldToMatch|\w+MatchPattern)$/;
const LEAVES = Object.values(shapes.structures.Statement)
  .map(([name]) => name)
  .filter((name) => !/^(And|Or|Not|RateBased|ManagedRuleGroup|RuleGroupReference)Statement$/.test(name));

/** Texts that YAML would like to read as something else. */
const text = fc.constantFrom(
  'no',
  'on',
  'y',
  '010',
  '1e3',
  '0x1f',
  '1_0',
  'null',
  '~',
  'a: b',
  '# c',
  '<<',
  ' é\n',
  '12:30',
);

/** Values in the SDK's shape and in canonical order, of every statement type that the SDK has. */
function valueOf(type: string, member = '', owner = ''): fc.Arbitrary<any> {
  if (type.endsWith('[]')) {
    const items = fc.uniqueArray(valueOf(type.slice(0, -2)), { minLength: 1, maxLength: 3 });
    return items.map((all) => (all[0].Type ? all.map((item, Priority) => ({ ...item, Priority })) : all.sort()));
  }
  if (member === 'ARN')
    return fc.constant(`arn:aws:wafv2:r:1:regional/${owner.replace(/Ref.*/, '').toLowerCase()}/n/i`);
  if (type === 'string') return text;
  if (type === 'blob') return text.map((bytes) => Buffer.from(bytes).toString('base64'));
  if (type === 'number') return fc.nat(9);
  if (shapes.enums[type])
    return fc.constantFrom(...shapes.enums[type], ...(type === 'CountryCode' ? Array(99).fill('NO') : []));
  const members = Object.values(shapes.structures[type]);
  const fields = members.map(([name, inner]) => [name, valueOf(inner, name, type)] as const);
  if (CHOICES.test(type)) return fc.oneof(...fields.map(([name, value]) => fc.record({ [name]: value })));
  const requiredKeys = members
    .filter(([name, , required]) => required || name === 'CountryCodes')
    .map(([name]) => name);
  return fc.record(Object.fromEntries(fields), { requiredKeys });
}

const { and } = fc.letrec<any>((tie) => {
  const operands = fc.record({
    Statements: fc.uniqueArray(tie('statement'), {
      minLength: 2,
      maxLength: 3,
      selector: (item) => JSON.stringify(item),
    }),
  });
  return {
    and: operands,
    statement: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(...LEAVES.map((name) => fc.record({ [name]: valueOf(name) }))),
      fc.record({ AndStatement: operands }),
      fc.record({ OrStatement: operands }),
      fc.record({ NotStatement: fc.record({ Statement: tie('statement') }) }),
    ),
  };
});

function mapKeys(value: any, rename: (key: string) => string): any {
  if (Array.isArray(value)) return value.map((item) => mapKeys(item, rename));
  if (typeof value !== 'object') return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, inner]) => [rename(key), mapKeys(inner, rename)])
      .reverse(),
  );
}

/** As ACK writes a statement back: with every member, an unset one as null or, for an enumeration, as "". */
function asGoDumps(value: any, type: string): any {
  if (value === undefined) return shapes.enums[type] ? '' : null;
  if (type.endsWith('[]')) return value.map((item) => asGoDumps(item, type.slice(0, -2)));
  if (!shapes.structures[type]) return value;
  return Object.fromEntries(
    Object.values(shapes.structures[type]).map(([name, inner]) => [name, asGoDumps(value[name], inner)]),
  );
}

function withSetsReversed(value: any, key = ''): any {
  if (typeof value !== 'object') return value;
  if (!Array.isArray(value))
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, withSetsReversed(inner, name)]));
  const items = value.map((item) => withSetsReversed(item));
  return key === 'Statements' ? items : items.reverse();
}

function specOf(andStatement: unknown) {
  const { spec, problems } = readSpec(webAcl, manifest('acl', { rules: [rule('r', 1, { andStatement })] }).spec);
  expect(problems).toEqual([]);
  return spec!;
}

const textOf = (andStatement: unknown) => specOf(andStatement).rules![0].statement.andStatement as string;

function stepsBetween(before: unknown, after: unknown) {
  const context = planContext();
  return planUpdate(webAcl, specOf(after), assumeLive(specOf(before), 'id', context), context).steps;
}

test('every spelling of a statement gives one canonical string, which is its own canonical form', () => {
  fc.assert(
    fc.property(and, (tree) => {
      const canonical = textOf(tree);
      const spellings = [
        canonical,
        JSON.stringify(tree, null, '\t'),
        JSON.stringify(asGoDumps(tree, 'AndStatement')),
        stringify(asGoDumps(tree, 'AndStatement')),
        `\ufeff---\n${stringify(
          mapKeys(tree, (key) => key.toLowerCase()),
          { collectionStyle: 'flow', doubleQuotedAsJSON: true },
        )}`.replaceAll('\n', '\r\n'),
        mapKeys(tree, (key) => key.toUpperCase()),
        withSetsReversed(tree),
      ];
      for (const spelling of spellings) expect(textOf(spelling)).toBe(canonical);
    }),
    RUNS,
  );
});

test('AWS is sent what was written, and a YAML 1.1 parser that ignores case finds the same in the string', () => {
  fc.assert(
    fc.property(and, (tree) => {
      const base64 = (_key, value) => (value?.type === 'Buffer' ? Buffer.from(value.data).toString('base64') : value);
      const [sent] = rulesToAws(specOf(tree));
      expect(JSON.parse(JSON.stringify(sent.Statement, base64))).toEqual({ AndStatement: tree });
      const lowered = (value) => mapKeys(value, (key) => key.toLowerCase());
      expect(lowered(parse(textOf(tree), { version: '1.1' }))).toEqual(lowered(tree));
    }),
    RUNS,
  );
});

/** Every tree that differs from this one in one place, and so in what it matches. */
function* mutations(value: any, type: string): Generator<any> {
  if (type.endsWith('[]')) {
    for (const [index, item] of value.entries()) {
      for (const other of mutations(item, type.slice(0, -2))) yield value.with(index, other);
    }
    if (value.length > 2) yield value.slice(1);
  } else if (shapes.structures[type]) {
    for (const [name, inner] of Object.values(shapes.structures[type]).filter(([name]) => name in value)) {
      for (const other of mutations(value[name], inner)) yield { ...value, [name]: other };
    }
    if (type === 'Statement') yield { NotStatement: { Statement: value } };
    if (value.AndStatement) yield { OrStatement: value.AndStatement };
    if (value.UriPath) yield { Method: {} };
    if (value.ForwardedIPConfig) yield { ...value, ForwardedIPConfig: undefined };
  } else yield otherScalar(value, type);
}

function otherScalar(value: any, type: string) {
  if (shapes.enums[type]) return shapes.enums[type].find((choice) => choice !== value);
  if (type === 'blob') return Buffer.concat([Buffer.from(value, 'base64'), Buffer.from('x')]).toString('base64');
  return type === 'number' ? value + 10 : `${value}x`;
}

test('any change of meaning gives one update, which names the rule', () => {
  fc.assert(
    fc.property(and, fc.nat(), (tree, choice) => {
      const all = [...mutations(tree, 'AndStatement')];
      const steps = stepsBetween(tree, all[choice % all.length]);
      expect(steps.map((step) => step.operation)).toEqual(['UpdateWebACL']);
      for (const { field } of steps[0].changes)
        expect(field).toMatch(/^rules\[r\]\.statement\.andStatement\.statements/);
    }),
    { ...RUNS, numRuns: 300 },
  );
});

test('the order of operands is no change', () => {
  fc.assert(
    fc.property(and, (tree: any) => {
      expect(stepsBetween(tree, { Statements: tree.Statements.toReversed() })).toEqual([]);
    }),
    RUNS,
  );
});
