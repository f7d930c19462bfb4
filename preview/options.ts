import type { DeletionPolicy } from '../core/directives.ts';
import type { PrefixListFacts } from '../core/plan/context.ts';
import type { Code } from './codes.ts';

/** The flags of `ackord preview` that bear on the report. */
export interface PreviewOptions {
  base: string;
  app?: string[];
  param?: string[];
  appName?: string;
  namespace?: string;
  live?: boolean;
  clusterId?: string;
  awsRegion?: string;
  deletionPolicy?: DeletionPolicy;
  sgRuleQuota?: number;
  prefixListWeight?: Record<string, PrefixListFacts>;
  failOn?: Code[];
}
