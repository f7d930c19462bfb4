import { ANNOTATION, type DeletionPolicy } from '../../core/directives.ts';
import { API_VERSION, groupOf, type TaggedSpec } from '../../core/kind.ts';
import { DEFAULT_KEPT_RULE_MARKERS } from '../../core/plan/context.ts';
import { readSpec } from '../../core/spec.ts';
import { compact, sortedBy, type Fields } from '../../core/values.ts';
import { searchBytesIn } from '../../core/wafv2/model/search-bytes.ts';
import { withReferences } from '../../core/with-references.ts';
import type { Adapter } from '../adapter.ts';
import type { Gateway } from '../gateway.ts';
import { namesFor } from './names.ts';
import { foreignReason, ownerReason } from './others.ts';
import { portray } from './portrait.ts';
import { referenceFinder } from './references.ts';
import { select, type Found, type Selection } from './select.ts';
import { settleUserData, type Printable } from './user-data.ts';

export interface ImportOptions extends Selection {
  namespace?: string;
  deletionPolicy?: DeletionPolicy;
  keptRuleMarkers?: readonly string[];
  includeUserData?: boolean;
}

export interface Note {
  severity: 'error' | 'warning';
  /** The resource concerned, such as `Subnet subnet-0a1b`. */
  object?: string;
  message: string;
  fix?: string;
}

/** With any error there are no manifests. */
export interface Import {
  manifests: Fields[];
  notes: Note[];
}

type Portrayed = Found & Printable;

type Verdict = { spec: TaggedSpec; caution?: string } | { fault: string; fix?: string };

/** Manifests that adopt the selected resources as they are. It only reads. */
export async function importResources(
  aws: Gateway,
  adapters: readonly Adapter[],
  options: ImportOptions,
): Promise<Import> {
  const { ids = [], vpcs = [], kinds = [] } = options;
  const found = await select(aws, adapters, options);
  const notes = absences(aws, found, options);
  const taken: Portrayed[] = [];
  for (const { kind } of adapters.filter((adapter) => kinds.length === 0 || kinds.includes(adapter.kind.name))) {
    const ofKind = found.filter((one) => one.kind === kind);
    for (const { live } of sortedBy(ofKind, (one) => one.live.id)) {
      const object = `${kind.name} ${live.id}`;
      const verdict = judge(aws, { kind, live }, options);
      if ('fault' in verdict) {
        const severity = ids.includes(live.id) ? 'error' : 'warning';
        notes.push({ severity, object, message: `left out, because ${verdict.fault}`, fix: verdict.fix });
        continue;
      }
      const printable = await settleUserData(aws, { kind, live }, verdict.spec, options.includeUserData ?? false);
      const message = verdict.caution ?? printable.caution;
      if (message) notes.push({ severity: 'warning', object, message });
      taken.push({ kind, live, ...printable });
    }
  }
  if (taken.length === 0 && !notes.some(isError)) {
    notes.push({
      severity: 'error',
      message: `there is nothing to import ${vpcs.length > 0 ? 'there' : placeOf(aws)}`,
    });
  }
  return { manifests: notes.some(isError) ? [] : toManifests(aws, taken, options), notes };
}

function isError({ severity }: Note): boolean {
  return severity === 'error';
}

function placeOf({ scope }: Gateway): string {
  return `in account ${scope.account}, ${scope.region}`;
}

function absences(
  aws: Gateway,
  found: readonly Found[],
  { ids = [], vpcs = [], kinds = [], tags = [] }: Selection,
): Note[] {
  const isPrintable = ({ kind }: Found): boolean => kinds.length === 0 || kinds.includes(kind.name);
  const missing = [
    ...ids.filter((id) => !found.some((one) => one.live.id === id && isPrintable(one))),
    ...(tags.length > 0 ? [] : vpcs.filter((id) => !found.some(({ live }) => live.id === id))),
  ];
  const fix = `check the id, the region${kinds.length > 0 ? ' and --kind' : ' and the credentials'}`;
  return missing.map((id) => ({ severity: 'error', object: id, message: `was not found ${placeOf(aws)}`, fix }));
}

function judge({ scope }: Gateway, { kind, live }: Found, options: ImportOptions): Verdict {
  const { keptRuleMarkers = DEFAULT_KEPT_RULE_MARKERS } = options;
  const foreign = foreignReason(live.raw, scope.account);
  if (foreign) return { fault: foreign };
  const { builtIn, spec, caution } = kind.imported?.(live, { ...scope, keptRuleMarkers }) ?? {};
  if (builtIn && !options.ids?.includes(live.id)) {
    return { fault: `it is ${builtIn}`, fix: `to manage it, add --id ${live.id}` };
  }
  const owner = options.includeOwned ? undefined : ownerReason(live);
  if (owner) return { fault: owner, fix: 'if that owner has let go of it, add --include-owned' };
  return { ...portray(kind, live, spec, { keptRuleMarkers }), caution };
}

function toManifests({ scope }: Gateway, resources: readonly Portrayed[], options: ImportOptions): Fields[] {
  const { namespace, deletionPolicy = 'retain' } = options;
  const names = namesFor(resources);
  const findReference = referenceFinder(resources, names);
  return resources.map(({ kind, live, spec, ignoredField }) => ({
    apiVersion: `${groupOf(kind)}/${API_VERSION}`,
    kind: kind.name,
    metadata: {
      name: names.get(live.id),
      ...(namespace && { namespace }),
      annotations: {
        [ANNOTATION.adoptionPolicy]: 'adopt',
        [ANNOTATION.adoptionFields]: JSON.stringify({ [kind.idField]: live.id }),
        [ANNOTATION.deletionPolicy]: deletionPolicy,
        [ANNOTATION.region]: scope.region,
        ...compact({
          [ANNOTATION.ignoreFieldDrift]: ignoredField,
          [ANNOTATION.searchBytes]: searchBytesIn(kind, spec).join(',') || undefined,
        }),
      },
    },
    // Where a kind refuses some mix of references, the ids say the same.
    spec: readSpec(kind, withReferences(kind.spec, spec, findReference)).spec ?? spec,
  }));
}
