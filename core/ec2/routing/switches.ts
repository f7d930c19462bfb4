import type { Change } from '../../plan/plan.ts';
import * as s from '../../schema/schema.ts';
import { compact } from '../../values.ts';

type Position = 'enable' | 'disable';

/** The `enable` or `disable` options of a transit gateway or its attachment: the SDK's name, and AWS's default. */
type Table<Name extends string> = Record<Name, readonly [member: string, initially: Position]>;
type Options<Name extends string> = Partial<Record<Name, Position>>;

interface Switches<Name extends string> {
  fields: Record<Name, s.StringSchema & s.Of<Position>>;
  resets: Record<`options.${string}`, Position>;
  /** Those that are set and differ from `actual`, as members of a call and as changes. */
  toSet(wanted?: Options<Name>, actual?: Options<Name>): { members: object; changes: Change[] };
}

export function switches<Name extends string>(table: Table<Name>): Switches<Name> {
  const names = Object.keys(table) as Name[];
  const fieldOf = (name: Name): s.Schema =>
    s.oneOf(['enable', 'disable'], { description: `Default ${table[name][1]}.` });
  return {
    fields: Object.fromEntries(names.map((name) => [name, fieldOf(name)])) as Switches<Name>['fields'],
    resets: Object.fromEntries(names.map((name) => [`options.${name}`, table[name][1]])),
    toSet(wanted = {}, actual = {}) {
      const changed = names.filter((name) => wanted[name] && wanted[name] !== actual[name]);
      return {
        members: Object.fromEntries(changed.map((name) => [table[name][0], wanted[name]])),
        changes: changed.map((name) => ({ field: `options.${name}`, wanted: wanted[name], actual: actual[name] })),
      };
    },
  };
}

/** Undefined when no member is set, so that a call carries no empty structure. */
export function unlessEmpty<Members extends object>(members: Members): Members | undefined {
  const present = compact(members);
  return Object.keys(present).length > 0 ? present : undefined;
}
