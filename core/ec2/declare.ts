import type { Tag } from '@aws-sdk/client-ec2';
import type { Kind, Live, Phase, TaggedSpec } from '../kind.ts';
import { fromAws } from '../schema/from-aws.ts';
import type { Target } from '../schema/schema.ts';
import { tagsFromAws } from '../tags.ts';
import { compact } from '../values.ts';
import { retagEc2 } from './calls.ts';

/** What one item of a Describe call says, beyond the spec fields that have the SDK's names. */
interface Description<Spec> {
  id: string | undefined;
  arn?: string;
  /** Default `ready`. */
  phase?: Phase;
  notice?: string;
  /** Laid over the fields that were taken by name. An undefined one is removed. */
  spec?: Partial<Spec>;
}

type Derived = 'name' | 'plural' | 'idField' | 'service' | 'retag' | 'observe';

interface Declaration<Spec extends TaggedSpec, Raw> extends Omit<Kind<Spec, Raw>, Derived> {
  /** Gives the kind its name, plural and id field. */
  target: Target;
  see(raw: Raw): Description<Spec>;
}

/** An EC2 kind that is tagged the usual way and whose spec mostly has the names of its description. */
export function ec2Kind<Spec extends TaggedSpec, Raw extends { Tags?: Tag[] }>(
  declaration: Declaration<Spec, Raw>,
): Kind<Spec, Raw> {
  const { target, spec: schema } = declaration;
  return {
    ...declaration,
    name: target.kind,
    plural: target.plural,
    idField: target.field.replace('status.', ''),
    service: 'ec2',
    retag: retagEc2,
    observe(raw): Live<Spec, Raw> {
      const { id = '', phase = 'ready', spec, ...rest } = declaration.see(raw);
      const byName = fromAws(schema, { ...raw, Tags: undefined }) as Spec;
      return { ...rest, id, phase, tags: tagsFromAws(raw.Tags), spec: compact({ ...byName, ...spec }), raw };
    },
  };
}

/** The phase of an AWS state, whatever its case. One that is not listed, as a new one would be, is `pending`. */
export function phaseIn(states: Partial<Record<Phase, readonly string[]>>, state = ''): Phase {
  const phases = Object.keys(states) as Phase[];
  const matches = (listed: string): boolean => listed.toLowerCase() === state.toLowerCase();
  return phases.find((phase) => states[phase]?.some(matches)) ?? 'pending';
}
