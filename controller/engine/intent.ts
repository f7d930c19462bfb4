import { ANNOTATION, isRegion } from '../../core/directives.ts';
import { isFields } from '../../core/values.ts';
import { idOf } from './objects.ts';
import type { Pass } from './pass.ts';

/** The last create that was about to be sent. It is an annotation, so that it outlives a lost status. */
export interface Intent {
  uid?: string;
  account: string;
  region: string;
  token: string;
  /** A digest of the call and of `replaces`. The token is reused only while it stays the same. */
  request: string;
  /** The id of a resource that was deleted from outside. */
  replaces?: string;
  /** Removed again if AWS refused the call outright. */
  sentAt?: number;
}

export function intentOf({ object: { metadata } }: Pass): Intent | undefined {
  try {
    const intent: unknown = JSON.parse(metadata.annotations?.[ANNOTATION.createIntent] ?? 'null');
    // A manifest exported from a cluster carries another object's intent.
    if (!isFields(intent) || intent.uid !== metadata.uid) return undefined;
    // Whoever may edit the object may edit this, and the region becomes part of a host name.
    return typeof intent.region === 'string' && isRegion(intent.region) ? (intent as unknown as Intent) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether a create went out so lately that reads may not show its resource yet. */
export function isCreateRecent(pass: Pass): boolean {
  const { clock, settings } = pass.runtime;
  return clock.now() < (intentOf(pass)?.sentAt ?? -Infinity) + settings.consistencyWindowMs;
}

/** Whether a recent create may have made a resource whose id we do not have. */
export function isOutcomeUnknown(pass: Pass): boolean {
  const id = idOf(pass.kind, pass.object);
  return isCreateRecent(pass) && (id === undefined || id === intentOf(pass)?.replaces);
}
