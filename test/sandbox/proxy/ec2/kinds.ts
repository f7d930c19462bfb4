import { AwsError, fail } from '../errors.ts';
import type { Context } from '../model.ts';
import { asSeen, PassingStates } from '../spans.ts';

/** Declaring a kind gives it AWS's id lookups, filters, paging, tags, slow provisioning and stale reads. */
export interface Kind {
  /** As in TagSpecifications. */
  resourceType: string;
  /** What precedes the last hyphen of an id. */
  idPrefix: string;
  /** The member that holds the id. */
  id: string;
  /** The member that holds the tags, if not `Tags`. */
  tags?: string;
  notFound: string;
  describe: {
    operation: string;
    /** The input's list of ids. */
    ids: string;
    /** The output's list, or a function that builds the output from a page of items. */
    list: string | ((items: any[], context: Context) => any);
    /** An unknown id gives an empty list, not `notFound`. */
    omitsUnknown?: boolean;
    /** The bounds of MaxResults, if not 5 and 1,000. */
    pageSizes?: [number, number];
  };
  /** `result` is the output's member for the new item or items, or a function that gives their ids. */
  create?: { operation: string; result: string | ((output: any) => string[]) };
  /** The filter on the id. It needs no entry in `filters`. */
  idFilter?: string;
  /** Each filter's value or values for an item. Any other filter is refused. */
  filters?: Record<string, (item: any) => unknown>;
  /** AWS lists no tag filter for this kind, so one is refused. */
  noTagFilters?: boolean;
  /** The items, when not moto's Describe. It may return more than `ids` and `filters` ask for. Never mutate one. */
  load?(context: Context, ids?: string[], filters?: any[]): any[] | Promise<any[]>;
  /** Corrects an item as loaded. */
  correct?(item: any, context: Context): any;
  /** Members that a new item shows for as long as `settings.provisioning` says. */
  pending?: object;
  /** Writes that change an item without naming its id, so that stale reads cover them too. */
  changedBy?: RegExp;
  /** For a kind that the proxy owns: makes moto's copy when a call to moto first names the item, and gives its id. */
  twin?(item: any, context: Context): Promise<string>;
}

export const tagStore = () => new Map<string, { Key: string; Value: string }[]>();
const amendments = () => new Map<string, object>();
const transitions = () => new PassingStates();

export const prefixOf = (id: string) => id.slice(0, id.lastIndexOf('-'));
export const kindOfId = (context: Context, id: string) =>
  context.kinds.find(({ idPrefix }) => idPrefix === prefixOf(id));
/** The kind that this call creates, if any. */
export const createdKind = (context: Context) =>
  context.kinds.find(({ create }) => create?.operation === context.operation);
export const newId = (context: Context, kind: Kind) => `${kind.idPrefix}-0${context.hex(16)}`;

export function notFound(kind: Kind, id: string): never {
  fail(kind.notFound, `The ${kind.resourceType} ID '${id}' does not exist`);
}

/** Lays members over an item from now on, for what moto forgets or gets wrong. */
export function amend(context: Context, id: string, members: object) {
  const all = context.state(amendments);
  all.set(id, { ...all.get(id), ...members });
}

/** Lays members over an item for as long as `settings.provisioning` says. The test's own writes finish at once. */
export function beginTransition(context: Context, kind: Kind, id: string, members: object) {
  const span = context.settings.provisioning[kind.resourceType];
  context.state(transitions).end(id);
  if (span && !context.direct) context.state(transitions).add(id, members, span, context.now());
}

async function loadFromMoto(context: Context, { describe }: Kind, ids?: string[]) {
  try {
    return (await context.moto(describe.operation, { [describe.ids]: ids }))[describe.list] ?? [];
  } catch (error) {
    if (!ids || !(error instanceof AwsError)) throw error;
    // One unknown id fails moto's whole call.
    return (await context.moto(describe.operation))[describe.list] ?? [];
  }
}

/** An item with its corrections, amendments, tags and passing state. */
export function finished(context: Context, kind: Kind, item: any) {
  const id = item[kind.id];
  const tags = context.state(tagStore).get(id);
  const amended = context.state(amendments).get(id);
  const passing = context.state(transitions).current(id, context.now())?.value;
  const corrected = kind.correct?.(item, context) ?? item;
  if (!tags && !amended && !passing) return corrected;
  const result = Object.assign({}, corrected, amended, passing);
  if (tags) result[kind.tags ?? 'Tags'] = tags;
  return result;
}

interface Selection {
  ids?: string[];
  filters?: any[];
  matches?: (item: any) => boolean;
}

/** The items that this caller sees, by id. Pass `context.at()` for the truth. */
export async function select(context: Context, kind: Kind, { ids, filters, matches }: Selection = {}) {
  const loaded = await (kind.load ? kind.load(context, ids, filters) : loadFromMoto(context, kind, ids));
  const named = ids && new Set(ids);
  const wanted = (id, item) => (named?.has(id) ?? prefixOf(id) === kind.idPrefix) && (matches?.(item) ?? true);
  const items = new Map<string, any>();
  for (const each of loaded) {
    const item = finished(context, kind, each);
    if (wanted(item[kind.id], item)) items.set(item[kind.id], item);
  }
  return asSeen(context, items, wanted);
}

/** The item's true state, or the kind's NotFound error. */
export const existing = async (context: Context, kind: Kind, id: string) =>
  (await select(context.at(), kind, { ids: [id] })).get(id) ?? notFound(kind, id);

export function countPendingReads(context: Context, ids: string[]) {
  if (!context.direct) for (const id of ids) context.state(transitions).countRead(id);
}

/** The values of a map of owned items, for a kind's `load`. */
export const pick = (items: Map<string, any>, ids?: string[]) =>
  ids ? ids.flatMap((id) => items.get(id) ?? []) : [...items.values()];
