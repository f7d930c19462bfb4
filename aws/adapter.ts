import type { Kind, Live, TaggedSpec } from '../core/kind.ts';
import type { Dependent } from '../core/order/dependents.ts';
import type { Facts } from '../core/plan/context.ts';
import type { Ledger } from '../core/plan/ledger.ts';
import type { Step } from '../core/plan/plan.ts';
import type { BeforeSend, Gateway } from './gateway.ts';

export type { Dependent };

/** What is known of a resource before reading it. */
export interface Locator {
  id: string;
  arn?: string;
  /** The object's `adoption-fields`, until its ARN is known. */
  adoptionFields?: Readonly<Record<string, string>>;
}

export interface ReadRequest<Spec> {
  /** The wanted spec, so that optional reads are made only when it needs them. Absent when importing or deleting. */
  spec?: Spec;
  /** What earlier specs set, which may have to be undone. Given when deleting too; absent when importing. */
  ledger?: Ledger;
  /** A `sweep` only asks whether anything differs, and may use cheaper reads. Writes follow only a `full` read. */
  depth: 'sweep' | 'full';
}

/** How a kind is read from AWS. Nothing here may write, but for `perform`. Specs have their references resolved. */
export interface Adapter<Spec extends TaggedSpec = TaggedSpec, Raw = unknown> {
  kind: Kind<Spec, Raw>;
  idOf(raw: Raw): string;
  /** Undefined when AWS does not list it. */
  get(aws: Gateway, locator: Locator): Promise<Raw | undefined>;
  /** Every resource of the kind in the region, from a few paged reads. `betweenPages` is awaited where they are large. */
  list(aws: Gateway, betweenPages?: () => Promise<void>): Promise<Raw[]>;
  /** At least those that bear the owner tag. The caller checks the tag, and whether any other one collides. */
  search(aws: Gateway, owner: string, spec: Spec | undefined): Promise<Raw[]>;
  /** Those that may collide with the spec. Asked only after AWS has refused a create as a duplicate. */
  rivals?(aws: Gateway, spec: Spec): Promise<Raw[]>;
  /** Adds what the four calls above leave out. Undefined when the resource has vanished meanwhile. */
  complete?(aws: Gateway, raw: Raw, request: ReadRequest<Spec>): Promise<Raw | undefined>;
  /** Asked before a create, and when a plan made without them is not empty. */
  facts?(aws: Gateway, spec: Spec, live: Live<Spec, Raw> | undefined): Promise<Facts>;
  /** `thorough` asks for those too that are costly to find, and that AWS would itself refuse the delete for. */
  dependents?(aws: Gateway, live: Live<Spec, Raw>, options?: { thorough?: boolean }): Promise<Dependent[]>;
  /** In place of `aws.write`, for an adapter that must see a write or its reply. */
  perform?(aws: Gateway, step: Step, beforeSend: BeforeSend): Promise<object>;
}

export async function completed<Spec extends TaggedSpec, Raw>(
  adapter: Adapter<Spec, Raw>,
  aws: Gateway,
  raw: Raw | undefined,
  request: ReadRequest<Spec>,
): Promise<Raw | undefined> {
  return raw && adapter.complete ? adapter.complete(aws, raw, request) : raw;
}

export async function observe<Spec extends TaggedSpec, Raw>(
  adapter: Adapter<Spec, Raw>,
  aws: Gateway,
  raw: Raw | undefined,
  request: ReadRequest<Spec>,
): Promise<Live<Spec, Raw> | undefined> {
  const whole = await completed(adapter, aws, raw, request);
  return whole ? adapter.kind.observe(whole) : undefined;
}
