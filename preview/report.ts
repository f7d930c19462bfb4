import type { Operation } from 'rfc6902';
import type { Family } from '../core/cidr.ts';
import type { Direction } from '../core/ec2/security-group/entries.ts';
import type { ObjectName } from '../core/identity.ts';
import type { Reason } from '../core/reasons.ts';
import type { TestResult } from '../plugin/tests/run.ts';
import type { Code, Severity } from './codes.ts';
import type { PathChange } from './paths/rows.ts';
import type { Replay } from './replay/report.ts';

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

/** An Application that the change reaches, or that it would reach if it were not `pinned` to another revision. */
export interface ApplicationReach {
  name: string;
  cluster: string;
  namespace: string;
  state: 'added' | 'removed' | 'changed' | 'pinned' | 'unknown';
  /** Its `targetRevision` on each side. */
  before?: string;
  after?: string;
  /** How many of `changes` are its objects'. */
  changes: number;
}

export interface Effects {
  findings: Finding[];
  applications: ApplicationReach[];
  tests: TestResult[];
  paths: PathChange[];
  traffic: Traffic[];
  routes: Route[];
  replays: Replay[];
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

/** What the report was made with. */
export interface Surroundings {
  /** Set when one cluster was read. */
  aws?: AwsReading;
  /** Set when the Applications have more than one destination. */
  awsByCluster?: (AwsReading & { cluster?: string })[];
  /** The versions of Helm and Kustomize, if they ran. */
  programs?: { helm?: string; kustomize?: string };
}

export interface Report extends Effects, Surroundings {
  version: 1;
  mode: 'offline' | 'live';
  base: string;
}

export function mergeEffects(parts: readonly Partial<Effects>[]): Effects {
  const all = <Key extends keyof Effects>(key: Key): Effects[Key] =>
    parts.flatMap((part): unknown[] => part[key] ?? []) as Effects[Key];
  return {
    findings: all('findings'),
    applications: all('applications'),
    tests: all('tests'),
    paths: all('paths'),
    traffic: all('traffic'),
    routes: all('routes'),
    replays: all('replays'),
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
