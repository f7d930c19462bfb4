import type { Reporter } from '../problems.ts';
import type { Path } from '../values.ts';

/** An object that a reference can name, and the field of it that the reference stands for. */
export interface Target {
  group: string;
  kind: string;
  plural: string;
  field: string;
}

export interface Reference {
  from: { name: string; namespace?: string };
}

export interface Traits {
  description?: string;
  /** `api`: the CRD demands it, as ACK's does. `ackord`: only our validation does, so ACK's objects stay valid. */
  required?: 'api' | 'ackord';
  /** ACK's API lacks this field. */
  addition?: boolean;
  /** The canonical form has another field in its place, so ACK never sees it, even if it is an addition. */
  shorthand?: boolean;
  /** The SDK's name for the field, where it differs by more than case. */
  awsName?: string;
}

export interface StringSchema extends Traits {
  type: 'string';
  /** Matched ignoring case, and spelled as here in the canonical form. */
  values?: readonly string[];
  minLength?: number;
  maxLength?: number;
  pattern?: { regex: RegExp; means: string };
  /** What AWS would refuse, checked only in a manifest. */
  authoredPattern?: { regex: RegExp; means: string };
  format?: 'byte' | 'date-time';
  /** Returns the canonical spelling, or reports an error and returns nothing. */
  normalize?(text: string, path: Path, report: Reporter, authored?: Authored): string | undefined;
}

export interface NumberSchema extends Traits {
  type: 'integer' | 'number';
  min?: number;
  max?: number;
}

export interface BooleanSchema extends Traits {
  type: 'boolean';
}

export interface ListSchema extends Traits {
  type: 'list';
  item: Schema;
  /** Order and repeats mean nothing, so the canonical form is sorted and distinct. */
  unordered?: boolean;
  maxItems?: number;
  /** An empty list means something other than an absent one. */
  keepEmpty?: boolean;
}

export interface MapSchema extends Traits {
  type: 'map';
  value: Schema;
}

export interface ObjectSchema extends Traits {
  type: 'object';
  fields: Record<string, Schema>;
}

export interface ReferenceSchema extends Traits {
  type: 'reference';
  target: Target;
  /** The sibling field that takes the resolved value. */
  fills: string;
  /** `id`: usable as soon as the target has the value, which lets cycles resolve. By default it must be synced. */
  needs?: 'id';
  /** Either this reference or the field that it fills must be set. */
  oneRequired?: boolean;
}

/** What reading a value needs besides its schema. */
export interface Reading {
  report: Reporter;
  /** Paths of the fields in use that ACK's API lacks. */
  additions: Path[];
  /** The text of an unquoted scalar as written, which YAML may have turned into a number or a boolean. */
  sourceText?(path: Path): string | undefined;
  /** The object comes from the cluster, where ACK may have written resolved ids beside their references. */
  stored?: boolean;
  authored?: Authored;
}

/**
 * Given for a manifest in Git, which is held to more checks than an object in the cluster: its author can still mend
 * it, while refusing a stored object would stop the care of a resource that exists.
 */
export interface Authored {
  /** The object makes its resource, and does not adopt one. */
  createsResource: boolean;
  /** The `searchString` values that are meant although they are not text. */
  searchBytes: readonly string[];
}

export type ResolveReference = (schema: ReferenceSchema, reference: Reference, path: Path) => string;

/** A value with a grammar of its own, such as a WAF statement held in a string. */
export interface CustomSchema extends Traits {
  type: 'custom';
  /** What the API server stores. */
  stored: Schema;
  read(value: unknown, path: Path, reading: Reading): unknown;
  resolve?(value: unknown, path: Path, resolve: ResolveReference): unknown;
  /** The value after a conversion of the structure that it holds. */
  convertInner?(value: unknown, convert: (schema: Schema, inner: unknown) => unknown): unknown;
}

export type Schema =
  StringSchema | NumberSchema | BooleanSchema | ListSchema | MapSchema | ObjectSchema | ReferenceSchema | CustomSchema;

declare const valueType: unique symbol;

/** Carries, at compile time only, the type of the values that a schema describes. */
export interface Of<T> {
  readonly [valueType]?: T;
}

export type Infer<S> = S extends Of<infer T> ? T : never;

type Demanded = { required: 'api' | 'ackord' };
type Flat<T> = { [K in keyof T]: T[K] };
type ValuesOf<F> = Flat<
  { [K in keyof F as F[K] extends Demanded ? K : never]: Infer<F[K]> } & {
    [K in keyof F as F[K] extends Demanded ? never : K]?: Infer<F[K]>;
  }
>;
type Options<S, Given extends keyof S = never> = Omit<S, 'type' | Given>;

export function string(options?: Options<StringSchema>): StringSchema & Of<string> {
  return { type: 'string', ...options };
}

export function oneOf<const V extends string>(values: readonly V[], options?: Traits): StringSchema & Of<V> {
  return { type: 'string', values, ...options };
}

export function integer(options?: Options<NumberSchema>): NumberSchema & Of<number> {
  return { type: 'integer', ...options };
}

export function boolean(options?: Traits): BooleanSchema & Of<boolean> {
  return { type: 'boolean', ...options };
}

export function list<S extends Schema>(item: S, options?: Options<ListSchema, 'item'>): ListSchema & Of<Infer<S>[]> {
  return { type: 'list', item, ...options };
}

export function set<S extends Schema>(item: S, options?: Options<ListSchema, 'item'>): ListSchema & Of<Infer<S>[]> {
  return list(item, { unordered: true, ...options });
}

export function map<S extends Schema>(value: S, options?: Traits): MapSchema & Of<Record<string, Infer<S>>> {
  return { type: 'map', value, ...options };
}

export function object<F extends Record<string, Schema>>(fields: F, options?: Traits): ObjectSchema & Of<ValuesOf<F>> {
  return { type: 'object', fields, ...options };
}

export function reference(
  target: Target,
  fills: string,
  options?: Options<ReferenceSchema, 'target' | 'fills'>,
): ReferenceSchema & Of<Reference> {
  return { type: 'reference', target, fills, ...options };
}

/** Required by the CRD too. Use it only where ACK's CRD requires the field. */
export function required<S extends Schema>(schema: S): S & Demanded {
  return { ...schema, required: 'api' };
}

/** Required by validation alone. */
export function needed<S extends Schema>(schema: S): S & Demanded {
  return { ...schema, required: 'ackord' };
}

export const referenceShape = object({
  from: needed(object({ name: needed(string({ minLength: 1 })), namespace: string() })),
});

/** The reference that a field holds, alone or as a list. */
export function referenceIn(field: Schema): ReferenceSchema | undefined {
  const inner = field.type === 'list' ? field.item : field;
  return inner.type === 'reference' ? inner : undefined;
}
