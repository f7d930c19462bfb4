import type { Named } from '../report.ts';

export type Effect = 'newlyBlocked' | 'newlyAllowed' | 'unknown';

/** The logged requests on which one rule has one effect. */
export interface RuleEffect {
  effect: Effect;
  /** The rule that newly stops them, that no longer does, or that cannot be judged. */
  rule: string;
  /** How it stops them, or stopped them. */
  action?: string;
  /** What allows them now, or which fact is missing. */
  reason?: string;
  records: number;
  /** The commonest. */
  requests: { method: string; path: string; records: number }[];
  countries: { country: string; records: number }[];
}

/** What a change does to the logged requests of one web ACL. */
export interface Replay extends Named, Record<Effect, number> {
  /** Its name in AWS. */
  webACL: string;
  records: number;
  unchanged: number;
  /** The share of records, of those that the base decides, in which its verdict is the logged one. */
  agreement: number | null;
  rules: RuleEffect[];
}

/** Rounded down, so that only all is 100%. */
export function percent(share: number): string {
  return `${Math.floor(share * 1000) / 10}%`;
}
