import { COMMON_GROUP } from '../core/common-kinds.ts';
import { ANNOTATION } from '../core/directives.ts';
import { annotate, hookPhases } from './annotations.ts';
import { identityOf, type RenderedObject } from './objects.ts';
import { stringAt } from './values.ts';

/**
 * A FieldExport holds its wave until its key is written, which never happens if its source or target is applied in a
 * later wave. Such an export is told so, and then lets its wave go on. Call it once the waves are set.
 */
export function markEarlyExports(objects: readonly RenderedObject[]): void {
  const exports = objects.filter(({ group, kind }) => group === COMMON_GROUP && kind === 'FieldExport');
  if (exports.length === 0) return;
  const byIdentity = new Map(objects.map((object) => [identityOf(object), object]));

  for (const { manifest, namespace, wave } of exports) {
    const from = (key: string): string => stringAt(manifest, 'spec', 'from', 'resource', key) ?? '';
    const to = (key: string): string => stringAt(manifest, 'spec', 'to', key) ?? '';
    const ends = {
      source: { group: from('group'), kind: from('kind'), namespace, name: from('name') },
      target: {
        group: '',
        kind: to('kind') === 'secret' ? 'Secret' : 'ConfigMap',
        namespace: to('namespace') || namespace,
        name: to('name'),
      },
    };
    const later = Object.entries(ends).filter(([, identity]) => {
      const end = byIdentity.get(identityOf(identity));
      return end && (end.wave > wave || hookPhases(end.manifest).includes('PostSync'));
    });
    if (later.length > 0) annotate(manifest, ANNOTATION.waitsForLaterWave, later.map(([end]) => end).join());
  }
}
