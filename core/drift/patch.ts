import { dump } from 'js-yaml';
import type { Kind, TaggedSpec } from '../kind.ts';
import { referenceIn, type ObjectSchema } from '../schema/schema.ts';
import { valueAt, withValueAt } from '../values.ts';
import { withReferences, type FindReference } from '../with-references.ts';
import type { Merge } from './merge.ts';

/** Leaves room in etcd's limit for the spec and its last-applied copy. */
const LONGEST_YAML = 256 * 1024;

/**
 * The fields to replace in the manifest so that Git says what AWS has, as a JSON merge patch in YAML. `written` is the
 * spec with its references, which the patch keeps.
 */
export function patchFor(kind: Kind, merge: Merge, written: TaggedSpec, findReference: FindReference): string {
  const merged = withReferences(kind.spec, merge.spec, findReference);
  // User data often holds secrets, and whoever typed it into AWS did not choose to show it in Argo CD.
  const secret = merge.fields.filter((field) => field.split('.').at(-1) === 'userData' && valueAt(merged, field));
  const spec = merge.fields
    .filter((field) => !secret.includes(field))
    .flatMap((field) => spellingsOf(kind.spec, field))
    .filter((field) => (valueAt(merged, field) ?? valueAt(written, field)) !== undefined)
    .reduce((patch, field) => withValueAt(patch, field, valueAt(merged, field) ?? null), {});
  const yaml = dump({ spec }, { lineWidth: -1, noRefs: true, quotingType: '"' });
  if (yaml.length > LONGEST_YAML) return '# Too long to show. `ackord import --include-owned --id ID` prints it.\n';
  return secret.map((field) => `# spec.${field} is not shown. Copy it from AWS.\n`).join('') + yaml;
}

/** The field, and the references that fill it. */
function spellingsOf(root: ObjectSchema, field: string): string[] {
  const parents = field.split('.');
  const name = parents.pop();
  const { fields } = parents.reduce((schema, parent) => schema.fields[parent] as ObjectSchema, root);
  const references = Object.entries(fields).filter(([, schema]) => referenceIn(schema)?.fills === name);
  return [field, ...references.map(([reference]) => [...parents, reference].join('.'))];
}
