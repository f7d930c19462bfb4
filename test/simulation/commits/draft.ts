import type { Dice } from '../dice.ts';
import { cidrIn, isObject, LIST_SIZE, namesOf, rulesOf, sortOf, wordsOf, YES, type Layout } from './layout.ts';

export const CIDRS = ['172.16.0.0/12', '172.16.0.0/16', '172.16.1.0/24', '172.17.0.0/16', '192.0.2.0/24'];

/** The NAT gateways' subnet and its tables, which only some moves touch. */
export const isPublic = (name: string) => name.includes('-public');

export type Move = (draft: Draft) => void;

/** A part of a network, and the things that people do to it. */
export interface Theme {
  sorts: string[];
  start: Move;
  moves: Move[];
}

/** A layout that is being edited. A move that finds nothing to work on does nothing. */
export class Draft {
  readonly dice: Dice;
  readonly layout: Layout;

  constructor(dice: Dice, layout: Layout = {}) {
    this.dice = dice;
    this.layout = structuredClone(layout);
  }

  any = (...sorts: string[]): string | undefined => this.dice.pick(namesOf(this.layout, ...sorts));

  /** One of these names but `name`. It is made, empty, if the layout lacks it. */
  another(name: string | undefined, names: string[]): string {
    const other = this.dice.pick(names.filter((each) => each !== name));
    this.layout[other] ??= {};
    return other;
  }

  anySlot(sorts: string[], accept = (_key: string) => true) {
    const slots = namesOf(this.layout, ...sorts).flatMap((name) =>
      Object.entries(this.layout[name]!).map(([key, value]) => ({ name, key, value })),
    );
    return this.dice.pick(slots.filter(({ key }) => accept(key))) as (typeof slots)[number] | undefined;
  }

  /** Gives every slot whose key names `from` a twin that names `to`, unless that slot is taken. */
  twinSlots(from: string, to: string): void {
    for (const slots of namesOf(this.layout, 'group', 'table').map((name) => this.layout[name]!)) {
      for (const [key, value] of Object.entries(slots))
        if (wordsOf(key).includes(from)) slots[key.replace(from, to)] ??= value;
    }
  }

  /** Removes an object, with the slots and the rules that name it. */
  drop(name: string | undefined): void {
    if (!name) return;
    delete this.layout[name];
    for (const slots of Object.values(this.layout)) {
      if (slots.rules)
        slots.rules = rulesOf(slots)
          .filter((rule) => !wordsOf(rule).includes(name))
          .join();
      for (const [key, value] of Object.entries(slots))
        if (value === name || wordsOf(key).includes(name)) delete slots[key];
    }
  }

  /** Sometimes removes an object that nothing names any longer. */
  dropIfUnused(name: string | undefined): void {
    const words = Object.values(this.layout).flatMap((slots) => Object.entries(slots).flat().flatMap(wordsOf));
    if (name && isObject(name) && !words.includes(name) && this.dice.chance(0.5)) this.drop(name);
  }

  get isValid(): boolean {
    const fits = (list: string) => Object.keys(this.layout[list]!).length <= LIST_SIZE;
    return namesOf(this.layout, 'list').every(fits) && Object.keys(this.layout.service ?? { group: YES }).length > 0;
  }
}

/** Takes a slot from one thing and gives it to another of its sort, which sometimes gives one back. */
export const moveSlot =
  (sort: string, names: string[]): Move =>
  (draft) => {
    const slot = draft.anySlot([sort]);
    if (!slot) return;
    const { layout, dice } = draft;
    const other = draft.another(slot.name, names);
    const [returned] = dice.chance(0.3) ? dice.shuffle(Object.entries(layout[other]!)) : [];
    delete layout[slot.name]![slot.key];
    if (returned) delete layout[other]![returned[0]];
    const cidr = cidrIn(slot.key);
    layout[other]![cidr && dice.chance(0.2) ? slot.key.replace(cidr, dice.pick(CIDRS)) : slot.key] = slot.value;
    if (returned) layout[slot.name]![returned[0]] = returned[1];
    if (sort === 'list' && dice.chance(0.8)) draft.twinSlots(slot.name, other);
  };

export const dropSlot =
  (...sorts: string[]): Move =>
  (draft) => {
    const slot = draft.anySlot(sorts);
    if (slot) delete draft.layout[slot.name]![slot.key];
  };

export const addCidr =
  (sort: string): Move =>
  ({ any, layout, dice }) => {
    const name = any(sort);
    if (name) layout[name]![dice.pick(CIDRS)] = YES;
  };

/** Takes a CIDR out of a prefix list, and gives it to the groups and tables that use the list. */
export const inlineEntry: Move = (draft) => {
  const entry = draft.anySlot(['list']);
  if (!entry) return;
  delete draft.layout[entry.name]![entry.key];
  draft.twinSlots(entry.name, entry.key);
  if (Object.keys(draft.layout[entry.name]!).length === 0 && draft.dice.chance(0.5)) draft.drop(entry.name);
};

/** Takes a CIDR from a rule or a route, and puts it in a prefix list that then stands in its place. */
export const listEntry =
  (lists: string[]): Move =>
  (draft) => {
    const slot = draft.anySlot(['group', 'table'], (key) => CIDRS.includes(cidrIn(key)!));
    if (!slot || isPublic(slot.name)) return;
    const [list, cidr, slots] = [draft.another(undefined, lists), cidrIn(slot.key)!, draft.layout[slot.name]!];
    draft.layout[list]![cidr] = YES;
    delete slots[slot.key];
    slots[slot.key.replace(cidr, list)] ??= slot.value;
  };

/** CIDRs that overlap no other, so that nothing can take over when one is removed. */
export function addLoners({ layout, dice }: Draft): void {
  for (const [index, name] of namesOf(layout, 'group', 'list', 'table').entries()) {
    const cidr = `203.0.113.${index}/32`;
    if (isPublic(name) || !dice.chance(0.6)) continue;
    if (sortOf(name) === 'table') layout[name]![cidr] = 'vpn';
    else layout[name]![sortOf(name) === 'group' ? `in 22 ${cidr}` : cidr] = YES;
  }
}

export const dropLoner: Move = (draft) => {
  const slot = draft.anySlot(['group', 'list', 'table'], (key) => key.endsWith('/32'));
  if (slot) delete draft.layout[slot.name]![slot.key];
};
