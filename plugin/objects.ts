import { ANNOTATION, observesOnly, readDirectives, type Directives } from '../core/directives.ts';
import { createsResource } from '../core/fit/declared.ts';
import { misfitsAmong } from '../core/fit/misfits.ts';
import { API_VERSION, groupOf, type Kind, type TaggedSpec } from '../core/kind.ts';
import { findKind, kinds } from '../core/kinds.ts';
import { likelyMeant, Reporter, type Problem as FieldProblem } from '../core/problems.ts';
import { referencesOf, type ObjectReference } from '../core/references.ts';
import type { Authored } from '../core/schema/schema.ts';
import { readSpec, type SpecReading } from '../core/spec.ts';
import { compact, formatPath, stableJson, type Fields, type Path } from '../core/values.ts';
import type { Manifest } from './manifests.ts';
import { readMetadata } from './metadata.ts';
import type { Origin, Problem } from './problems.ts';
import { fieldsAt, stringAt } from './values.ts';

/** What the render knows of an object of one of our kinds. */
export interface Managed {
  kind: Kind;
  /** Canonical. Undefined for an object that has no spec and only observes its resource. */
  spec: TaggedSpec | undefined;
  directives: Directives;
  references: ObjectReference[];
}

export interface RenderedObject {
  /** As printed. */
  manifest: Fields;
  group: string;
  kind: string;
  /** The object's own, or else the application's. It means nothing for a cluster-scoped kind. */
  namespace: string;
  name: string;
  /** Its name before Kustomize renamed it. It is sure to be set only in a render that has tests. */
  writtenName?: string;
  /** The sync wave that Argo CD will give it. */
  wave: number;
  /** Where the object starts, or where a path in it was written. */
  originOf: (path?: Path) => Origin;
  /** The text of the unquoted boolean or number at a path. */
  textAt?: Manifest['textAt'];
  managed?: Managed;
}

export interface ObjectOptions {
  defaultNamespace: string;
  ackCompatible: boolean;
  merged?: boolean;
}

const OUR_GROUPS = new Set(kinds.map(groupOf));
const TOP_LEVEL = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];

function groupIn(object: Fields): string {
  const apiVersion = stringAt(object, 'apiVersion') ?? '';
  return OUR_GROUPS.has(apiVersion) ? apiVersion : apiVersion.replace(/\/?[^/]*$/, '');
}

export function isOurs(object: Fields): boolean {
  return OUR_GROUPS.has(groupIn(object));
}

export function problemIn(object: RenderedObject, { severity, path, message, fix }: FieldProblem): Problem {
  const title = `${object.kind} ${object.name}`.trim();
  return {
    severity,
    ...object.originOf(path),
    object: title,
    namespace: object.namespace,
    field: formatPath(path),
    message,
    fix,
  };
}

/** Validates and canonicalizes an object of our kinds. Any other is kept as it was read. */
export function readObject(source: Manifest, options: ObjectOptions, problems: Problem[]): RenderedObject {
  const report = new Reporter();
  const ours = isOurs(source.value);
  const manifest = ours ? { ...source.value, metadata: readMetadata(source, report) } : source.value;
  const object: RenderedObject = {
    manifest,
    group: groupIn(manifest),
    kind: stringAt(manifest, 'kind') ?? '',
    namespace: stringAt(manifest, 'metadata', 'namespace') ?? options.defaultNamespace,
    name: stringAt(manifest, 'metadata', 'name') ?? '',
    wave: 0,
    originOf: source.originOf,
    textAt: source.textAt,
  };
  const kind = ours ? kindOf(object, report) : checkForeign(object, report);
  if (kind) {
    object.managed = readManaged(kind, object, { ...options, source }, report);
    const { apiVersion, metadata } = manifest;
    object.manifest = compact({ apiVersion, kind: kind.name, metadata, spec: object.managed.spec });
  }
  for (const problem of report.problems) problems.push(problemIn(object, problem));
  return object;
}

function kindOf({ manifest, group, kind: name }: RenderedObject, report: Reporter): Kind | undefined {
  const kind = findKind(String(manifest.apiVersion), name);
  if (kind) return kind;
  const meant = likelyMeant(
    name,
    kinds.map((known) => known.name),
  );
  const namesake = kinds.find((known) => known.name === name);
  if (!namesake) return report.error(['kind'], `is not a kind of ${group}`, meant && `did you mean ${meant}?`);
  return report.error(['apiVersion'], `does not have this kind`, `write ${groupOf(namesake)}/${API_VERSION}`);
}

/** A slip in the group would pass one of our objects through unchecked, and have Argo CD prune the real one. */
function checkForeign({ manifest, kind: name, group }: RenderedObject, report: Reporter): undefined {
  if (stringAt(manifest, 'apiVersion') === undefined) return report.error(['apiVersion'], 'is required');
  const namesake = kinds.find((known) => known.name === name);
  if (!namesake || !/k8s\.aws/i.test(group) || /^[a-z\d]+\.services\.k8s\.aws$/.test(group)) return undefined;
  if (!likelyMeant(group, [groupOf(namesake)])) return undefined;
  return report.error(['apiVersion'], 'is not a known group', `write ${groupOf(namesake)}/${API_VERSION}`);
}

