import type { Scope } from '../core/lifecycle/place.ts';
import type { Service } from '../core/plan/plan.ts';

export type AwsService = Service | 'sts' | 'service-quotas';

export interface Call {
  service: AwsService;
  operation: string;
  input: object;
}

export type { Scope };

/** Sends one call, once. It rejects with the SDK's error. */
export type Transport = (call: Call) => Promise<object>;
