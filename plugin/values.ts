import { isFields, type Fields, type Path } from '../core/values.ts';

export function lookUp(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Fields)[key];
  }
  return value;
}

export function stringAt(root: unknown, ...path: Path): string | undefined {
  const value = lookUp(root, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function listAt(root: unknown, ...path: Path): unknown[] {
  const value = lookUp(root, path);
  return Array.isArray(value) ? value : [];
}

export function fieldsAt(root: unknown, ...path: Path): Fields {
  const value = lookUp(root, path);
  return isFields(value) ? value : {};
}
