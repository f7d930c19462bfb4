import type { PolicyFlags } from '../core/lifecycle/policy.ts';
import type { PrefixListFacts } from '../core/plan/context.ts';
import type { Code } from './codes.ts';

/** The flags that say what to render. */
export interface SelectionFlags {
  app?: string[];
  param?: string[];
  appName?: string;
  namespace?: string;
}

/** The flags of `ackord preview` that bear on the report. */
export interface PreviewOptions extends SelectionFlags, Partial<PolicyFlags> {
  base: string;
  live?: boolean;
  awsRegion?: string;
  sgRuleQuota?: number;
  prefixListWeight?: Record<string, PrefixListFacts>;
  failOn?: Code[];
}
