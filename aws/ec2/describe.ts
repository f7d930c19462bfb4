import type { Filter, Tag } from '@aws-sdk/client-ec2';
import type { Ec2Input, Ec2Operation, Ec2Output } from '../../core/ec2/calls.ts';
import { OWNER_TAG } from '../../core/identity.ts';
import type { TaggedSpec } from '../../core/kind.ts';
import type { Adapter } from '../adapter.ts';
import type { Gateway } from '../gateway.ts';
import { ParsedItems } from './parsed-items.ts';

const MAX_FILTER_LENGTH = 255;

export function readEc2<Operation extends Ec2Operation>(
  aws: Gateway,
  operation: Operation,
  input: NoInfer<Ec2Input<Operation>>,
): Promise<Ec2Output<Operation>> {
  return aws.read({ service: 'ec2', operation, input });
}

/** The SDK drops a member that a call does not have, and the call would then list everything. */
const NAME_FILTERS_IN_SINGULAR = new Set(['DescribeNatGateways', 'DescribeFlowLogs']);

/** A call that lists one sort of thing. */
export interface Listing<Item> {
  operation: string;
  /** Every page, for the given input. */
  all(aws: Gateway, input?: object): Promise<Item[]>;
  /** All that the region has. An item that is as it was the last time is the same object again, so none may be changed. */
  whole(aws: Gateway, betweenPages?: () => Promise<void>): Promise<Item[]>;
}

/** `pageSize` is the call's largest `MaxResults`; undefined for one that does not page. */
export function listing<Operation extends Ec2Operation, Item>(
  operation: Operation,
  itemsOf: (output: Ec2Output<Operation>) => Item[] | undefined,
  pageSize: number | undefined,
): Listing<Item> {
  const read = async (
    aws: Gateway,
    input: object,
    betweenPages?: () => Promise<void>,
    parsed?: ParsedItems,
  ): Promise<Item[]> => {
    const items: Item[] = [];
    let NextToken: string | undefined;
    do {
      const page = await aws.read<Ec2Output<Operation> & { NextToken?: string }>({
        service: 'ec2',
        operation,
        input: { ...input, MaxResults: pageSize, NextToken },
        parsed,
      });
      for (const item of itemsOf(page) ?? []) items.push(item);
      NextToken = page.NextToken || undefined;
      if (NextToken) await betweenPages?.();
    } while (NextToken);
    return items;
  };
  return {
    operation,
    all: (aws, { Filters, ...rest }: { Filters?: Filter[] } = {}) =>
      read(aws, { ...rest, [NAME_FILTERS_IN_SINGULAR.has(operation) ? 'Filter' : 'Filters']: Filters }),
    async whole(aws, betweenPages) {
      const last = aws.state(read, (): { parsed?: ParsedItems } => ({}));
      const parsed = new ParsedItems(last.parsed);
      const items = await read(aws, {}, betweenPages, parsed);
      parsed.finish();
      last.parsed = parsed;
      return items;
    },
  };
}

export function filter(Name: string, values: readonly string[]): Filter {
  return { Name, Values: values.map(patternOf) };
}

/** One value that is too long, as an owner tag can be, fails the call for its whole batch. So it matches by its start. */
function patternOf(value: string): string {
  // Left alone, * and ? in a name would be wildcards.
  const escaped = value.replace(/[*?\\]/g, '\\$&');
  if (escaped.length <= MAX_FILTER_LENGTH) return escaped;
  return `${escaped.slice(0, MAX_FILTER_LENGTH - 1).replace(/\\+$/, '')}*`;
}

export type Lookup<Item> = (aws: Gateway, value: string) => Promise<Item[]>;

/**
 * Finds the items that have a value, with one call for all concurrent look-ups. It uses a filter, because one unknown
 * id fails a whole id list. With no `filterName`, for a call that lacks the filter, it lists everything.
 */
export function lookup<Item>(
  source: Listing<Item>,
  filterName: string | undefined,
  valuesOf: (item: Item) => string | undefined | readonly (string | undefined)[],
): Lookup<Item> {
  const batchKey = Symbol(source.operation);
  return (aws, value) =>
    aws.batched(batchKey, value, async (values) => {
      const found = new Map(values.map((wanted) => [wanted, [] as Item[]]));
      for (const item of await source.all(aws, filterName ? { Filters: [filter(filterName, values)] } : {})) {
        for (const own of new Set([valuesOf(item)].flat())) found.get(own ?? '')?.push(item);
      }
      return (wanted) => found.get(wanted) ?? [];
    });
}

export interface Described<Item> {
  source: Listing<Item>;
  idOf: (item: Item) => string | undefined;
  /** Undefined when the call has no filter on ids. */
  idFilter: string | undefined;
  /** False when the call has no filter on tags. */
  filtersOnTags?: boolean;
}

/** The reads of a kind that one Describe call lists. */
export function described<Item extends { Tags?: Tag[] }>({
  source,
  idOf,
  idFilter,
  filtersOnTags = true,
}: Described<Item>): Pick<Adapter<TaggedSpec, Item>, 'idOf' | 'get' | 'list' | 'search'> {
  const byId = lookup(source, idFilter, idOf);
  const ownerOf = (item: Item): string | undefined => item.Tags?.find((tag) => tag.Key === OWNER_TAG)?.Value;
  return {
    idOf: (item) => idOf(item) ?? '',
    get: async (aws, { id }) => (await byId(aws, id))[0],
    list: (aws, betweenPages) => source.whole(aws, betweenPages),
    search: lookup(source, filtersOnTags ? `tag:${OWNER_TAG}` : undefined, ownerOf),
  };
}
