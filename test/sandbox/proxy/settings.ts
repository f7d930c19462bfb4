import type { Span } from './spans.ts';

/** What a test may change, at the start or at any time after. Quotas start at AWS's defaults unless noted. */
export const defaultSettings = () => ({
  /** Enforce AWS's request rates, per account, region and action. */
  rateLimits: false,
  /** How long a resource of each tag resource type stays in progress. Without an entry, only the write's reply does. */
  provisioning: {} as Record<string, Span>,
  /** VPCs whose default group the caller cannot see, as in a shared VPC; `true` for all. */
  hiddenDefaultGroups: [] as string[] | true,
  /** What adding a CIDR that a prefix list already holds does. AWS's behaviour is unverified. */
  readdedPrefixListCidr: 'update' as 'update' | 'ignore' | 'refuse',
  /** The most items on a page, whatever the caller asks for. AWS may always return fewer. */
  pageSize: Infinity,
  /** Buckets and streams, by ARN, that a flow log finds missing. Any other exists. */
  missingLogDestinations: [] as string[],
  /** Instance profiles and roles, by name, that IAM has not spread yet. Any other exists. */
  unseenIamNames: [] as string[],
  /** Addresses, by allocation id, that a NAT gateway has only just let go. */
  lingeringAddresses: [] as string[],
  /** Instance types that AWS refuses: when one is set, or only when the instance is started. */
  refusedInstanceTypes: {} as Record<string, 'unknown' | 'unsupported' | 'no capacity'>,
  /** Instances, by id, with a volume whose key EC2 may not use. A start is accepted, and falls back to stopped. */
  instancesWithoutKey: [] as string[],
  /** Images, by id, that were deregistered. */
  deregisteredImages: [] as string[],
  /** Marketplace vendors of managed rule groups to which the account has not subscribed. */
  unsubscribedVendors: [] as string[],
  rulesPerGroup: 60,
  routesPerTable: 500,
  entriesPerAcl: 20,
  groupsPerRegion: 2500,
  prefixListsPerRegion: 100,
  /** AWS's default of 5 would stop tests that share a region. */
  vpcsPerRegion: Infinity,
  webACLsPerScope: 100,
  ruleGroupsPerScope: 100,
  ipSetsPerScope: 100,
  regexPatternSetsPerScope: 10,
  /** Whether WAF reads back the defaults that AWS documents but is not known to echo. */
  wafEchoesDefaults: true,
  /** Whether a regional ARN names something that a web ACL can protect. */
  wafResourceExists: (_arn: string): boolean => true,
});

export type Settings = ReturnType<typeof defaultSettings>;
