import { isFields, type Fields } from '../../../core/values.ts';
import { Refusal } from '../../../plugin/problems.ts';
import { fieldsAt, listAt, stringAt } from '../../../plugin/values.ts';

/** Nested parameters under dotted names, as plain templates and selectors see them. */
export function flattened(value: unknown, name = ''): Record<string, string> {
  if (typeof value !== 'object' || value === null) return { [name]: printed(value) };
  const parts = Object.entries(value).map(([key, inner]) => flattened(inner, name ? `${name}.${key}` : key));
  return Object.fromEntries(parts.flatMap((part) => Object.entries(part)));
}

/** As Go prints what it has read from JSON. Every number is a float there, so an unquoted account id has an exponent. */
function printed(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'number' || Math.abs(value) < 1e6) return value === null ? '<nil>' : JSON.stringify(value);
  return value.toExponential().replace(/\+(\d)$/, '+0$1');
}

/** Merges mappings at every depth. `winner` decides where both have a value. */
export function merged(winner: Fields, other: Fields): Fields {
  const result = { ...other };
  for (const [key, value] of Object.entries(winner)) {
    const rival = other[key];
    result[key] = isFields(value) && isFields(rival) ? merged(value, rival) : value;
  }
  return result;
}

/** Whether a label selector, which a generator may have beside it, lets these parameters through. */
export function selects(selector: unknown, parameters: Fields): boolean {
  if (!isFields(selector)) return true;
  const labels = flattened(parameters);
  const holds = (expression: unknown): boolean => {
    const value = labels[stringAt(expression, 'key') ?? ''];
    const operator = stringAt(expression, 'operator');
    if (operator === 'In' || operator === 'NotIn')
      return listAt(expression, 'values').includes(value) === (operator === 'In');
    if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
    throw new Refusal(`${operator} is not an operator of a selector`);
  };
  return (
    Object.entries(fieldsAt(selector, 'matchLabels')).every(([key, value]) => labels[key] === value) &&
    listAt(selector, 'matchExpressions').every(holds)
  );
}
