import { ANNOTATION } from '../../core/directives.ts';
import { finalizerOf } from '../../core/kind.ts';
import type { Status } from '../../core/status.ts';
import { sameValue, withValueAt } from '../../core/values.ts';
import { hasStatus, isTooLarge, type KubeObject } from '../../kube/api.ts';
import type { Intent } from './intent.ts';
import { Superseded, type Pass } from './pass.ts';

const STATUS_ATTEMPTS = 5;

export function hasFinalizer({ object, kind }: Pass): boolean {
  return object.metadata.finalizers?.includes(finalizerOf(kind)) ?? false;
}

export async function addFinalizer(pass: Pass): Promise<void> {
  if (hasFinalizer(pass)) return;
  await patchMetadata(pass, { finalizers: [...(pass.object.metadata.finalizers ?? []), finalizerOf(pass.kind)] });
}

export async function removeFinalizer(pass: Pass): Promise<void> {
  const finalizers = pass.object.metadata.finalizers?.filter((finalizer) => finalizer !== finalizerOf(pass.kind));
  await patchMetadata(pass, { finalizers });
}

export async function recordIntent(pass: Pass, intent: Intent): Promise<void> {
  await patchMetadata(pass, { annotations: { [ANNOTATION.createIntent]: JSON.stringify(intent) } });
}

/** Fails on a stale copy, so that of two controllers only one goes on. */
async function patchMetadata(pass: Pass, changes: object): Promise<void> {
  const { store, runtime, object } = pass;
  const metadata = { ...changes, resourceVersion: object.metadata.resourceVersion };
  try {
    pass.object = store.remember(await runtime.kube.patch(store.resource, pass.name, { metadata }));
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
    await refetch(pass);
    throw new Superseded('the object changed');
  }
}

/**
 * Writes the status unless it is the same already. An edit to the object meanwhile is no obstacle, as the status names
 * its generation. Another writer's status is overwritten only when `insist`.
 */
export async function writeStatus(pass: Pass, status: Status, insist = false): Promise<void> {
  const { store, runtime, transient, object: base } = pass;
  if (!transient.isStatusInDoubt && sameValue(base.status, status)) return;
  transient.isStatusInDoubt = true;
  let latest = base;
  for (let attempt = 1; ; attempt++) {
    // All of the metadata goes back. A label or annotation left out would lose its field manager, and a later
    // server-side apply could no longer remove it.
    const { apiVersion, kind, metadata } = latest;
    try {
      const written = await runtime.kube.replace<KubeObject>(
        store.resource,
        { apiVersion, kind, metadata, status },
        'status',
      );
      pass.object = store.remember(written);
      transient.isStatusInDoubt = false;
      return;
    } catch (error) {
      const smaller = isTooLarge(error) && withoutBulk(status);
      if (smaller) return writeStatus(pass, smaller, insist);
      if (!hasStatus(error, 404, 409) || attempt === STATUS_ATTEMPTS) throw error;
    }
    latest = await refetch(pass);
    if (!insist && !sameValue(latest.status, base.status)) throw new Superseded('another writer changed the status');
  }
}

/** The status less one field that grows with the spec, and that a sync can do without. */
function withoutBulk(status: Status): Status | undefined {
  const { keptDrift, applied } = status.ackord ?? {};
  const without = (path: string): Status => withValueAt(status, `ackord.${path}`, undefined);
  if (keptDrift?.yaml) return without('keptDrift.yaml');
  return applied ? without('applied') : undefined;
}

/** Saved first, or a tag that is set just before the process dies would never be known as ours to remove. */
export async function saveLedger(pass: Pass): Promise<void> {
  const { status } = pass.object;
  if (!pass.transient.isStatusInDoubt && sameValue(status?.ackord?.ledger ?? {}, pass.persisted.ledger)) return;
  await writeStatus(pass, { ...status, ackord: { ...status?.ackord, ledger: pass.persisted.ledger } });
}

async function refetch({ runtime, store, name, object }: Pass): Promise<KubeObject> {
  const latest = await runtime.kube.get(store.resource, name);
  if (!latest || latest.metadata.uid !== object.metadata.uid) throw new Superseded('the object is gone');
  return store.remember(latest);
}
