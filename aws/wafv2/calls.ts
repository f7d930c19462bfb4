import type { Tag } from '@aws-sdk/client-wafv2';
import { CLOUDFRONT_REGION, type WafScope } from '../../core/wafv2/fields.ts';
import type { RawResource } from '../../core/wafv2/resource.ts';
import type { Gateway } from '../gateway.ts';

const PAGE_SIZE = 100;

export function readWaf<Output>(aws: Gateway, operation: string, input: object): Promise<Output> {
  return aws.read({ service: 'wafv2', operation, input });
}

async function allPages<Page, Item>(
  aws: Gateway,
  [operation, input]: [string, object],
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const all: Item[] = [];
  let NextMarker: string | undefined;
  do {
    const page = await readWaf<Page & { NextMarker?: string }>(aws, operation, {
      ...input,
      Limit: PAGE_SIZE,
      NextMarker,
    });
    const items = itemsOf(page) ?? [];
    all.push(...items);
    // The last page can carry a marker too.
    NextMarker = items.length > 0 ? page.NextMarker : undefined;
  } while (NextMarker);
  return all;
}

/** The summaries of a kind, in each scope that the region serves. */
export async function listSummaries(aws: Gateway, kind: string): Promise<RawResource[]> {
  const scopes: WafScope[] = aws.scope.region === CLOUDFRONT_REGION ? ['REGIONAL', 'CLOUDFRONT'] : ['REGIONAL'];
  const all: RawResource[] = [];
  for (const Scope of scopes) {
    const itemsOf = (page: Record<string, RawResource[]>): RawResource[] | undefined => page[`${kind}s`];
    const summaries = await allPages(aws, [`List${kind}s`, { Scope }], itemsOf);
    all.push(...summaries.map((summary) => ({ ...summary, Scope })));
  }
  return all;
}

export function listTags(aws: Gateway, ResourceARN: string): Promise<Tag[]> {
  const itemsOf = (page: { TagInfoForResource?: { TagList?: Tag[] } }): Tag[] | undefined =>
    page.TagInfoForResource?.TagList;
  return allPages(aws, ['ListTagsForResource', { ResourceARN }], itemsOf);
}

/** Runs the work of one `line` one at a time. Its calls then leave room under the rate limit for those of others. */
export function inTurn<Result>(aws: Gateway, line: unknown, work: () => Promise<Result>): Promise<Result> {
  const ends = aws.state(inTurn, () => new Map<unknown, Promise<unknown>>());
  const result = (ends.get(line) ?? Promise.resolve()).then(work);
  ends.set(line, Promise.allSettled([result]));
  return result;
}
