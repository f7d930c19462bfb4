import type { GetServiceQuotaResponse } from '@aws-sdk/client-service-quotas';
import { DEFAULT_RULE_QUOTA, RULE_QUOTA_CODE, weightOfAwsList } from '../../core/ec2/security-group/quota.ts';
import type { Facts, PrefixListFacts } from '../../core/plan/context.ts';
import { AwsError, tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { lookup } from './describe.ts';
import { prefixLists } from './listings.ts';

/** How many retry bases a quota is trusted for: half a minute by default, so that a raise shows at the next sweep. */
const QUOTA_LIFETIME = 30;

const listsById = lookup(prefixLists, 'prefix-list-id', (list) => list.PrefixListId);

type RuleQuota = NonNullable<Facts['ruleQuota']>;

export function ruleQuotaOf(aws: Gateway): Promise<RuleQuota> {
  const { ruleQuota, clock, retryBaseMs } = aws.options;
  if (ruleQuota !== undefined) return Promise.resolve({ value: ruleQuota, assumed: false });
  const cache = aws.state(ruleQuotaOf, (): { quota?: Promise<RuleQuota>; until: number } => ({ until: 0 }));
  if (!cache.quota || clock.now() >= cache.until) {
    cache.until = clock.now() + QUOTA_LIFETIME * retryBaseMs;
    cache.quota = askServiceQuotas(aws);
  }
  return cache.quota;
}

/** A rule change must not depend on this call, which many accounts deny or cannot reach. */
async function askServiceQuotas(aws: Gateway): Promise<RuleQuota> {
  const input = { ServiceCode: 'vpc', QuotaCode: RULE_QUOTA_CODE };
  const output = await aws
    .read<GetServiceQuotaResponse>({ service: 'service-quotas', operation: 'GetServiceQuota', input })
    .catch((error: unknown) => {
      if (!(error instanceof AwsError)) throw error;
    });
  const value = output?.Quota?.Value;
  return { value: value ?? DEFAULT_RULE_QUOTA, assumed: value === undefined };
}

export async function prefixListFacts(aws: Gateway, ids: readonly string[]): Promise<Record<string, PrefixListFacts>> {
  const weights = aws.options.prefixListWeights ?? {};
  const found = await Promise.all([...new Set(ids)].map((id) => listsById(aws, id))).catch(tolerate('denied'));
  return Object.fromEntries(
    (found ?? []).flat().map(({ PrefixListId: id = '', PrefixListName: name = '', ...list }) => {
      const cost = weights[id] ?? weights[name] ?? (list.OwnerId === 'AWS' ? weightOfAwsList(name) : list.MaxEntries);
      return [id, { name, cost, family: list.AddressFamily === 'IPv6' ? 'IPv6' : 'IPv4' }];
    }),
  );
}
