import type { Reporter } from '../../problems.ts';
import type { ObjectSchema } from '../../schema/schema.ts';
import { groupedBy, show, type Fields, type Path } from '../../values.ts';
import { structureOf } from './walk.ts';

type Check = (value: Fields, path: Path, report: Reporter) => void;

/** Structures that the SDK describes as all optional, and of which AWS wants exactly one field. */
const CHOICES = new Set([
  'Statement',
  'FieldToMatch',
  'RuleAction',
  'DefaultAction',
  'OverrideAction',
  'RateBasedStatementCustomKey',
  'HeaderMatchPattern',
  'CookieMatchPattern',
  'JsonMatchPattern',
  'Condition',
]);

export const GROUP_STATEMENTS = ['managedRuleGroupStatement', 'ruleGroupReferenceStatement'];
const TOP_LEVEL_STATEMENTS = ['rateBasedStatement', ...GROUP_STATEMENTS];
const WINDOWS = [60, 120, 300, 600];

const checkOperands: Check = ({ statements }, path, report) => {
  if ((statements as unknown[]).length === 1) {
    report.warn([...path, 'statements'], 'has one statement, and AWS expects two or more', 'use that statement alone');
  }
};

const CHECKS: Record<string, Check> = {
  AndStatement: checkOperands,
  OrStatement: checkOperands,

  Statement(statement, path, report) {
    if (path.at(-3) === 'rules') return;
    for (const name of TOP_LEVEL_STATEMENTS.filter((type) => statement[type])) {
      report.error([...path, name], 'cannot be nested in another statement', 'make it the statement of its own rule');
    }
  },

  ByteMatchStatement({ searchString, searchText }, path, report) {
    if (searchString && searchText) {
      report.error([...path, 'searchText'], 'cannot be set together with searchString', 'keep one of them');
    } else if (!searchString && !searchText) {
      report.error(path, 'needs searchText or searchString');
    }
  },

  GeoMatchStatement({ countryCodes }, path, report) {
    if (!countryCodes) report.error([...path, 'countryCodes'], 'needs at least one country');
  },

  RateBasedStatement(statement, path, report) {
    const { evaluationWindowSec: window, aggregateKeyType } = statement;
    if (typeof window === 'number' && !WINDOWS.includes(window)) {
      report.error([...path, 'evaluationWindowSec'], `${window} is not a window`, `use one of ${WINDOWS.join(', ')}`);
    }
    const companions = { CONSTANT: 'scopeDownStatement', CUSTOM_KEYS: 'customKeys', FORWARDED_IP: 'forwardedIPConfig' };
    for (const [type, name] of Object.entries(companions)) {
      if (aggregateKeyType === type && !statement[name]) {
        report.error([...path, name], `is required when aggregateKeyType is ${type}`);
      }
    }
  },

  Rule(rule, path, report) {
    const usesGroup = GROUP_STATEMENTS.some((type) => (rule.statement as Fields)[type]);
    const [needed, other] = usesGroup ? ['overrideAction', 'action'] : ['action', 'overrideAction'];
    const which = `a rule that ${usesGroup ? 'uses a' : 'uses no'} rule group`;
    const fix = `write ${needed}: {${usesGroup ? 'none' : 'block'}: {}}, for example`;
    if (rule[other]) report.error([...path, other], `cannot be set on ${which}`, fix);
    else if (!rule[needed]) report.error([...path, needed], `is required for ${which}`, fix);
  },
};

export function checkStructure(schema: ObjectSchema, value: Fields, path: Path, report: Reporter): void {
  const structure = structureOf(schema);
  const set = Object.keys(value);
  if (CHOICES.has(structure) && set.length === 0) {
    const fix = `set one of ${Object.keys(schema.fields).join(', ')}; one with no settings is written as {}`;
    report.error(path, 'is empty', fix);
  } else if (CHOICES.has(structure) && set.length > 1) {
    report.error(path, `has ${set.join(' and ')}`, 'keep one of them');
  }
  CHECKS[structure]?.(value, path, report);
}

export function checkDistinct(items: readonly Fields[], field: string, path: Path, report: Reporter): void {
  const present = [...items.entries()].filter(([, item]) => item?.[field] !== undefined);
  for (const [value, same] of groupedBy(present, ([, item]) => show(item[field]))) {
    for (const [index] of same.slice(1)) {
      report.error(
        [...path, index, field],
        `${value} is also the ${field} of item ${same[0]?.[0]}`,
        'each needs its own',
      );
    }
  }
}
