import { isDeepStrictEqual } from 'node:util';
import { fail } from '../errors.ts';
import { isRead, type Context, type Module } from '../model.ts';
import { staleCopies } from '../spans.ts';
import { filterMatcher, literalValues, tagReader } from './filters.ts';
import { beginTransition, countPendingReads, createdKind, finished, kindOfId, notFound, select } from './kinds.ts';
import type { Kind } from './kinds.ts';
import { page } from './paging.ts';
import { tagNewResource } from './tags.ts';
import { idsIn } from './twins.ts';

const describedKind = (context: Context) =>
  context.kinds.find(({ describe }) => describe.operation === context.operation);

function matcherFor(kind: Kind, filters: any[]) {
  return filterMatcher(filters, (name) => {
    if (name === kind.idFilter) return (item) => item[kind.id];
    return kind.filters?.[name] ?? (kind.noTagFilters ? undefined : tagReader(name, kind.tags));
  });
}

async function listItems(context: Context, kind: Kind, input: any) {
  const filters = input.Filters ?? input.Filter ?? [];
  const matches = matcherFor(kind, filters);
  const ids = input[kind.describe.ids];
  if (!ids) {
    return [
      ...(await select(context, kind, { ids: literalValues(filters, kind.idFilter), filters, matches })).values(),
    ];
  }
  if (input.MaxResults !== undefined) {
    fail('InvalidParameterCombination', `The parameter ${kind.describe.ids} cannot be used with MaxResults`);
  }
  const found = await select(context, kind, { ids });
  const missing = ids.find((id) => !found.has(id));
  if (missing !== undefined && !kind.describe.omitsUnknown) notFound(kind, missing);
  return [...found.values()].filter(matches);
}

async function describe(context: Context, kind: Kind, input: any) {
  const { list, pageSizes } = kind.describe;
  const { items: listed, NextToken } = await page(context, input, () => listItems(context, kind, input), pageSizes);
  const ids = listed.map((item) => item[kind.id]);
  // A later page shows its items as they are now, not as they were when the listing began.
  const items = input.NextToken ? [...(await select(context, kind, { ids })).values()] : listed;
  countPendingReads(context, ids);
  return { ...(typeof list === 'string' ? { [list]: items } : list(items, context)), NextToken };
}

/** Answers the Describe call of every declared kind. */
export const describes: Module = {
  service: 'ec2',
  around(input, context, next) {
    const kind = describedKind(context);
    return kind ? describe(context, kind, input) : next(input);
  },
};

/** Tags what a create call made, and starts its provisioning. */
function finishCreate(context: Context, kind: Kind, input: any, output: any) {
  const { result } = kind.create;
  const made = typeof result === 'string' ? [output[result] ?? []].flat() : [];
  const ids = typeof result === 'string' ? made.map((item) => item[kind.id]) : result(output);
  for (const id of ids) {
    tagNewResource(context, kind, id, input);
    if (kind.pending) beginTransition(context, kind, id, kind.pending);
    if (context.stale) context.state(staleCopies).add(id, undefined, context.stale, context.now());
  }
  if (typeof result !== 'string') return output;
  const items = made.map((item) => ({ ...finished(context, kind, item), ...kind.pending }));
  return { ...output, [result]: Array.isArray(output[result]) ? items : items[0] };
}

/** The true state of everything that this write might change. */
async function snapshot(context: Context, input: any) {
  const items = new Map<string, any>();
  const named = idsIn(input);
  for (const kind of context.kinds) {
    const ids = kind.changedBy?.test(context.operation)
      ? undefined
      : named.filter((id) => kindOfId(context, id) === kind);
    if (ids?.length === 0) continue;
    for (const [id, item] of await select(context.at(), kind, { ids })) items.set(id, item);
  }
  return items;
}

async function hidingChanges(context: Context, input: any, write: () => Promise<any>) {
  const before = await snapshot(context, input);
  const output = await write();
  const after = await snapshot(context, input);
  for (const [id, item] of before) {
    if (!isDeepStrictEqual(item, after.get(id))) context.state(staleCopies).add(id, item, context.stale, context.now());
  }
  return output;
}

function refuseInvisible(context: Context, { Filters: _filters, ...input }: any) {
  const copies = context.state(staleCopies);
  if (context.direct || copies.ids().length === 0 || describedKind(context)) return;
  for (const id of idsIn(input)) {
    const copy = copies.current(id, context.now());
    if (!copy || copy.value !== undefined || !(isRead(context.operation) || copy.blocksWrites)) continue;
    copies.countRead(id);
    notFound(kindOfId(context, id), id);
  }
}

/** What every declared kind gets around its writes. */
export const kindTreatment: Module = {
  service: 'ec2',
  async around(input, context, next) {
    refuseInvisible(context, input);
    const output = await (context.stale ? hidingChanges(context, input, () => next(input)) : next(input));
    const kind = createdKind(context);
    return kind ? finishCreate(context, kind, input, output) : output;
  },
};
