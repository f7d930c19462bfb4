import type { Change, Step } from '../plan/plan.ts';
import { listed, sameValue, show } from '../values.ts';
import { ec2Step, type Ec2Input, type Ec2Operation } from './calls.ts';

/** What a Modify call must send for one field. No value and no changes when the field is unset or matches. */
export interface Edit<Value> {
  value?: Value;
  changes: Change[];
}

export function edit<Value>(field: string, wanted: Value | undefined, actual: unknown): Edit<Value> {
  if (wanted === undefined || sameValue(wanted, actual)) return { changes: [] };
  return { value: wanted, changes: [{ field, wanted, actual }] };
}

function describeChange(change: Change): string {
  const { field, wanted, actual } = change;
  if (!('actual' in change)) return `add ${show(wanted)} to ${field}`;
  return 'wanted' in change ? `set ${field} to ${show(wanted)}` : `remove ${show(actual)} from ${field}`;
}

/** The one call that makes these edits and differences, or no call if there are none. */
export function modification<Operation extends Ec2Operation>(
  operation: Operation,
  input: NoInfer<Ec2Input<Operation>>,
  edits: readonly { changes: Change[] }[],
  traits?: Pick<Step, 'lane' | 'settles' | 'refusalNote'>,
): Step[] {
  const changes = edits.flatMap((each) => each.changes);
  if (changes.length === 0) return [];
  return [ec2Step(operation, input, { description: listed(changes.map(describeChange), 10), changes, ...traits })];
}
