import { ANNOTATION } from '../core/directives.ts';
import { likelyMeant, type Reporter } from '../core/problems.ts';
import { isFields, show, sortedBy, type Fields, type Path } from '../core/values.ts';
import type { Manifest } from './manifests.ts';
import { fieldsAt } from './values.ts';

/** Annotations come last, where the render adds them to an object that has none. */
const FIELDS = `name generateName namespace uid resourceVersion generation selfLink creationTimestamp deletionTimestamp
  deletionGracePeriodSeconds managedFields ownerReferences finalizers labels annotations`.split(/\s+/);

const LABEL = '[a-z\\d](?:[a-z\\d-]*[a-z\\d])?';
const NAMES = {
  name: { pattern: new RegExp(`^${LABEL}(?:\\.${LABEL})*$`), length: 253, allowed: 'digits, - and .' },
  namespace: { pattern: new RegExp(`^${LABEL}$`), length: 63, allowed: 'digits and -' },
};

/** The metadata of one of our objects, in a fixed order, with every name, label and annotation as the text that was written. */
export function readMetadata(source: Manifest, report: Reporter): Fields {
  const written = source.value.metadata ?? {};
  if (!isFields(written)) return report.error(['metadata'], `must be a mapping, not ${show(written)}`) ?? {};
  const textOf = (value: unknown, path: Path): string | undefined =>
    typeof value === 'string'
      ? value
      : (source.textAt(path) ?? report.error(path, `must be text, not ${show(value)}`, 'put it in quotes'));

  const metadata: Fields = {};
  for (const key of sortedBy(Object.keys(written), (name) => FIELDS.indexOf(name).toString(36))) {
    const value = written[key];
    const path = ['metadata', key];
    if (!FIELDS.includes(key)) {
      const meant = likelyMeant(key, FIELDS);
      report.error(path, 'is not a known field', meant ? `did you mean ${meant}?` : 'check its indentation');
    } else if (value === null || value === '') continue;
    else if (key === 'name' || key === 'namespace') metadata[key] = checkName(key, textOf(value, path), report);
    else if (key !== 'labels' && key !== 'annotations') metadata[key] = value;
    else if (!isFields(value)) report.error(path, `must be a mapping, not ${show(value)}`);
    else {
      const entries = Object.keys(value)
        .sort()
        .map((name) => [name, textOf(value[name] ?? '', [...path, name])]);
      metadata[key] = Object.fromEntries(entries);
    }
  }
  if (!('name' in metadata)) report.error(['metadata', 'name'], 'is required');
  refuseGuardsAsLabels(metadata, report);
  return metadata;
}

/** Among the labels a guard guards nothing, and its author would learn so only when the resource is gone. */
function refuseGuardsAsLabels(metadata: Fields, report: Reporter): void {
  for (const key of [ANNOTATION.deletionPolicy, ANNOTATION.deletionProtection, ANNOTATION.readOnly]) {
    if (key in fieldsAt(metadata, 'labels') && !(key in fieldsAt(metadata, 'annotations'))) {
      report.error(['metadata', 'labels', key], 'has no effect as a label', 'move it to annotations');
    }
  }
}

function checkName(key: keyof typeof NAMES, text: string | undefined, report: Reporter): string | undefined {
  const { pattern, length, allowed } = NAMES[key];
  if (text !== undefined && (text.length > length || !pattern.test(text))) {
    const fix = `use up to ${length} lower-case letters, ${allowed}`;
    report.error(['metadata', key], `${show(text)} is not a Kubernetes ${key}`, fix);
  }
  return text;
}
