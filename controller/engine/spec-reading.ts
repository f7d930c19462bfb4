import type { Kind, TaggedSpec } from '../../core/kind.ts';
import { readSpec, type SpecReading } from '../../core/spec.ts';
import type { KubeObject } from '../../kube/api.ts';

/** Every sweep needs each spec again. A stored object is replaced whole and never changed, so its identity is the key. */
const readings = new WeakMap<KubeObject, SpecReading<TaggedSpec>>();

export function readingOf(kind: Kind, object: KubeObject): SpecReading<TaggedSpec> {
  const reading = readings.get(object) ?? readSpec(kind, object.spec, { stored: true });
  readings.set(object, reading);
  return reading;
}
