import type { PolicyFlags } from '../core/lifecycle/policy.ts';
import type { PrefixListFacts } from '../core/plan/context.ts';
import type { Code } from './codes.ts';
import type { LiveTarget } from './live/live.ts';

/** The flags that say what to render. */
export interface SelectionFlags {
  app?: string[];
  excludeApp?: string[];
  /** Checkouts by URL. */
  repo?: Record<string, string>;
  generated?: string[];
  branch?: string;
  param?: string[];
  appName?: string;
  namespace?: string;
}

/** The flags of `ackord preview` that bear on the report. */
export interface PreviewOptions extends SelectionFlags, Partial<PolicyFlags> {
  base: string;
  live?: boolean;
  /** By destination. */
  cluster?: Record<string, LiveTarget>;
  accountRole?: Record<string, string>;
  argocdContext?: string;
  awsRegion?: string;
  sgRuleQuota?: number;
  prefixListWeight?: Record<string, PrefixListFacts>;
  wafLogs?: string[];
  failOn?: Code[];
}
