import { COMMON_GROUP } from '../core/common-kinds.ts';
import { API_VERSION, groupOf, type Kind } from '../core/kind.ts';
import { kinds } from '../core/kinds.ts';
import { likelyMeant } from '../core/problems.ts';
import { show } from '../core/values.ts';

/** A type of Kubernetes object. */
export interface ObjectType {
  name: string;
  group: string;
  plural: string;
  /** Absent for FieldExports, and for what other ACK controllers serve. */
  kind?: Kind;
}

export const FIELD_EXPORT: ObjectType = { name: 'FieldExport', group: COMMON_GROUP, plural: 'fieldexports' };

/** The types whose status the controller writes. */
export const OUR_TYPES: readonly ObjectType[] = [
  ...kinds.map((kind) => ({ name: kind.name, group: groupOf(kind), plural: kind.plural, kind })),
  FIELD_EXPORT,
];

export function ourType(name: string, group?: string): ObjectType | undefined {
  return OUR_TYPES.find((type) => type.name === name && (group ?? type.group) === type.group);
}

export function resourceOf({ group, plural }: ObjectType): { apiVersion: string; plural: string } {
  return { apiVersion: `${group}/${API_VERSION}`, plural };
}

/** As kubectl reads it: the kind or its plural, in any case, with or without the group. */
export function typeNamed(text: string): ObjectType {
  const spellingsOf = ({ name, plural, group }: ObjectType): string[] =>
    [name.toLowerCase(), plural].flatMap((one) => [one, `${one}.${group}`]);
  const type = OUR_TYPES.find((one) => spellingsOf(one).includes(text.toLowerCase()));
  if (type) return type;
  const names = OUR_TYPES.map(({ name }) => name);
  const meant = likelyMeant(text, names);
  const advice = meant ? `Did you mean ${meant}?` : `Its kinds are ${names.toSorted().join(', ')}.`;
  throw new Error(`ackord has no kind ${show(text)}. ${advice}`);
}
