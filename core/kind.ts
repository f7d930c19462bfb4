import type { PlanContext } from './plan/context.ts';
import type { Items } from './plan/effects.ts';
import type { Block, PlanItem, Service, Step } from './plan/plan.ts';
import type { Reporter } from './problems.ts';
import type { ObjectSchema, Of } from './schema/schema.ts';
import type { Fields } from './values.ts';

export type Tags = Readonly<Record<string, string>>;

export interface TaggedSpec {
  tags?: { key: string; value?: string }[];
}

/** Where a resource is in AWS's own lifecycle. `gone` is one that is deleted but still listed. */
export type Phase = 'ready' | 'pending' | 'failed' | 'deleting' | 'gone';

/** A resource as AWS holds it. */
export interface Live<Spec = TaggedSpec, Raw = unknown> {
  id: string;
  arn?: string;
  phase: Phase;
  /** AWS's own words on the state, or on a change that failed. */
  notice?: string;
  tags: Tags;
  /** The canonical spec that describes it, with ids in place of references and no tags. */
  spec: Spec;
  /** What AWS returned. Absent when the state is assumed, as in an offline preview. */
  raw?: Raw;
}

export interface CreateContext extends PlanContext {
  tags: Tags;
  clientToken: string;
}

export interface Creation<Spec> {
  step: Step;
  /** Sending it twice cannot make two resources, because of a client token or a key that AWS keeps unique. */
  repeatable: boolean;
  identify(output: object): { id: string | undefined; arn?: string };
  /** The resource right after the call, from which a preview plans the follow-up calls. */
  initial: Spec;
  /** Why the call must not be sent. */
  block?: Block;
}

export interface DeleteContext {
  /** Ids of the other resources that are being deleted. */
  beingDeleted: ReadonlySet<string>;
}

export interface ImportContext extends Pick<PlanContext, 'keptRuleMarkers'> {
  account: string;
  region: string;
}

export interface Imported<Spec> {
  /** Laid over the observed spec. An undefined field is left out. */
  spec?: Partial<Spec>;
  /** What it is, if AWS made it by itself. It is then imported only when asked for by id. */
  builtIn?: string;
  /** What to check before the manifest is committed. */
  caution?: string;
}

/** All that is particular to a kind, as pure functions. In `create` and `update` the spec has its references resolved. */
export interface Kind<Spec extends TaggedSpec = TaggedSpec, Raw = unknown> {
  name: string;
  service: Service;
  plural: string;
  description: string;
  spec: ObjectSchema & Of<Spec>;
  /** The kind's own status fields, filled from AWS's description by name. */
  status: ObjectSchema;
  /** The status field that holds the AWS id, and the key for it in `adoption-fields`. */
  idField: string;
  /** ACK's printer columns. */
  columns: readonly { name: string; type: string; jsonPath: string }[];

  /** Checks across fields, and merges what has several spellings. Fields with an error of their own are undefined. */
  canonicalize?(spec: Spec, report: Reporter): Spec;
  /** What an unset field means. */
  defaults?(spec: Spec): Partial<Spec>;
  /** What an unset field means once a spec has set it. Until then AWS's value is left alone. Keys may be dotted. */
  resets?: Partial<Spec> & Record<`${string}.${string}`, unknown>;
  /** What the spec attaches, where others attach things too. The ledger keeps them, so that only ours are detached. */
  attachments?(spec: Spec, context: Pick<PlanContext, 'keptRuleMarkers'>, live?: Live<Spec, Raw>): string[] | undefined;
  /** Dotted paths that AWS cannot change. One that is set must match what `observe` gives. */
  fixed: readonly string[];
  /** Dotted paths that AWS can neither change nor read back. They must keep their first value. */
  createOnly?: readonly string[];

  observe(raw: Raw): Live<Spec, Raw>;
  /** Status fields that do not come from AWS's description by name. An undefined one is removed. */
  statusOf?(live: Live<Spec, Raw>, spec: Spec | undefined, context: PlanContext): Fields;
  /** Status fields that a sweep's cheaper read cannot give. They keep their value until the next full read. */
  fullReadStatus?: readonly string[];
  create(spec: Spec, context: CreateContext): Creation<Spec>;
  /** Everything but tags and fixed fields. It must propose nothing when the resource matches. */
  update?(spec: Spec, live: Live<Spec, Raw>, context: PlanContext): PlanItem[];
  /** The items of lists of structures, by the names that `update` gives them, each with all that it takes to put it back. */
  itemsOf?(live: Live<Spec, Raw>): Items;
  /** The calls that set and remove tags. */
  retag(live: Live<Spec, Raw>, set: Tags, remove: readonly string[]): Step[];
  /** Preparations, then the delete itself. None when AWS leaves nothing to delete. */
  remove(live: Live<Spec, Raw>, context: DeleteContext): Step[];

  /** What `ackord import` must know besides what `observe` gives. */
  imported?(live: Live<Spec, Raw>, context: ImportContext): Imported<Spec>;

  /** What AWS lets only one resource have: a key, or under that key, any address of some CIDRs. */
  occupies?(spec: Spec): { key: (string | undefined)[]; cidrs?: (string | undefined)[] };
  /** `update` is safe to call with stand-ins for unresolved references. Otherwise it waits for them all. */
  plansAroundUnresolved?: boolean;
  /** A new one would not be the same thing, so one that is deleted from outside is not made again. */
  irreplaceable?: boolean;
  /** For kinds that AWS takes longer to provision than the default deadline allows. */
  progressDeadlineMs?: number;
  /** The region that serves this spec, whatever the object's own. */
  regionOf?(spec: Spec): string | undefined;
}

export const API_VERSION = 'v1alpha1';

export function groupOf(kind: Pick<Kind, 'service'>): string {
  return `${kind.service}.services.k8s.aws`;
}

export function finalizerOf(kind: Pick<Kind, 'service' | 'name'>): string {
  return `finalizers.${groupOf(kind)}/${kind.name}`;
}
