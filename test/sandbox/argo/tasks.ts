import type { KubeObject } from '../kube.ts';

const PHASES = ['PreSync', 'Sync', 'PostSync'];
const KINDS_APPLIED_FIRST = ['Namespace', 'ServiceAccount', 'Secret', 'ConfigMap', 'CustomResourceDefinition'];

/** What Argo CD does at once: its prunes, then its applies. */
export interface Wave {
  phase: string;
  wave: number;
  prune: KubeObject[];
  apply: KubeObject[];
}

function annotationList(object: KubeObject, name: string): string[] {
  const value: string = object.metadata.annotations?.[`argocd.argoproj.io/${name}`] ?? '';
  return value.split(',').flatMap((item) => item.trim() || []);
}

export const syncOptions = (object: KubeObject) => annotationList(object, 'sync-options');
export const hookDeletePolicies = (object: KubeObject) => annotationList(object, 'hook-delete-policy');
export const isHook = (object: KubeObject) => annotationList(object, 'hook').length > 0;

function waveOf(object: KubeObject): number {
  const [wave = ''] = annotationList(object, 'sync-wave');
  return /^[+-]?\d+$/.test(wave) ? Number(wave) : 0;
}

interface Task {
  phase: string;
  wave: number;
  action: 'apply' | 'prune';
  object: KubeObject;
}

export function planWaves(desired: KubeObject[], obsolete: KubeObject[], appOptions: string[]): Wave[] {
  const applies = desired.flatMap((object) =>
    (isHook(object) ? annotationList(object, 'hook') : ['Sync'])
      .filter((phase) => PHASES.includes(phase))
      .map((phase): Task => ({ phase, wave: waveOf(object), action: 'apply', object })),
  );
  const tasks = [...applies, ...pruneTasks(obsolete, applies, appOptions)].sort(inSyncOrder);
  pullNamespacesForward(tasks);

  const waves = new Map<string, Wave>();
  for (const { phase, wave, action, object } of tasks.sort(inSyncOrder)) {
    const key = `${phase}/${wave}`;
    if (!waves.has(key)) waves.set(key, { phase, wave, prune: [], apply: [] });
    waves.get(key)![action].push(object);
  }
  return [...waves.values()];
}

function pruneTasks(obsolete: KubeObject[], applies: Task[], appOptions: string[]): Task[] {
  const pruneWaves = [...new Set(obsolete.map(waveOf))].sort((a, b) => a - b);
  const mirrored = (object: KubeObject) => pruneWaves.at(-1 - pruneWaves.indexOf(waveOf(object)))!;
  const applyWaves = applies.filter(({ phase }) => phase === 'Sync').map(({ wave }) => wave);
  const afterAll = Math.max(0, ...applyWaves, ...pruneWaves) + 1;
  return obsolete.map((object) => {
    const last = [...appOptions, ...syncOptions(object)].includes('PruneLast=true');
    return { phase: 'Sync', wave: last ? afterAll : mirrored(object), action: 'prune', object };
  });
}

function pullNamespacesForward(sorted: Task[]): void {
  for (const task of sorted.filter(({ action, object }) => action === 'apply' && object.kind === 'Namespace')) {
    const firstUser = sorted.find(({ object }) => object.metadata.namespace === task.object.metadata.name);
    if (firstUser && inSyncOrder(firstUser, task) < 0)
      Object.assign(task, { phase: firstUser.phase, wave: firstUser.wave });
  }
}

function inSyncOrder(a: Task, b: Task): number {
  const rank = ({ object }: Task) => [...KINDS_APPLIED_FIRST, object.kind].indexOf(object.kind);
  return (
    PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) ||
    a.wave - b.wave ||
    rank(a) - rank(b) ||
    a.object.metadata.name.localeCompare(b.object.metadata.name)
  );
}
