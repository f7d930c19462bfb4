import { COMMON_GROUP } from '../core/common-kinds.ts';
import type { Fields } from '../core/values.ts';
import { ARGO, hookPhases } from './annotations.ts';
import type { App } from './app.ts';
import type { RenderedObject } from './objects.ts';
import type { Parameters } from './parameters.ts';
import { placeOfSource } from './source-place.ts';
import { stringAt } from './values.ts';
import { isFilledPolicy } from './workloads/policies.ts';

const LABEL = 'ackord/gate';
const CORE_KINDS_WITH_HEALTH = ['PersistentVolumeClaim', 'Pod', 'Service'];

/** Whether Argo CD may have a health check for the object that nothing of ours brings to an end. */
function mayNeverBeReady(object: RenderedObject): boolean {
  const { group, kind, manifest } = object;
  if (hookPhases(manifest).length > 0 || isFilledPolicy(object)) return false;
  if (group === '') return CORE_KINDS_WITH_HEALTH.includes(kind);
  return group !== 'rbac.authorization.k8s.io' && !group.endsWith(COMMON_GROUP);
}

/**
 * Argo CD never waits for the last wave, so a hook follows the last wave of our objects. A PostSync hook would also
 * wait for the workloads, and one that never gets ready would then keep out the commit that fixes it. A ConfigMap is a
 * hook that needs no pod. Undefined when there is nothing of ours to wait for, when a workload shares our last wave,
 * or when the input already has its gate.
 */
export function gateFor(objects: readonly RenderedObject[], app: App, parameters: Parameters): Fields | undefined {
  const ours = objects.filter((object) => object.managed);
  if (ours.length === 0 || objects.some(({ manifest }) => stringAt(manifest, 'metadata', 'labels', LABEL))) {
    return undefined;
  }
  const lastWave = ours.reduce((last, { wave }) => Math.max(last, wave), -Infinity);
  const hasWorkload = (wave: number): boolean =>
    objects.some((object) => object.wave === wave && mayNeverBeReady(object));
  if (hasWorkload(lastWave)) return undefined;
  // Argo CD waits for all of a wave that has a hook. Wave 0 may hold the workloads of another source.
  const wave = lastWave === -1 || hasWorkload(lastWave + 1) ? lastWave : lastWave + 1;
  const { suffix, namespace } = placeOfSource(ours, app, parameters);
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: `ackord-gate-${suffix}`,
      ...(namespace && { namespace }),
      labels: { [LABEL]: 'true' },
      annotations: {
        [ARGO.hook]: 'Sync',
        [ARGO.hookDeletePolicy]: 'BeforeHookCreation,HookSucceeded',
        [ARGO.wave]: String(wave),
      },
    },
  };
}
