import type * as Sdk from '@aws-sdk/client-ec2';
import type { Live, Tags } from '../kind.ts';
import type { Change, Step } from '../plan/plan.ts';
import { tagSteps } from '../plan/tag-steps.ts';
import { tagsToAws } from '../tags.ts';
import { show } from '../values.ts';

type Commands = typeof Sdk;
export type Ec2Operation = { [K in keyof Commands]: K extends `${infer Name}Command` ? Name : never }[keyof Commands];
type CommandOf<Operation extends string> = Commands[`${Operation}Command` & keyof Commands];
type Shapes<Operation extends string> =
  CommandOf<Operation> extends new (...input: never[]) => {
    input: infer Input;
    resolveMiddleware(...all: never[]): (...all: never[]) => Promise<{ output: infer Output }>;
  }
    ? { input: Input & object; output: Output }
    : never;
export type Ec2Input<Operation extends Ec2Operation> = Shapes<Operation>['input'];
export type Ec2Output<Operation extends Ec2Operation> = Shapes<Operation>['output'];

type Purpose = Partial<Omit<Step, 'service' | 'operation' | 'input'>> & Pick<Step, 'description'>;

export function ec2Step<Operation extends Ec2Operation>(
  operation: Operation,
  input: NoInfer<Ec2Input<Operation>>,
  purpose: Purpose,
): Step {
  return { service: 'ec2', operation, input, changes: [], ...purpose };
}

/** The purpose of a step that sets one field. */
export function setting(field: string, wanted: unknown, actual: unknown): { description: string; changes: Change[] } {
  return { description: `set ${field} to ${show(wanted)}`, changes: [{ field, wanted, actual }] };
}

export function tagSpecifications(ResourceType: Sdk.ResourceType, tags: Tags): Sdk.TagSpecification[] {
  return [{ ResourceType, Tags: tagsToAws(tags) }];
}

export function retagEc2(live: Live, set: Tags, remove: readonly string[]): Step[] {
  const Resources = [live.id];
  return tagSteps(live, set, remove, {
    set: { service: 'ec2', operation: 'CreateTags', input: { Resources, Tags: tagsToAws(set) } },
    remove: { service: 'ec2', operation: 'DeleteTags', input: { Resources, Tags: remove.map((Key) => ({ Key })) } },
  });
}
