import { placeOf } from '../analysis/inventory.ts';
import { ALL_OF, cidrsOf } from '../traffic/addresses.ts';
import { describePart, sameRanges, sizeOf, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { listed } from '../values.ts';
import type { End, Placement } from './ends.ts';
import type { Path, Reason, Step } from './path.ts';
import type { Question } from './walk.ts';

/** A reason with the file of the object that decides. */
export function describeReason({ text, resource }: Reason): string {
  const place = resource && placeOf(resource);
  return place ? `${text} (${place})` : text;
}

export function describeHop({ leg, answer, text }: Pick<Step, 'leg' | 'answer' | 'text'>, place?: string): string {
  const word = { yes: 'passes', no: 'BLOCKED', unknown: 'UNKNOWN' }[answer];
  return `${leg.padEnd(7)} ${word.padEnd(7)} ${text}${place ? ` (${place})` : ''}`;
}

export function describeStep(step: Step): string {
  return describeHop(step, step.resource && placeOf(step.resource));
}

/** The distinct reasons of some steps, as one sentence. */
export function describeSteps(steps: readonly Step[]): string {
  const texts = new Set(steps.map((step) => `${step.leg === 'reply' ? 'for the reply, ' : ''}${describeReason(step)}`));
  return [...texts].join('; ');
}

/** Some of the addresses in `whole`, in few words. */
export function describeAddresses(part: Ranges, whole: Ranges): string {
  const rest = subtract(whole, part);
  if (sizeOf(rest) < sizeOf(part) && whole.length > 1) return `all but ${listed(cidrsOf(rest), 3)}`;
  return listed(describePart(part, whole, cidrsOf).split(', '), 4);
}

/** An end, with the subnet and the addresses where they narrow it. */
export function describePlace(end: End, placement: Placement, addresses: Ranges, family: Path['family']): string {
  const { subnet } = placement;
  const whole = placement.addresses[family];
  const where = subnet && end.title !== subnet.title ? ` in ${subnet.title}` : '';
  if (sameRanges(addresses, whole)) return end.title + where;
  // With the addresses that AWS reserves, a part of a subnet reads as the CIDR that a rule names.
  const [first = 0n, last = 0n] = subnet?.hosts[family][0] ?? [];
  const padded = addresses.map(
    ([low, high]) => [low === first ? low - 4n : low, high === last ? high + 1n : high] as const,
  );
  return `${end.title}${where} (${subnet ? describeAddresses(union(padded), ALL_OF[family]) : describeAddresses(addresses, whole)})`;
}

export function describeEnds(
  ends: Record<'from' | 'to', End>,
  question: Question,
  path: Path,
): Record<'from' | 'to' | 'how', string> {
  return {
    from: describePlace(ends.from, question.from, path.source, path.family),
    to: describePlace(ends.to, question.to, path.destination, path.family),
    how: question.publicly ? ' by its public address' : path.family === 'IPv6' ? ' over IPv6' : '',
  };
}
