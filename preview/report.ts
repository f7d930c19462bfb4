import type { Operation } from 'rfc6902';
import type { Family } from '../core/cidr.ts';
import type { Direction } from '../core/ec2/security-group/entries.ts';
import type { ObjectName } from '../core/identity.ts';
import type { Reason } from '../core/reasons.ts';
import type { Code, Severity } from './codes.ts';

// These types are the JSON format, which schemas/preview.schema.json describes.

/** `cluster` is set only when the Applications have more than one destination. */
export interface Named extends ObjectName {
  cluster?: string;
}

export interface Finding {
  severity: Severity;
  code: Code;
  message: string;
  object?: Named;
  file?: string;
  line?: number;
}

export type Action = 'create' | 'update' | 'move' | 'adopt' | 'observe' | 'delete' | 'retain';

export interface Call {
  service: string;
  operation: string;
  description: string;
  /** Within a wave, it is sent after the calls of earlier rounds that it depends on. The first is 1. */
  round?: number;
  /** It would be sent without this change too. */
  drift?: true;
}

export interface Calls {
  calls: Call[];
  /** Those that follow once the blocks are gone. */
  held: Call[];
  blocks: { reason: Reason; message: string }[];
}

export interface Change extends Named, Calls {
  action: Action;
  /** Null for an object that is pruned, which follows every wave. */
  wave: number | null;
  id?: string;
  patch: Operation[];
}

export interface Drift extends Named, Calls {}

export interface Traffic extends Named {
  effect: 'opens' | 'closes' | 'none';
  direction: Direction;
  ports: string;
  peer: string;
  internet: boolean;
  note?: string;
}

export interface Route extends Named {
  destination: string;
  before?: string;
  after?: string;
  note?: string;
}

export interface WafRule extends Named {
  /** Absent for a setting of the web ACL itself. */
  rule?: string;
  change: 'added' | 'removed' | 'changed';
  fields: { field: string; before?: string; after?: string }[];
}

/** The addresses of an IP set or a prefix list, or the patterns of a regex set. */
export interface Entries extends Named {
  added: string[];
  removed: string[];
}

export interface LoadBalancerRules extends Named {
  ingresses: string[];
  /** Null when the Ingresses bring their own groups. */
  rules: string[] | null;
}

export interface Quota extends Named {
  direction: Direction;
  family: Family;
  before: number;
  after: number;
  limit: number;
  arithmetic: string;
  /** False when a list's cost is unknown, so that `after` is a lower bound. */
  exact: boolean;
}

export interface Effects {
  findings: Finding[];
  traffic: Traffic[];
  routes: Route[];
  waf: WafRule[];
  entries: Entries[];
  loadBalancers: LoadBalancerRules[];
  quotas: Quota[];
  changes: Change[];
  drift: Drift[];
}

export interface AwsReading {
  account: string;
  regions: string[];
  clusterId?: string;
  calls: number;
}

export interface Report extends Effects {
  version: 1;
  mode: 'offline' | 'live';
  base: string;
  aws?: AwsReading;
}

export function mergeEffects(parts: readonly Partial<Effects>[]): Effects {
  const all = <Key extends keyof Effects>(key: Key): Effects[Key] =>
    parts.flatMap((part): unknown[] => part[key] ?? []) as Effects[Key];
  return {
    findings: all('findings'),
    traffic: all('traffic'),
    routes: all('routes'),
    waf: all('waf'),
    entries: all('entries'),
    loadBalancers: all('loadBalancers'),
    quotas: all('quotas'),
    changes: all('changes'),
    drift: all('drift'),
  };
}

export function hasChanges({ changes, loadBalancers }: Effects): boolean {
  return changes.length + loadBalancers.length > 0;
}
