import { show } from '../core/values.ts';
import { OUR_TYPES, typeNamed, type ObjectType } from './types.ts';

export interface ScopeFlags {
  namespace?: string;
  allNamespaces?: boolean;
  selector?: string;
}

/** The objects that were asked about. */
export interface Scope {
  types: readonly ObjectType[];
  /** One object, of the only type. */
  name?: string;
  /** Undefined for all of them. */
  namespace?: string;
  selector?: string;
}

/** `words` are none, `KIND[,KIND]`, `KIND/NAME` or `KIND NAME`. */
export function scopeOf(words: readonly string[], flags: ScopeFlags, ownNamespace: string): Scope {
  const [kinds, name, ...rest] = words.flatMap((word) => word.split('/'));
  const types = kinds === undefined ? OUR_TYPES : [...new Set(kinds.split(',').map(typeNamed))];
  const { selector, allNamespaces } = flags;
  const namespace = allNamespaces ? undefined : (flags.namespace ?? ownNamespace);
  if (name === undefined) return { types, namespace, selector };
  if (rest.length > 0 || types.length > 1) throw new Error('name one object as KIND/NAME, and its namespace with -n');
  if (!/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name)) throw new Error(`${show(name)} is not the name of an object`);
  if (allNamespaces || selector !== undefined) throw new Error('-A and -l choose among objects, so they take no name');
  return { types, name, namespace };
}
