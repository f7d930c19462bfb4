import type { Kind, Live, TaggedSpec } from '../kind.ts';
import { asSet, compact, digest, valueAt } from '../values.ts';
import { planContext, type PlanContext } from './context.ts';

/** What a plan must remember of earlier specs, because AWS cannot tell. Kept in the object's status. */
export interface Ledger {
  /** Tag keys that a spec set. Only these are ever removed; any other tag is someone else's. */
  tags?: string[];
  /** Those of the kind's `resets` fields that a spec set. */
  fields?: string[];
  /** The kind's `attachments` that a spec listed. */
  attachments?: string[];
  /** A digest of each `createOnly` field, as first seen. */
  createdWith?: Record<string, string>;
}

/** The ledger of a resource that has converged on this spec. */
export function ledgerOf<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  context: Pick<PlanContext, 'keptRuleMarkers'> = planContext(),
  live?: Live<Spec>,
): Ledger {
  const createOnly = kind.createOnly?.map((field) => [field, digest(valueAt(spec, field))] as const);
  return compact({
    tags: merged(spec.tags?.map((tag) => tag.key)),
    fields: merged(Object.keys(kind.resets ?? {}).filter((field) => valueAt(spec, field) !== undefined)),
    attachments: merged(kind.attachments?.(spec, context, live)),
    createdWith: createOnly && Object.fromEntries(createOnly),
  });
}

/** The ledger of a resource on its way to a spec, which may hold parts of both. */
export function ledgerBetween({ fixed }: Pick<Kind, 'fixed'>, earlier: Ledger, later: Ledger): Ledger {
  // No call sets a fixed field. If a refused one were remembered, its revert would be refused as a removal.
  const settable = later.fields?.filter((field) => !fixed.some((one) => `${field}.`.startsWith(`${one}.`)));
  return compact({
    tags: merged(earlier.tags, later.tags),
    fields: merged(earlier.fields, settable),
    attachments: merged(earlier.attachments, later.attachments),
    createdWith: later.createdWith && { ...later.createdWith, ...earlier.createdWith },
  });
}

function merged(a: string[] = [], b: string[] = []): string[] | undefined {
  return a.length + b.length > 0 ? asSet([...a, ...b]) : undefined;
}
