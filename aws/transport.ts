import type { Service } from '../core/plan/plan.ts';

export type AwsService = Service | 'sts' | 'service-quotas';

export interface Call {
  service: AwsService;
  operation: string;
  input: object;
}

/** Where calls go, and as whom. */
export interface Scope {
  account: string;
  region: string;
  partition: string;
  roleArn?: string;
  endpoint?: string;
}

/** Sends one call, once. It rejects with the SDK's error. */
export type Transport = (call: Call) => Promise<object>;
