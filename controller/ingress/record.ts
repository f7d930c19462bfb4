import { ANNOTATION } from '../../core/directives.ts';
import { sortedBy } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';

export const OPT_IN = 'ackord/ingress-health';

/** An Ingress has no conditions, and a health script can read no other object, so the record is in annotations. */
const KEYS = {
  version: 'ackord/ingress-version',
  outcome: 'ackord/ingress-outcome',
  message: 'ackord/ingress-message',
  cursor: 'ackord/ingress-cursor',
};

export const OUTCOMES = ['Pending', 'Deployed', 'QuotaExceeded', 'DeployFailed', 'NoOutcome'] as const;

export interface Verdict {
  outcome: (typeof OUTCOMES)[number];
  message: string;
}

export interface Cursor {
  /** The Ingress's resourceVersion when this version was first seen. */
  ingress: number;
  /** The resourceVersion of the last Event that is accounted for. */
  event: number;
  seenAt: number;
  writtenAt: number;
}

export interface DeployRecord extends Verdict {
  version: string;
  cursor: Cursor;
}

export function isOptedIn({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[OPT_IN] === 'true';
}

/** All that the load balancer controller acts on. The health script builds the same text, and has no hash function. */
export function versionOf({ metadata: { uid, generation, annotations = {} } }: KubeObject): string {
  const counts = (key: string): boolean =>
    key.startsWith('alb.ingress.kubernetes.io/') ||
    ['kubernetes.io/ingress.class', ANNOTATION.reconcileAt].includes(key);
  const lines = Object.entries(annotations).flatMap(([key, value]) => (counts(key) ? `${key}=${value}` : []));
  return [`${uid} ${generation}`, ...sortedBy(lines, String)].join('\n');
}

export function hasRecord({ metadata }: KubeObject): boolean {
  return Object.values(KEYS).some((key) => metadata.annotations?.[key] !== undefined);
}

/** Undefined when the record is absent, damaged or about another version. */
export function currentRecord(ingress: KubeObject): DeployRecord | undefined {
  const annotations = ingress.metadata.annotations ?? {};
  const version = versionOf(ingress);
  const outcome = OUTCOMES.find((known) => known === annotations[KEYS.outcome]);
  const numbers = /^(\d+) (\d+) (\d+) (\d+)$/.exec(annotations[KEYS.cursor] ?? '');
  if (annotations[KEYS.version] !== version || !outcome || !numbers) return undefined;
  const at = (index: number): number => Number(numbers[index]);
  const cursor = { ingress: at(1), event: at(2), seenAt: at(3), writtenAt: at(4) };
  return { version, outcome, message: annotations[KEYS.message] ?? '', cursor };
}

/** For a merge patch. With no record, it removes them. */
export function annotationsOf(record: DeployRecord | undefined): Record<string, string | null> {
  if (!record) return Object.fromEntries(Object.values(KEYS).map((key) => [key, null]));
  const { ingress, event, seenAt, writtenAt } = record.cursor;
  return {
    [KEYS.version]: record.version,
    [KEYS.outcome]: record.outcome,
    [KEYS.message]: record.message,
    [KEYS.cursor]: [ingress, event, seenAt, writtenAt].join(' '),
  };
}
