import { digestOfText } from '../../core/values.ts';
import type { PlacedPass } from './pass.ts';

/**
 * All that goes into comparing an object with its resource, besides the object itself. The comparison is pure, so equal
 * inputs give an equal result. The large ones are held as they are: while unchanged they are shared from one sweep to
 * the next, so they cost no memory and compare at once.
 */
export function comparisonInputs({ desired, context, location, aws }: PlacedPass, raw: unknown): readonly unknown[] {
  const settings = Object.entries(context).map(([name, value]) => [name, value instanceof Map ? [...value] : value]);
  return [raw, desired, digestOfText(JSON.stringify([settings, location, aws.scope]))];
}
