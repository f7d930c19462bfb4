import type { Scope } from '../core/lifecycle/place.ts';
import type { Service } from '../core/plan/plan.ts';
import type { ParsedItems } from './ec2/parsed-items.ts';

export type AwsService = Service | 'sts' | 'service-quotas';

export interface Call {
  service: AwsService;
  operation: string;
  input: object;
  /** For a page of an EC2 listing that is read again and again. A transport may ignore it. */
  parsed?: ParsedItems;
}

export type { Scope };

/** Sends one call, once. It rejects with the SDK's error. */
export type Transport = (call: Call) => Promise<object>;
