import { fail } from '../errors.ts';
import type { Context } from '../model.ts';

const cursors = () => new Map<string, any[]>();
const cursorsKept = 64;

/**
 * One page of a listing. The first call fixes the listing, and its tokens walk through that, so a page costs
 * no more than its size.
 */
export async function page(context: Context, input: any, list: () => any, [least, most] = [5, 1000]) {
  const { MaxResults, NextToken } = input;
  if (MaxResults < least || MaxResults > most) {
    fail('InvalidParameterValue', `Value (${MaxResults}) for parameter maxResults must be from ${least} to ${most}`);
  }
  const open = context.state(cursors);
  const [cursor, offset] = NextToken?.split(':') ?? [context.hex(16), 0];
  const all = NextToken ? open.get(cursor) : await list();
  if (!all) fail('InvalidPaginationToken', `The token '${NextToken}' is invalid`);
  const end = Number(offset) + Math.min(MaxResults ?? Infinity, context.settings.pageSize);
  const items = all.slice(Number(offset), end);
  if (end >= all.length) return { items };
  // Inserted anew, so that the listing longest unused is the one forgotten.
  open.delete(cursor);
  open.set(cursor, all);
  if (open.size > cursorsKept) open.delete(open.keys().next().value);
  return { items, NextToken: `${cursor}:${end}` };
}
