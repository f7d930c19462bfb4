import type { Live, Tags } from '../kind.ts';
import { listed } from '../values.ts';
import type { Step } from './plan.ts';

type Call = Pick<Step, 'service' | 'operation' | 'input'>;

/** The steps of `Kind.retag`, given a service's two calls. */
export function tagSteps(live: Live, set: Tags, remove: readonly string[], calls: { set: Call; remove: Call }): Step[] {
  const step = (call: Call, verb: string, keys: readonly string[]): Step[] => {
    const changes = keys.map((key) => ({ field: `tags.${key}`, wanted: set[key], actual: live.tags[key] }));
    return keys.length > 0 ? [{ ...call, description: `${verb} tags ${listed(keys)}`, changes }] : [];
  };
  return [...step(calls.set, 'set', Object.keys(set).sort()), ...step(calls.remove, 'remove', remove)];
}
