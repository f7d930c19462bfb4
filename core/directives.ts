import { parseDuration } from './duration.ts';
import type { Kind } from './kind.ts';
import { likelyMeant, Reporter, type Problem } from './problems.ts';
import type { Schema } from './schema/schema.ts';
import { parseTimestamp, timestamp } from './timestamp.ts';
import { isFields, show, type Path } from './values.ts';

export const ANNOTATION = {
  region: 'services.k8s.aws/region',
  deletionPolicy: 'services.k8s.aws/deletion-policy',
  readOnly: 'services.k8s.aws/read-only',
  adoptionPolicy: 'services.k8s.aws/adoption-policy',
  adoptionFields: 'services.k8s.aws/adoption-fields',
  adopted: 'services.k8s.aws/adopted',
  ignoreFieldDrift: 'services.k8s.aws/ignore-field-drift',
  allowDisruption: 'ackord/allow-disruption',
  progressDeadline: 'ackord/progress-deadline',
  paused: 'ackord/paused',
  keepDriftUntil: 'ackord/keep-drift-until',
  movedFrom: 'ackord/moved-from',
  deletionProtection: 'ackord/deletion-protection',
  /** Any new value asks for a pass at once, and clears backoff and the breaker. */
  reconcileAt: 'ackord/reconcile-at',
  /** On a ConfigMap or Secret: the other namespaces whose FieldExports may write to it. */
  acceptExportsFrom: 'ackord/accept-exports-from',
  /** The `searchString` values that are meant as bytes although they are not text. Only the render reads it. */
  searchBytes: 'ackord/search-bytes',
  /** On a FieldExport: its source or target comes in a later sync wave, so waiting for it must hold no wave. */
  waitsForLaterWave: 'ackord/waits-for-later-wave',
  /** Written by the controller before each create. */
  createIntent: 'ackord/create-intent',
} as const;

export type DeletionPolicy = 'delete' | 'retain';

/** What an object's annotations ask for. */
export interface Directives {
  region?: string;
  deletionPolicy?: DeletionPolicy;
  readOnly: boolean;
  adoptionPolicy?: 'adopt' | 'adopt-or-create';
  adoptionFields?: Record<string, string>;
  adopted: boolean;
  /** Dotted paths under spec. */
  ignoredFields: string[];
  allowedDisruption?: string;
  progressDeadlineMs?: number;
  paused: boolean;
  /** In UTC and whole seconds. */
  keepDriftUntil?: string;
  /** The object's former name; the namespace is its own unless given. */
  movedFrom?: { namespace?: string; name: string };
  deletionProtection: boolean;
  reconcileAt?: string;
}

type Annotations = Readonly<Record<string, string | undefined>>;
type Read<T> = (text: string, path: Path, report: Reporter) => T | undefined;

/** As in ACK, anything but `delete` retains: a misspelling must not delete. */
export function deletionPolicyOf(text: string): DeletionPolicy {
  return text === 'delete' ? 'delete' : 'retain';
}

export function isRegion(text: string): boolean {
  return /^[a-z]{2,4}(-[a-z]+)+-\d+$/.test(text);
}

export function readDirectives(
  kind: Kind,
  annotations: Annotations = {},
): { directives: Directives; problems: Problem[] } {
  const report = new Reporter();
  const read = <T>(key: string, reader: Read<T>): T | undefined => {
    const text = annotations[key];
    return text ? reader(text, pathOf(key), report) : undefined;
  };
  const directives: Directives = {
    region: read(ANNOTATION.region, readRegion),
    deletionPolicy: read(ANNOTATION.deletionPolicy, readDeletionPolicy) ?? misplacedRetention(annotations, report),
    readOnly: read(ANNOTATION.readOnly, readSwitch) ?? false,
    adoptionPolicy: read(ANNOTATION.adoptionPolicy, readAdoptionPolicy),
    adoptionFields: read(ANNOTATION.adoptionFields, readAdoptionFields),
    adopted: annotations[ANNOTATION.adopted]?.toLowerCase() === 'true',
    ignoredFields: read(ANNOTATION.ignoreFieldDrift, (text, path) => readIgnoredFields(kind, text, path, report)) ?? [],
    allowedDisruption: annotations[ANNOTATION.allowDisruption],
    progressDeadlineMs: read(ANNOTATION.progressDeadline, readDeadline),
    paused: read(ANNOTATION.paused, readSwitch) ?? false,
    keepDriftUntil: read(ANNOTATION.keepDriftUntil, readTime),
    movedFrom: read(ANNOTATION.movedFrom, readFormerName),
    deletionProtection: read(ANNOTATION.deletionProtection, readSwitch) ?? false,
    reconcileAt: annotations[ANNOTATION.reconcileAt],
  };
  if (directives.adoptionPolicy === 'adopt' && !directives.adopted && !directives.adoptionFields?.[kind.idField]) {
    const fix = `set it to {"${kind.idField}": "<id>"}`;
    report.error(pathOf(ANNOTATION.adoptionFields), 'must name the resource to adopt', fix);
  }
  reportUnknown(annotations, report);
  return { directives, problems: report.problems };
}

