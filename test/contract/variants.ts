import type { Schema } from '../../core/schema/schema.ts';

const ID_PREFIXES = [
  'pl',
  'nat',
  'eigw',
  'tgw',
  'pcx',
  'vpce',
  'eni',
  'i',
  'sg',
  'subnet',
  'vpc',
  'cagw',
  'lgw',
  'eipalloc',
];
const TEXTS = [
  ['first', 'second'],
  ['1', '2'],
  ['tcp', 'udp'],
  ['192.0.2.0/24', '198.51.100.0/24'],
  ['2001:db8:1::/48', '2001:db8:2::/48'],
  ['111111111111', '222222222222'],
  ['2031-01-01T00:00:00Z', '2032-01-01T00:00:00Z'],
  ['Zmlyc3Q=', 'c2Vjb25k'],
  ['1', '2'].map((digit) => `arn:aws:logs:us-east-1:123456789012:log-group:aws-waf-logs-${digit}`),
  ...ID_PREFIXES.map((prefix) => [`${prefix}-0aaaaaaa`, `${prefix}-0bbbbbbb`]),
];

export interface Leaf {
  /** Field names alone: a list stands for any one of its items. */
  path: string[];
  schema: Schema;
}

export function leavesOf(schema: Schema, path: string[] = []): Leaf[] {
  if (schema.type === 'list') return leavesOf(schema.item, path);
  if (schema.type === 'reference' || schema.type === 'custom') return [];
  // WAF's statements nest without end, and have a property test of their own.
  if (path.at(-1) === 'statement') return [];
  if (schema.type !== 'object') return [{ path, schema }];
  return Object.entries(schema.fields).flatMap(([name, field]) => leavesOf(field, [...path, name]));
}

/** Pairs of values that a leaf may take. Most will not pass validation. */
export function valuePairsFor(schema: Schema): unknown[][] {
  switch (schema.type) {
    case 'boolean':
      return [[true, false]];
    case 'string':
      return schema.values ? schema.values.map((value, index) => [value, schema.values!.at(index - 1)]) : TEXTS;
    case 'map':
      return [['first', 'second'].map((key) => ({ [key]: smallest(schema.value) }))];
    default: {
      const least = Math.max((schema as { min?: number }).min ?? 1, 1);
      return [
        [least + 1, least],
        [120, 60],
        [403, 404],
        [443, 444],
      ];
    }
  }
}

/** A value with only what is required. */
function smallest(schema: Schema): unknown {
  if (schema.type === 'list') return [smallest(schema.item)];
  // The first of a field's values is often its default.
  if (schema.type === 'string' && schema.values) return schema.values.at(-1);
  if (schema.type !== 'object') return valuePairsFor(schema)[0]![0];
  const required = Object.entries(schema.fields).filter(([, field]) => field.required);
  return Object.fromEntries(required.map(([name, field]) => [name, smallest(field)]));
}

/**
 * Copies of `base` with the value at the path, or without the leaf if the value is undefined. Since a field may exclude
 * a sibling, there is also a copy for each sibling on the way, without it.
 */
export function variantsOf(schema: Schema, base: any, path: string[], value: unknown): any[] {
  if (schema.type === 'list') {
    if (path.length === 0 && value === undefined) return [undefined];
    const items: unknown[] = base?.length ? base : [undefined];
    return items.flatMap((item, index) =>
      variantsOf(schema.item, item, path, value).map((one) => items.with(index, one)),
    );
  }
  if (schema.type !== 'object') return [value];
  const [name, ...rest] = path as [string];
  const fields = base ?? smallest(schema);
  const whole = variantsOf(schema.fields[name]!, fields[name], rest, value).map((one) => ({ ...fields, [name]: one }));
  const siblings = Object.keys(fields).filter((other) => other !== name);
  return [...whole, ...siblings.map((other) => ({ ...whole[0], [other]: undefined }))];
}
