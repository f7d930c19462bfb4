import { stableJson, type Fields } from '../core/values.ts';
import { ARGO } from './annotations.ts';
import type { App } from './app.ts';
import type { RenderedObject } from './objects.ts';
import { PARAMETERS, type Parameters } from './parameters.ts';
import { stringAt } from './values.ts';

const LABEL = 'ackord/gate';

/**
 * Argo CD never waits for the last wave, so a hook follows the last wave of our objects. A PostSync hook would also
 * wait for the workloads, and one that never gets ready would then keep out the commit that fixes it. A ConfigMap is a
 * hook that needs no pod. Undefined when there is nothing of ours to wait for, or the input already has its gate.
 */
export function gateFor(objects: readonly RenderedObject[], app: App, parameters: Parameters): Fields | undefined {
  const ours = objects.filter((object) => object.managed);
  if (ours.length === 0 || objects.some(({ manifest }) => stringAt(manifest, 'metadata', 'labels', LABEL))) {
    return undefined;
  }
  // The destination namespace may be unset or absent, so the gate goes where one of our objects goes.
  const [namespace] = ours.map(({ manifest }) => stringAt(manifest, 'metadata', 'namespace') ?? '').sort();
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: nameOf(app, parameters),
      ...(namespace && { namespace }),
      labels: { [LABEL]: 'true' },
      annotations: {
        [ARGO.hook]: 'Sync',
        [ARGO.hookDeletePolicy]: 'BeforeHookCreation,HookSucceeded',
        [ARGO.wave]: String(ours.reduce((last, { wave }) => Math.max(last, wave), -Infinity) + 1),
      },
    },
  };
}

/** Differs between applications, and between the sources of one application, but not between commits. */
function nameOf({ name = '', variables }: App, parameters: Parameters): string {
  const selection = Object.entries(parameters).filter(([key]) => !(key in PARAMETERS.any));
  const source = [variables?.ARGOCD_APP_SOURCE_REPO_URL, variables?.ARGOCD_APP_SOURCE_PATH];
  const words =
    name
      .toLowerCase()
      .slice(0, 38)
      .match(/[a-z\d]+/g) ?? [];
  return ['ackord-gate', ...words, hash(stableJson([name, source, Object.fromEntries(selection)]))].join('-');
}

/** FNV-1a. Loading `node:crypto` for one short name would slow every render. */
function hash(text: string): string {
  const sum = Buffer.from(text).reduce((value, byte) => Math.imul(value ^ byte, 0x01000193), 0x811c9dc5);
  return (sum >>> 0).toString(16).padStart(8, '0');
}
