import { API_VERSION } from '../core/kind.ts';
import { hasStatus, type KubeApi } from './api.ts';

export async function readIfServed<T>(kube: KubeApi, path: string): Promise<T | undefined> {
  try {
    return await kube.read<T>(path);
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** The plural names that the API server has in one of ACK's groups. */
export async function servedPlurals(kube: KubeApi, group: string): Promise<string[]> {
  const discovery = await readIfServed<{ resources: { name: string }[] }>(kube, `/apis/${group}/${API_VERSION}`);
  return discovery?.resources.map(({ name }) => name) ?? [];
}
