import { randomBytes } from 'node:crypto';
import type { KubeApi } from '../../kube/api.ts';
import { HttpKubeApi } from '../../kube/http-api.ts';
import { kinds } from '../../core/kinds.ts';
import { kubeconfigText, type KubeAccess } from '../sandbox/kube-client.ts';
import { Kube, type KubeObject } from '../sandbox/kube.ts';
import { temporaryDirectory } from '../sandbox/process.ts';
import { MemoryKube } from '../simulation/memory-kube.ts';
import type { VirtualClock } from '../simulation/virtual-clock.ts';

/** One namespace, as the engine and a user reach it. */
export interface Cluster {
  namespace: string;
  api: KubeApi;
  /** Returns the stored object. */
  apply(manifest: KubeObject): Promise<KubeObject>;
  delete(manifest: KubeObject): Promise<void>;
}

export const kindNamed = (name: string) => kinds.find((kind) => kind.name === name)!;

export function memoryCluster(clock: VirtualClock, stored: KubeObject[] = []): Cluster {
  // Its watches deliver at once, as a real one does while the clock stands still.
  const kube = new MemoryKube({ now: clock.now, random: clock.random, sleep: async () => {} });
  const apply = (manifest: KubeObject) => {
    const { plural } = kindNamed(manifest.kind);
    kube.apply(plural, manifest);
    if (manifest.status) kube.setStatus(plural, manifest.metadata, manifest.status);
    return kube.find(plural, manifest.metadata)!;
  };
  stored.forEach(apply);
  return {
    namespace: 'default',
    api: kube.connect(),
    apply: async (manifest) => apply(manifest),
    delete: async ({ kind, metadata }) => kube.delete(kindNamed(kind).plural, metadata),
  };
}

export async function realCluster(access: KubeAccess): Promise<Cluster> {
  const namespace = `contract-${randomBytes(4).toString('hex')}`;
  const kube = new Kube(access, namespace);
  await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  const scratch = temporaryDirectory();
  process.env.KUBECONFIG = scratch.write('kubeconfig', kubeconfigText(access));
  const api = new HttpKubeApi();
  scratch.remove();
  return {
    namespace,
    api,
    apply: async (manifest) => (await kube.apply(manifest))[0],
    delete: (manifest) => kube.delete(manifest),
  };
}
