import type { Family } from '../cidr.ts';
import type { Tags } from '../kind.ts';
import type { Ledger } from './ledger.ts';
import type { Block } from './plan.ts';

export interface PrefixListFacts {
  name?: string;
  family: Family;
  /** How many rules it counts as. Unknown for an AWS-managed list whose weight is not in our table. */
  cost?: number;
}

/** What a plan needs to know beyond its own resource. Looked up only when there is something to write. */
export interface Facts {
  /** Rules per group, direction and family. `assumed` when it could not be looked up. */
  ruleQuota?: { value: number; assumed: boolean };
  prefixLists?: Readonly<Record<string, PrefixListFacts>>;
  /** The capacity units that the wanted WAF rules need. */
  capacity?: number;
  /** The VPC of a new public NAT gateway, if it has no internet gateway. */
  vpcWithoutGateway?: string;
  /** A new group in such a VPC starts with egress to `::/0` too. Only a preview, which cannot read it back, needs this. */
  vpcHasIpv6?: boolean;
}

export interface PlanContext {
  /** The owner and holder tags. */
  identityTags: Tags;
  /** Sent with a create, under the spec's own tags. */
  defaultTags: Tags;
  ledger: Ledger;
  /** Stand-ins for references that have no value yet. */
  unresolved: ReadonlyMap<string, Block>;
  /** Values of references whose target is not ready to be used. */
  unready: ReadonlyMap<string, Block>;
  facts: Facts;
  /** Undeclared group rules whose description starts with one of these belong to another controller. */
  keptRuleMarkers: readonly string[];
  /** Dotted paths under spec that are sent with the create and never reconciled. */
  ignoredFields: readonly string[];
  /** The plan hash that `ackord/allow-disruption` names. */
  allowedDisruption?: string;
  /** The stand-in for the object that has this id or ARN, so that consent does not depend on ids. */
  objectNameOf?: (id: string) => string | undefined;
  /** A change that AWS refused halfway, by its steps' `abandons`. A plan undoes it, and does not begin it again. */
  abandoned?: { change: string; message: string };
}

export const DEFAULT_KEPT_RULE_MARKERS: readonly string[] = ['elbv2.k8s.aws/'];

export function planContext(given: Partial<PlanContext> = {}): PlanContext {
  return {
    identityTags: {},
    defaultTags: {},
    ledger: {},
    unresolved: new Map(),
    unready: new Map(),
    facts: {},
    keptRuleMarkers: DEFAULT_KEPT_RULE_MARKERS,
    ignoredFields: [],
    ...given,
  };
}
