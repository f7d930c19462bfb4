import type { Kind, Live } from '../kind.ts';
import { stableJson, type Fields } from '../values.ts';
import type { Change, Step } from './plan.ts';

/** Names a field of a resource, or one item of a list, such as a rule, a route or a tag. */
export interface PartName {
  field: string;
  item?: string;
}

/** What a step does to one part. */
export interface Effect extends PartName {
  /** AWS loses a value by it, which `text` gives in full. */
  isLoss: boolean;
  text: string;
}

/** By field, and then by the name that a step's changes give the item. */
export type Items = Record<string, ReadonlyMap<string, unknown>>;

/** Items that are nothing but their name. */
export function namedItems(names: readonly string[] = []): Map<string, string> {
  return new Map(names.map((name) => [name, name]));
}

/** An item's name with the description that someone gave it. */
export function described(name: string, description: string | undefined): string {
  return description ? `${name}, described as ${JSON.stringify(description)}` : name;
}

export function itemsOf(kind: Kind, live: Live): Items {
  const plainLists = Object.entries(kind.spec.fields).flatMap(([field, schema]) =>
    schema.type === 'list' && schema.item.type === 'string'
      ? [[field, namedItems((live.spec as Fields)[field] as string[] | undefined)] as const]
      : [],
  );
  return { ...Object.fromEntries(plainLists), tags: new Map(Object.entries(live.tags)), ...kind.itemsOf?.(live) };
}

/** Values come from the step's changes, which conceal user data, and from the items. Losses come first. */
export function effectsOf({ changes, auxiliary }: Step, items: Items): Effect[] {
  if (auxiliary) return [];
  const effects = changes.flatMap((change) => {
    const list = Object.hasOwn(items, change.field) ? items[change.field] : undefined;
    return list ? listEffects(change, list) : [valueEffect(change, items)];
  });
  return effects.toSorted((a, b) => Number(b.isLoss) - Number(a.isLoss));
}

function listEffects({ field, wanted, actual }: Change, list: ReadonlyMap<string, unknown>): Effect[] {
  const [coming, leaving] = [wanted, actual].map((side) => new Set([side ?? []].flat().map(textOf))) as [
    Set<string>,
    Set<string>,
  ];
  return [
    ...[...leaving]
      .filter((item) => !coming.has(item))
      .map((item) => ({ field, item, isLoss: true, text: `removed from ${field}: ${textOf(list.get(item) ?? item)}` })),
    ...[...coming]
      .filter((item) => !leaving.has(item))
      .map((item) => ({ field, item, isLoss: false, text: `added to ${field}: ${item}` })),
  ];
}

function valueEffect({ field, wanted, actual }: Change, items: Items): Effect {
  const part = partAt(field, items);
  if (actual === undefined) return { ...part, isLoss: false, text: `set ${field} to ${JSON.stringify(wanted)}` };
  const text =
    wanted === undefined
      ? `removed ${field}: ${JSON.stringify(actual)}`
      : `changed ${field} from ${JSON.stringify(actual)} to ${JSON.stringify(wanted)}`;
  return { ...part, isLoss: true, text };
}

/** A path is like `tags.team`, `rules[block].action` or `options.dnsSupport`. */
function partAt(path: string, items: Items): PartName {
  const [, field = path, rest = ''] = /^(\w+)(.*)$/s.exec(path) ?? [];
  if (field === 'tags') return { field, item: rest.slice(1) };
  return { field, item: Object.hasOwn(items, field) ? /^\[(.*?)\]/s.exec(rest)?.[1] : undefined };
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : stableJson(value);
}
