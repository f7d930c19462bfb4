import { fail } from '../errors.ts';
import type { Context } from '../model.ts';
import { asUuid } from '../random.ts';
import { asSeen, staleCopies } from '../spans.ts';

/** Replaced and never mutated, so that a stale read can keep an earlier one. */
export interface Stored {
  type: 'WebACL' | 'RuleGroup' | 'IPSet' | 'RegexPatternSet';
  /** What the Get call returns. */
  body: any;
  LockToken: string;
  tags: { Key: string; Value: string }[];
  /** A web ACL's logging configurations, by log scope. */
  logging: Record<string, any>;
  /** The ARNs that a web ACL protects. */
  resources: string[];
}

export const objectStore = () => new Map<string, Stored>();
export const newUuid = (context: Context) => asUuid(context.hex(32));

export function invalid(reason: string): never {
  fail('WAFInvalidParameterException', `Error reason: ${reason}`);
}

export function nonexistent(): never {
  fail('WAFNonexistentItemException', "AWS WAF couldn't perform the operation because your resource doesn't exist.");
}

export function overLimit(what: string): never {
  fail('WAFLimitsExceededException', `AWS WAF couldn't perform the operation because you exceeded your limit: ${what}`);
}

export const scopePrefix = ({ region, account }: Context, scope: string) =>
  `arn:aws:wafv2:${region}:${account}:${scope === 'CLOUDFRONT' ? 'global' : 'regional'}/`;
export const typePrefix = (context: Context, scope: string, type: string) =>
  `${scopePrefix(context, scope)}${type.toLowerCase()}/`;

/** The objects under an ARN prefix, as this caller sees them. */
export const visible = (context: Context, prefix: string): Stored[] => [
  ...asSeen(context, context.state(objectStore), (arn) => arn.startsWith(prefix)).values(),
];

export const read = (context: Context, arn: string): Stored =>
  asSeen(context, context.state(objectStore), (each) => each === arn).get(arn) ?? nonexistent();

/** An object's true state, for a write that names it. `whileHidden` is the error while it has not spread yet. */
export function current(context: Context, arn: string, whileHidden: () => never = nonexistent) {
  const copy = context.direct ? undefined : context.state(staleCopies).current(arn, context.now());
  if (copy?.blocksWrites && copy.value === undefined) {
    context.state(staleCopies).countRead(arn);
    whileHidden();
  }
  return context.state(objectStore).get(arn) ?? nonexistent();
}

export const unavailable = () =>
  fail(
    'WAFUnavailableEntityException',
    "AWS WAF couldn't retrieve the resource that you requested. Retry your request.",
  );

/** Stores an object, or deletes it when `next` is undefined. */
export function save(context: Context, arn: string, next: Stored | undefined) {
  const objects = context.state(objectStore);
  if (context.stale) context.state(staleCopies).add(arn, objects.get(arn), context.stale, context.now());
  if (next) objects.set(arn, next);
  else objects.delete(arn);
}

/** A page in order of `keyOf`. Its marker is the last key, which WAF's lists return even when nothing follows. */
export function pageOf<T>(context: Context, { Limit = 100, NextMarker = '' }, all: T[], keyOf: (item: T) => string) {
  const rest = all.filter((item) => keyOf(item) > NextMarker).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const items = rest.slice(0, Math.min(Limit, context.settings.pageSize));
  return { items, marker: items.length > 0 ? keyOf(items.at(-1)) : undefined, more: rest.length > items.length };
}
