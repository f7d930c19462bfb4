import { isFields } from '../values.ts';

/** Without empty text and empty mappings, which AWS and ACK add and drop freely. */
export function withoutBlanks<T extends object>(fields: T): T {
  return (pruned(fields) ?? {}) as T;
}

function pruned(value: unknown): unknown {
  if (Array.isArray(value)) {
    const items = value.map(pruned).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (!isFields(value)) return value === '' ? undefined : value;
  const entries = Object.entries(value)
    // noDevice says what it means by being there, and its value is always empty.
    .map(([name, inner]) => [name, name === 'noDevice' ? inner : pruned(inner)] as const)
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