function readManaged(
  kind: Kind,
  { manifest, namespace }: RenderedObject,
  { source, ackCompatible, merged }: ObjectOptions & { source: Manifest },
  report: Reporter,
): Managed {
  for (const key of Object.keys(manifest).filter((name) => !TOP_LEVEL.includes(name))) {
    const meant = likelyMeant(key, TOP_LEVEL);
    const fix = Object.hasOwn(kind.spec.fields, key) ? 'indent it under spec' : meant && `did you mean ${meant}?`;
    report.error([key], 'is not a known field', fix);
  }
  const annotations = fieldsAt(manifest, 'metadata', 'annotations') as Record<string, string>;
  const { directives, problems } = readDirectives(kind, annotations);
  const { spec, additions, ...reading } = observesOnly(directives, manifest.spec)
    ? { spec: undefined, additions: [], problems: [] }
    : readSpecOf(kind, source, merged ? undefined : authoredOf(directives, annotations));
  for (const problem of [...problems, ...reading.problems]) report.problems.push(problem);
  if (ackCompatible) refuseAdditions(kind, additions, annotations, report);
  return { kind, spec, directives, references: spec ? referencesOf(kind, spec, namespace) : [] };
}

/** The spec of a read-only object is never sent, so AWS refuses nothing in it. */
function authoredOf(directives: Directives, annotations: Record<string, string>): Authored | undefined {
  if (directives.readOnly) return undefined;
  const searchBytes = annotations[ANNOTATION.searchBytes]?.split(/[\s,]+/) ?? [];
  return { createsResource: createsResource(directives), searchBytes };
}

/** What is left of a bare account id once Helm or Kustomize has read it as a decimal, octal or floating-point number. */
const REWRITTEN_NUMBER = /^(?:[1-9]\d{7,10}|[\d.]+e\+\d+)$/;

function readSpecOf(kind: Kind, { value, generated, textAt }: Manifest, authored?: Authored): SpecReading<TaggedSpec> {
  const suspects: { path: Path; text: string }[] = [];
  const sourceText = (path: Path): string | undefined => {
    const text = textAt(path);
    if (generated && text && REWRITTEN_NUMBER.test(text)) suspects.push({ path, text });
    return text;
  };
  const reading = readSpec(kind, value.spec, { sourceText, authored });
  // Number fields ask for the text too, and have no quotes in the canonical spec.
  for (const { path, text } of suspects.filter((suspect) => stableJson(reading.spec).includes(`"${suspect.text}"`))) {
    const message = `arrived as the number ${text}, which may not be what was written`;
    reading.problems.push({ severity: 'error', path, message, fix: 'put it in quotes, also in a values file' });
  }
  return reading;
}

function refuseAdditions(kind: Kind, additions: Path[], annotations: Fields, report: Reporter): void {
  const fix = 'do without it, or turn off the ack-compatible parameter';
  if (kind.spec.addition) report.error(['kind'], 'is not a kind that ACK has', fix);
  for (const path of additions) report.error(path, 'is not in the API of ACK, which would drop it', fix);
  for (const key of Object.keys(annotations).filter((name) => name.startsWith('ackord/'))) {
    report.warn(['metadata', 'annotations', key], 'means nothing to ACK');
  }
}

export function identityOf({
  group,
  kind,
  namespace,
  name,
}: Pick<RenderedObject, 'group' | 'kind' | 'namespace' | 'name'>): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/** Argo CD keeps the last of two objects with one name. Among our kinds that would silently drop a resource. */
export function reportDuplicates(objects: readonly RenderedObject[], problems: Problem[]): void {
  const seen = new Map<string, RenderedObject>();
  for (const object of objects.filter(({ name }) => name)) {
    const first = seen.get(identityOf(object));
    seen.set(identityOf(object), first ?? object);
    if (!first) continue;
    const { file, line } = first.originOf();
    problems.push(
      problemIn(object, {
        severity: object.managed ? 'error' : 'warning',
        path: ['metadata', 'name'],
        message: `is already declared at ${file}${line ? `:${line}` : ''}`,
        fix: 'rename or remove one of them',
      }),
    );
  }
}

/** Reports the objects of one cluster that do not fit those that they name. */
export function reportMisfits(objects: readonly RenderedObject[], problems: Problem[]): void {
  const declared = objects.flatMap((rendered) => {
    const { managed, namespace, name } = rendered;
    return managed ? [{ ...managed, namespace, name, rendered }] : [];
  });
  for (const { object, problem } of misfitsAmong(declared)) problems.push(problemIn(object.rendered, problem));
}
