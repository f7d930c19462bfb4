import type { Kind, Live, TaggedSpec } from '../kind.ts';
import { KNOWN_LATER, type Change, type Step } from '../plan/plan.ts';
import { tagSteps } from '../plan/tag-steps.ts';
import * as s from '../schema/schema.ts';
import { tagsField, tagsFromAws, tagsToAws } from '../tags.ts';
import { compact, listed, type Fields } from '../values.ts';
import { CLOUDFRONT_REGION, type Address, type WafScope } from './fields.ts';
import { canonicalTree } from './model/canonical.ts';
import type { Model } from './model/model.ts';
import { keepingNewerSettings } from './newer-fields.ts';
import type { Rule } from './rules.ts';
import { lazy } from './model/walk.ts';

export interface WafSpec extends TaggedSpec {
  name: string;
  scope: WafScope;
  [field: string]: unknown;
}

/** What a List call says of a resource, and after a Get the rest of AWS's description beside it. */
export interface RawResource extends Address {
  ARN: string;
  LockToken: string;
  Description?: string;
  /** Whether the Get has been made. */
  described?: boolean;
  TagList?: { Key?: string; Value?: string }[];
}

interface Declaration {
  target: s.Target;
  /** As in a sentence: `web ACL`. */
  noun: string;
  /** The fields of the Create call, but for tags. */
  model: Model;
  /** Fields that no Create or Update call takes. */
  otherFields?(): Record<string, s.Schema>;
  /** Besides name and scope. */
  fixed?: string[];
  /** ACK lacks the whole kind. */
  addition?: boolean;
}

export const identityStatus = { id: s.string(), lockToken: s.string() };

export function wafStep(operation: string, input: object, description: string, changes: Change[] = []): Step {
  return { service: 'wafv2', operation, input, description, changes };
}

/** The token is that of the read which the plan came from, so AWS refuses the write if anything changed since. */
function lockedAddress({ id, spec, raw }: Live<WafSpec, RawResource>): Address & { LockToken: string } {
  return { Name: spec.name, Scope: spec.scope, Id: id, LockToken: raw?.LockToken ?? KNOWN_LATER };
}

export type Basics<Spec extends WafSpec, Raw extends RawResource> = Omit<Kind<Spec, Raw>, 'description' | 'spec'> &
  Required<Pick<Kind<Spec, Raw>, 'canonicalize'>> & {
    /** The one call that replaces all settings, when any differs. */
    update(spec: Spec, live: Live<Spec, Raw>): Step[];
    schema(): s.ObjectSchema;
  };

/** All that the four kinds have in common. Their calls differ only by the kind's name. */
export function basicsOf<Spec extends WafSpec, Raw extends RawResource = RawResource>(
  declaration: Declaration,
): Basics<Spec, Raw> {
  const { target, noun, model, addition } = declaration;
  const fixed = ['name', 'scope', ...(declaration.fixed ?? [])];
  const mutable = (spec: Spec): Fields =>
    Object.fromEntries(Object.entries(spec).filter(([key]) => !fixed.includes(key)));
  const schema = lazy(() =>
    s.object({ ...model.stored().fields, ...declaration.otherFields?.(), tags: tagsField }, { addition }),
  );

  return {
    name: target.kind,
    service: 'wafv2',
    plural: target.plural,
    schema,
    status: s.object(identityStatus),
    idField: 'id',
    columns: [{ name: 'ID', type: 'string', jsonPath: '.status.id' }],
    fixed,

    canonicalize: (spec, report) => canonicalTree(schema(), spec, ['spec'], report) as Spec,
    regionOf: ({ scope }) => (scope === 'CLOUDFRONT' ? CLOUDFRONT_REGION : undefined),
    occupies: ({ name, scope }) => ({ key: [name, scope] }),

    observe: (raw) => ({
      id: raw.Id,
      arn: raw.ARN,
      phase: 'ready',
      tags: tagsFromAws(raw.TagList),
      spec: model.fromAws({ ...raw, Description: raw.Description || undefined }) as Spec,
      raw,
    }),

    create(spec, { tags }) {
      const Tags = tagsToAws(tags);
      const input = compact({ ...model.toAws(spec), Tags: Tags.length > 0 ? Tags : undefined });
      return {
        step: wafStep(`Create${target.kind}`, input, `create ${noun} ${spec.name}`),
        // No call takes a client token, and AWS does not document that names are unique.
        repeatable: false,
        identify: ({ Summary }: { Summary?: Partial<RawResource> }) => ({ id: Summary?.Id, arn: Summary?.ARN }),
        initial: spec,
      };
    },

    update(spec, live) {
      const changes = model.differences(mutable(spec), mutable(live.spec));
      if (changes.length === 0) return [];
      const parts = new Set(changes.map(({ field }) => field.replace(/\..*/s, '')));
      const input = { ...lockedAddress(live), ...model.toAws(mutable(spec)) };
      const step = wafStep(
        `Update${target.kind}`,
        input,
        `update ${listed([...parts])} of ${noun} ${spec.name}`,
        changes,
      );
      return [live.raw ? keepingNewerSettings(step, live.raw, model, fixed) : step];
    },

    itemsOf: ({ spec }) => ({ rules: new Map((spec.rules as Rule[] | undefined)?.map((rule) => [rule.name, rule])) }),

    retag(live, set, remove) {
      const ResourceARN = live.arn;
      return tagSteps(live, set, remove, {
        set: { service: 'wafv2', operation: 'TagResource', input: { ResourceARN, Tags: tagsToAws(set) } },
        remove: { service: 'wafv2', operation: 'UntagResource', input: { ResourceARN, TagKeys: remove } },
      });
    },

    remove: (live) => [wafStep(`Delete${target.kind}`, lockedAddress(live), `delete ${noun} ${live.spec.name}`)],
  };
}

/** The kind, whose schema is built only once something asks for it. */
export function wafKind<Spec extends WafSpec, Raw extends RawResource>(
  basics: Basics<Spec, Raw>,
  own: Partial<Kind<Spec, Raw>> & Pick<Kind, 'description'>,
): Kind<Spec, Raw> {
  return {
    ...basics,
    ...own,
    get spec() {
      return basics.schema();
    },
  };
}