/** With no spec, an object that adopts or only reads merely observes its resource. */
export function observesOnly(directives: Directives, spec: unknown): boolean {
  const hasSpec = isFields(spec) && Object.keys(spec).length > 0;
  return !hasSpec && (directives.readOnly || directives.adoptionPolicy === 'adopt');
}

/** On a Namespace the key starts with a service. Whoever copies that `retain` to an object must not lose the resource. */
function misplacedRetention(annotations: Annotations, report: Reporter): DeletionPolicy | undefined {
  const misplaced = Object.entries(annotations).filter(
    ([key, text]) => text && key.endsWith(`.${ANNOTATION.deletionPolicy}`),
  );
  const retains = misplaced.some(([, text = '']) => deletionPolicyOf(text) === 'retain');
  for (const [key] of misplaced) {
    const message = `is the key for a Namespace; here it ${retains ? 'retains all the same' : 'has no effect'}`;
    report.warn(pathOf(key), message, `write ${ANNOTATION.deletionPolicy}`);
  }
  return retains ? 'retain' : undefined;
}

function pathOf(key: string): Path {
  return ['metadata', 'annotations', key];
}

/** A misspelt guard, such as a deletion protection that protects nothing, must not pass in silence. */
function reportUnknown(annotations: Annotations, report: Reporter): void {
  const known: string[] = Object.values(ANNOTATION);
  for (const key of Object.keys(annotations)) {
    const isOurs = key.startsWith('ackord/');
    if (known.includes(key) || !(isOurs || key.startsWith('services.k8s.aws/'))) continue;
    const meant = likelyMeant(key, known);
    report[isOurs ? 'error' : 'warn'](pathOf(key), 'is not a known annotation', meant && `did you mean ${meant}?`);
  }
}

const readRegion: Read<string> = (text, path, report) =>
  isRegion(text) ? text : report.error(path, `${show(text)} is not a region`, 'write it like eu-west-1');

const readDeletionPolicy: Read<DeletionPolicy> = (text, path, report) => {
  if (text !== 'delete' && text !== 'retain') report.warn(path, `${show(text)} retains`, 'write delete or retain');
  return deletionPolicyOf(text);
};

/** Each switch is a guard, so an unreadable one is an error and counts as on. */
const readSwitch: Read<boolean> = (text, path, report) => {
  if (!/^(true|false)$/i.test(text)) report.error(path, `must be "true" or "false", not ${show(text)}`);
  return text.toLowerCase() !== 'false';
};

const readAdoptionPolicy: Read<Directives['adoptionPolicy']> = (text, path, report) =>
  text === 'adopt' || text === 'adopt-or-create'
    ? text
    : report.error(path, `${show(text)} is not a policy`, 'use adopt or adopt-or-create');

const readAdoptionFields: Read<Record<string, string>> = (text, path, report) => {
  try {
    const fields: unknown = JSON.parse(text);
    if (isFields(fields) && Object.values(fields).every((value) => typeof value === 'string')) {
      return fields as Record<string, string>;
    }
    return report.error(path, 'must be a JSON object of strings');
  } catch (error) {
    return report.error(path, `is not JSON: ${(error as Error).message}`);
  }
};

const readDeadline: Read<number> = (text, path, report) =>
  parseDuration(text) ?? report.error(path, `${show(text)} is not a duration`, 'write it like 90s or 30m');

const readTime: Read<string> = (text, path, report) => {
  const time = parseTimestamp(text);
  if (time !== undefined) return timestamp(time);
  return report.error(
    path,
    `${show(text)} is not a time`,
    'write a date, a time and a zone, like 2030-01-31T18:00:00Z',
  );
};

const readFormerName: Read<Directives['movedFrom']> = (text, path, report) => {
  const [, namespace, name] = /^(?:([a-z\d-]+)\/)?([a-z\d.-]+)$/.exec(text) ?? [];
  return name ? { namespace, name } : report.error(path, `${show(text)} is not NAME or NAMESPACE/NAME`);
};

function readIgnoredFields(kind: Kind, text: string, path: Path, report: Reporter): string[] {
  const known = Object.keys(kind.spec.fields);
  return text
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean)
    .flatMap((entry) => {
      const [root, field = '', ...rest] = entry.split('.');
      if (root === 'spec' && known.includes(field)) {
        if (hasPath(kind.spec, [field, ...rest])) return [[field, ...rest].join('.')];
        const fix = `check its spelling, or name all of spec.${field}; a path cannot lead into a list`;
        return report.error(path, `${show(entry)} is not a field of spec`, fix) ?? [];
      }
      const meant = likelyMeant(field || entry, known);
      return report.error(path, `${show(entry)} is not a field of spec`, meant && `did you mean spec.${meant}?`) ?? [];
    });
}

/** A path that leads nowhere would ignore nothing, and what it was meant to leave to others would be overwritten. */
function hasPath(schema: Schema | undefined, [name, ...rest]: string[]): boolean {
  if (name === undefined) return schema !== undefined;
  if (schema?.type === 'map') return hasPath(schema.value, rest);
  return schema?.type === 'object' && hasPath(schema.fields[name], rest);
}
