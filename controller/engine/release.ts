import type { Kind } from '../../core/kind.ts';
import { retentionOf as retentionIn } from '../../core/lifecycle/decide.ts';
import type { KubeObject } from '../../kube/api.ts';
import { claimantIn, clusterOf } from './claimants.ts';
import { removeFinalizer } from './object-writes.ts';
import { idOf } from './objects.ts';
import type { Outcome, Pass, Runtime } from './pass.ts';

/** Why deleting this object leaves its resource in AWS, if it does. */
export function retentionOf(runtime: Runtime, kind: Kind, object: KubeObject): string | undefined {
  return retentionIn(claimantIn(runtime, kind, object), clusterOf(runtime, kind));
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
