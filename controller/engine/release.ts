import { ANNOTATION, observesOnly, readDirectives } from '../../core/directives.ts';
import { displayName } from '../../core/identity.ts';
import type { Kind } from '../../core/kind.ts';
import type { KubeObject } from '../../kube/api.ts';
import { removeFinalizer } from './object-writes.ts';
import { idOf, nameOf } from './objects.ts';
import type { Outcome, Pass, Runtime } from './pass.ts';

/** Why deleting this object leaves its resource in AWS, if it does. */
export function retentionOf(
  { tenancy, settings, catalog }: Runtime,
  kind: Kind,
  object: KubeObject,
): string | undefined {
  const { directives } = readDirectives(kind, object.metadata.annotations);
  if (directives.deletionProtection) return `${ANNOTATION.deletionProtection} is set`;
  if (directives.readOnly || observesOnly(directives, object.spec)) return 'the object only read it';
  const successor = catalog.successorOf(nameOf(object));
  if (successor) return `it has moved to ${displayName(nameOf(successor))}`;
  const policy = directives.deletionPolicy ?? tenancy.deletionPolicy(kind, object) ?? settings.deletionPolicy;
  return policy === 'retain' ? 'the deletion policy is retain' : undefined;
}

/** Lets the object go. `retention` says why its resource stays in AWS. */
export async function release(pass: Pass, retention?: string): Promise<Outcome> {
  await removeFinalizer(pass);
  const id = idOf(pass.kind, pass.found);
  if (retention && id) {
    pass.runtime.events.record(pass.object, {
      type: 'Normal',
      reason: 'Retained',
      message: `${id} stays in AWS, because ${retention}.`,
    });
  }
  pass.log.info({ id, retention }, 'released');
  return { type: 'released' };
}
