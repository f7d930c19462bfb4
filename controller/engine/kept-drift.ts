import { mergeDrift, unknownOrigin, type Merge } from '../../core/drift/merge.ts';
import { patchFor } from '../../core/drift/patch.ts';
import type { Live, TaggedSpec } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { referencesOf } from '../../core/references.ts';
import { valueAt } from '../../core/values.ts';
import type { FindReference } from '../../core/with-references.ts';
import { appliedTo } from './applied.ts';
import type { Pass } from './pass.ts';
import { readingOf } from './spec-reading.ts';

const MOST_CHANGES_LISTED = 10;

/** The spec with the changes made by hand, while those are kept. */
export function mergeFor(pass: Pass, desired: TaggedSpec, live: Live): Merge | undefined {
  if (!pass.persisted.keptDrift) return undefined;
  return mergeDrift(pass.kind, { applied: appliedTo(pass, desired, live), desired, live }, pass.context);
}

/** The spec that the pass must plan to. It notes for the status what that spec keeps. */
export function goalOf(pass: Pass, live: Live): { spec: TaggedSpec | undefined; block?: Block } {
  const { kind, desired, persisted, found } = pass;
  const until = persisted.keptDrift?.until;
  const merge = desired && live.phase === 'ready' ? mergeFor(pass, desired, live) : undefined;
  if (!merge || !until) return { spec: desired };
  const { spec, changes } = merge;
  persisted.keptDrift = { until };
  if (changes.length === 0) return { spec };
  const written = readingOf(kind, found).spec as TaggedSpec;
  const rest = changes.length - MOST_CHANGES_LISTED;
  persisted.keptDrift = {
    until,
    changes: [...changes.slice(0, MOST_CHANGES_LISTED), ...(rest > 0 ? [`and ${rest} more`] : [])],
    yaml: patchFor(kind, merge, written, ownReferences(pass, written)),
  };
  return { spec, block: unknownOrigin(merge, until) };
}

/** A new reference could tie the manifest to another source, so only those that it has are used. */
function ownReferences({ kind, name, runtime }: Pass, written: TaggedSpec): FindReference {
  const references = referencesOf(kind, written, name.namespace);
  return (target, value) => {
    const match = references.find(
      (reference) =>
        reference.target.kind === target.kind &&
        valueAt(runtime.catalog.get({ ...reference, kind: target.kind }), target.field) === value,
    );
    if (!match) return undefined;
    return { from: { name: match.name, ...(match.namespace !== name.namespace && { namespace: match.namespace }) } };
  };
}
