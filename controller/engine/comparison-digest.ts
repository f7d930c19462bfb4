import { hash } from 'node:crypto';
import type { PlacedPass } from './pass.ts';

/**
 * A digest of all that goes into comparing an object with its resource, besides the object itself: AWS's answer, the
 * resolved spec, the place, and the plan's whole context. The comparison is pure, so equal inputs give an equal result.
 */
export function comparisonDigest({ desired, context, location, aws }: PlacedPass, raw: unknown): string {
  const settings = Object.entries(context).map(([name, value]) => [name, value instanceof Map ? [...value] : value]);
  return hash('sha256', JSON.stringify([raw, desired, settings, location, aws.scope]), 'base64');
}
