import type { Step } from '../plan/plan.ts';
import { isFields, listed, sameValue, type Fields } from '../values.ts';
import type { Model } from './model/model.ts';

/** In what WAF is sent or returns, holds the members of a structure that AWS added after our SDK was released. */
export const NEWER = '$newer';

/** The paths of the members that the SDK lacks. */
export function newerFieldsIn(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => newerFieldsIn(item, itemPath(path, item, index)));
  if (!isStructure(value)) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    name === NEWER
      ? Object.keys(inner as Fields).map((member) => memberPath(path, member))
      : newerFieldsIn(inner, memberPath(path, name)),
  );
}

/**
 * WAF's writes replace everything, so they take along the members of `held` that the SDK lacks. Where the edit leaves
 * one no place, the step needs consent, and names it.
 */
export function keepingNewerFields(step: Step, held: Fields): Step {
  if (newerFieldsIn(held).length === 0) return step;
  const lost: string[] = [];
  const input = carry(step.input, held, '', lost) as object;
  if (lost.length === 0) return { ...step, input };
  const disruption =
    `The update would drop ${listed(lost)}, which AWS holds and this version of ackord does not know. ` +
    'Upgrade ackord, or keep the part of the spec that holds it.';
  return { ...step, input, disruption };
}

/** The same for the Update call of a kind whose settings `model` describes. */
export function keepingNewerSettings(step: Step, description: object, model: Model, fixed: readonly string[]): Step {
  const settings = Object.keys(model.stored().fields).filter((field) => !fixed.includes(field));
  const replaced = new Set(['name', NEWER, ...settings].map((name) => name.toLowerCase()));
  const held = Object.fromEntries(Object.entries(description).filter(([name]) => replaced.has(name.toLowerCase())));
  const sentRules = (step.input as { Rules?: Fields[] }).Rules;
  // A rule that the spec drops takes all its fields with it.
  const heldRules = (held.Rules as Fields[] | undefined)?.filter((rule) =>
    sentRules?.some(({ Name }) => Name === rule.Name),
  );
  if (newerFieldsIn(heldRules).length === 0) return keepingNewerFields(step, { ...held, Rules: undefined });
  // One that it leaves as it is goes back as it came, since its operands may be in another order than ours.
  const isSameRule = (a: Fields, b: Fields): boolean =>
    a.Name === b.Name && model.differences(model.fromAws({ Rules: [a] }), model.fromAws({ Rules: [b] })).length === 0;
  const Rules = sentRules?.map((rule) => heldRules?.find((other) => isSameRule(rule, other)) ?? rule);
  return keepingNewerFields({ ...step, input: { ...step.input, Rules } }, { ...held, Rules: heldRules });
}

function carry(sent: unknown, held: unknown, path: string, lost: string[]): unknown {
  const fields = newerFieldsIn(held, path);
  if (fields.length === 0) return sent;
  if (Array.isArray(sent) && Array.isArray(held)) return carryItems(sent, held, path, lost);
  if (!isStructure(sent) || !isStructure(held) || isOtherChoice(sent, held)) {
    lost.push(...fields);
    return sent;
  }
  const carried = Object.entries(held).map(([name, inner]) => [
    name,
    name === NEWER ? inner : carry(sent[name], inner, memberPath(path, name), lost),
  ]);
  return { ...sent, ...Object.fromEntries(carried.filter(([, inner]) => inner !== undefined)) };
}

/** A structure with nothing but newer members is a new sort of statement or action, and excludes the one that is sent. */
function isOtherChoice(sent: Fields, held: Fields): boolean {
  return Object.keys(held).every((name) => name === NEWER) && Object.keys(sent).some((name) => name !== NEWER);
}

function carryItems(sent: unknown[], held: unknown[], path: string, lost: string[]): unknown[] {
  const result = [...sent];
  for (const [index, item] of held.entries()) {
    const place = sent.findIndex((other) => isSameItem(other, item));
    if (place < 0) lost.push(...newerFieldsIn(item, itemPath(path, item, index)));
    else result[place] = carry(sent[place], item, itemPath(path, item, index), lost);
  }
  return result;
}

function isSameItem(sent: unknown, held: unknown): boolean {
  return nameOf(held) === undefined ? sameValue(knownPart(sent), knownPart(held)) : nameOf(sent) === nameOf(held);
}

function knownPart(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(knownPart);
  if (!isStructure(value)) return value instanceof Uint8Array ? Buffer.from(value).toString('base64') : value;
  const known = Object.entries(value).filter(([name]) => name !== NEWER);
  return Object.fromEntries(known.map(([name, inner]) => [name, knownPart(inner)]));
}

export function isStructure(value: unknown): value is Fields {
  return isFields(value) && !(value instanceof Uint8Array);
}

function nameOf(item: unknown): string | undefined {
  return isFields(item) ? (item.Name as string | undefined) : undefined;
}

function memberPath(path: string, name: string): string {
  return path ? `${path}.${name}` : name;
}

function itemPath(path: string, item: unknown, index: number): string {
  return `${path}[${nameOf(item) ?? index}]`;
}
