import { likelyMeant, type Reporter } from '../problems.ts';
import { show, type Path } from '../values.ts';
import type { NumberSchema, Reading, StringSchema } from './schema.ts';

export function readString(schema: StringSchema, value: unknown, path: Path, reading: Reading): string | undefined {
  const { report } = reading;
  if (typeof value === 'object') return report.error(path, `must be text, not ${show(value)}`);
  // YAML reads NO as false and 012345670123 as octal; in a text field the author meant what they typed.
  const text = typeof value === 'string' ? value : (reading.sourceText?.(path) ?? JSON.stringify(value));
  if (schema.values) return readChoice(schema.values, text, path, report);
  const fault = faultIn(schema, text) ?? mismatch(reading.authored && schema.authoredPattern, text);
  if (fault) return report.error(path, fault);
  return schema.normalize ? schema.normalize(text, path, report, reading.authored) : text;
}

function readChoice(values: readonly string[], text: string, path: Path, report: Reporter): string | undefined {
  const choice = values.includes(text) ? text : values.find((value) => value.toLowerCase() === text.toLowerCase());
  if (choice !== undefined) return choice;
  const meant = values.length > 8 ? likelyMeant(text, values) : undefined;
  const fix = meant ? `did you mean ${show(meant)}?` : `use one of ${values.slice(0, 30).join(', ')}`;
  return report.error(path, `${show(text)} is not a known value`, fix);
}

function faultIn({ minLength = 0, maxLength = Infinity, pattern }: StringSchema, text: string): string | undefined {
  if (text.length < minLength) return text ? `must be at least ${minLength} characters long` : 'must not be empty';
  if (text.length > maxLength) return `is ${text.length} characters long, and the limit is ${maxLength}`;
  return mismatch(pattern, text);
}

function mismatch(pattern: StringSchema['pattern'], text: string): string | undefined {
  return pattern && !pattern.regex.test(text) ? `${show(text)} must be ${pattern.means}` : undefined;
}

export function readNumber(schema: NumberSchema, value: unknown, path: Path, reading: Reading): number | undefined {
  const { report } = reading;
  const isWhole = schema.type === 'integer';
  if (typeof value !== 'number' || !(isWhole ? Number.isSafeInteger(value) : Number.isFinite(value))) {
    const fix = typeof value === 'string' && /^-?\d+$/.test(value) ? 'remove the quotes' : undefined;
    return report.error(path, `must be a ${isWhole ? 'whole ' : ''}number, not ${show(value)}`, fix);
  }
  const written = reading.sourceText?.(path);
  if (written && /^0\d+$/.test(written) && Number(written) !== value) {
    return report.error(path, `YAML reads ${written} as the octal number ${value}`, 'remove the leading zero');
  }
  const { min = -Infinity, max = Infinity } = schema;
  if (value < min) return report.error(path, `${value} is below the minimum of ${min}`);
  if (value > max) return report.error(path, `${value} is above the maximum of ${max}`);
  return value;
}

export function readBoolean(value: unknown, path: Path, { report }: Reading): boolean | undefined {
  if (typeof value === 'boolean') return value;
  const fix = value === 'true' || value === 'false' ? 'remove the quotes' : undefined;
  return report.error(path, `must be true or false, not ${show(value)}`, fix);
}
