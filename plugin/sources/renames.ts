import { referencesOf } from '../../core/references.ts';
import { mapValues } from '../../core/schema/map-values.ts';
import type { Reference } from '../../core/schema/schema.ts';
import { readSpec } from '../../core/spec.ts';
import { groupedBy, listed, type Fields } from '../../core/values.ts';
import { identityOf, problemIn, type RenderedObject } from '../objects.ts';
import type { Problem } from '../problems.ts';
import { isTest } from '../tests/recognize.ts';
import { fieldsAt, stringAt } from '../values.ts';
import { podGroupsOf, renamePodGroups } from '../workloads/policies.ts';
import type { NameHistory } from './name-history.ts';

type Named = Pick<RenderedObject, 'group' | 'kind' | 'namespace' | 'name'>;
type History = NameHistory & Named;

/**
 * Makes references follow the prefixes and suffixes that Kustomize gave their targets. Kustomize's own name references
 * cannot: they do not reach into WAF statements, which are recursive and may be text.
 */
export async function followRenames(
  objects: readonly RenderedObject[],
  readHistories: () => Promise<NameHistory[]>,
  { defaultNamespace, problems }: { defaultNamespace: string; problems: Problem[] },
): Promise<void> {
  // Asking takes a second build.
  if (!objects.some(({ manifest }) => isTest(manifest)) && !mayNameRenamed(objects)) return;
  const histories = (await readHistories()).map((one) => ({ ...one, namespace: one.namespace ?? defaultNamespace }));
  const historyOf = new Map(histories.map((history) => [identityOf(history), history]));
  const bearers = groupedBy(
    histories.flatMap((history) =>
      [...new Set([...history.formerNames, history.name])].map((name) => ({ history, name })),
    ),
    ({ history, name }) => identityOf({ ...history, name }),
  );
  for (const object of objects) {
    const own = historyOf.get(identityOf(object));
    if (!own) continue;
    if (own.formerNames[0] !== object.name) object.writtenName = own.formerNames[0];
    rename(object, problems, (target) => {
      const candidates = bearers.get(identityOf(target))?.map(({ history }) => history) ?? [];
      const names = nearest(own, candidates, target.name).map(({ name }) => name);
      if (names.length <= 1) return names[0] ?? target.name;
      const message = `names ${target.kind} ${target.name}, which Kustomize has made into ${listed(names)}`;
      problems.push(problemIn(object, { severity: 'error', path: ['spec'], message, fix: 'write the one you mean' }));
      return target.name;
    });
  }
}

/** Whether some reference has a longer namesake, and either no target or a source whose name has the same additions. */
function mayNameRenamed(objects: readonly RenderedObject[]): boolean {
  const present = new Set(objects.map(identityOf));
  const byKind = groupedBy(objects, ({ kind }) => kind);
  const additions = new Map<string, { prefix: string; suffix: string }[]>();
  return objects.some((object) =>
    targetsOf(object).some((target) => {
      const key = identityOf(target);
      const found = additions.get(key) ?? additionsTo(target.name, byKind.get(target.kind) ?? []);
      additions.set(key, found);
      return found.some(
        ({ prefix, suffix }) => !present.has(key) || (object.name.startsWith(prefix) && object.name.endsWith(suffix)),
      );
    }),
  );
}

function additionsTo(stem: string, objects: readonly Named[]): { prefix: string; suffix: string }[] {
  return objects
    .filter(({ name }) => name !== stem && name.includes(stem))
    .flatMap(({ name }) =>
      [name.indexOf(stem), name.lastIndexOf(stem)].map((at) => ({
        prefix: name.slice(0, at),
        suffix: name.slice(at + stem.length),
      })),
    );
}

/**
 * Where one base is used several times, a reference means the copy that went through the same kustomizations as its
 * source. Among equals, one that still has the written name wins.
 */
function nearest(source: History, candidates: History[], written: string): History[] {
  const shared = ({ prefixes, suffixes }: History): number =>
    sharedEnding(source.prefixes, prefixes) + sharedEnding(source.suffixes, suffixes);
  const closest = highest(candidates, shared);
  const plainest = highest(closest, ({ prefixes, suffixes }) => -prefixes.length - suffixes.length);
  return highest(plainest, ({ name }) => Number(name === written));
}

function highest<T>(items: T[], scoreOf: (item: T) => number): T[] {
  const top = Math.max(...items.map(scoreOf));
  return items.filter((item) => scoreOf(item) === top);
}

function sharedEnding(a: readonly string[], b: readonly string[]): number {
  const firstDifference = a.toReversed().findIndex((item, index) => item !== b.at(-1 - index));
  return firstDifference < 0 ? a.length : firstDifference;
}

function targetsOf(object: RenderedObject): Named[] {
  const references = object.managed?.references.map(({ target, namespace, name }) => ({ ...target, namespace, name }));
  return references ?? [...exportEnds(object).map(({ target }) => target), ...podGroupsOf(object)];
}

function rename(object: RenderedObject, problems: Problem[], nameOf: (target: Named) => string): void {
  for (const { fields, target } of exportEnds(object)) fields.name = nameOf(target);
  renamePodGroups(object, nameOf);
  const { managed, namespace } = object;
  if (!managed?.spec || managed.references.length === 0) return;
  const renamed = mapValues(managed.kind.spec, managed.spec, (schema, value) => {
    if (schema.type !== 'reference') return value;
    const { from } = value as Reference;
    return {
      from: { ...from, name: nameOf({ ...schema.target, namespace: from.namespace || namespace, name: from.name }) },
    };
  });
  // The canonical order depends on the names, and two names may have become one.
  const { spec, problems: found } = readSpec(managed.kind, renamed);
  for (const problem of found.filter(({ severity }) => severity === 'error')) problems.push(problemIn(object, problem));
  if (!spec) return;
  object.managed = { ...managed, spec, references: referencesOf(managed.kind, spec, namespace) };
  object.manifest = { ...object.manifest, spec };
}

/** What a FieldExport reads from and writes to. */
function exportEnds({ group, kind, namespace, manifest }: RenderedObject): { fields: Fields; target: Named }[] {
  if (group !== 'services.k8s.aws' || kind !== 'FieldExport') return [];
  const [from, to] = [fieldsAt(manifest, 'spec', 'from', 'resource'), fieldsAt(manifest, 'spec', 'to')];
  const text = (fields: Fields, name: string): string => stringAt(fields, name) ?? '';
  const source = { group: text(from, 'group'), kind: text(from, 'kind'), namespace };
  const sink = {
    group: '',
    kind: to.kind === 'secret' ? 'Secret' : 'ConfigMap',
    namespace: text(to, 'namespace') || namespace,
  };
  return [
    { fields: from, target: { ...source, name: text(from, 'name') } },
    { fields: to, target: { ...sink, name: text(to, 'name') } },
  ].filter(({ target }) => target.name);
}
