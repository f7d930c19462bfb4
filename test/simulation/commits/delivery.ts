import { renderFiles } from '../../../plugin/render.ts';
import type { Layout } from './layout.ts';
import { manifestsOf } from './manifests.ts';
import type { Stage } from './stage.ts';

const CONSENT = 'ackord/allow-disruption';

export const pluralOf = ({ kind }: any) =>
  `${kind.toLowerCase()}${kind.endsWith('s') ? '' : 's'}`.replace(/address$/, 'addresses');
export const conditionOf = (object: any, type: string) =>
  object?.status?.conditions?.find((each) => each.type === type);

/** As `argocd/health.lua` judges. */
export function healthOf(object: any): 'Healthy' | 'Degraded' | 'Progressing' {
  const { generation, deletionTimestamp } = object?.metadata ?? {};
  if (!object || deletionTimestamp || object.status?.observedGeneration !== generation) return 'Progressing';
  if (conditionOf(object, 'Stalled')?.status === 'True') return 'Degraded';
  return conditionOf(object, 'ACK.ResourceSynced')?.status === 'True' ? 'Healthy' : 'Progressing';
}

function renderSource(path: string, manifests: any[]): any[] {
  const text = manifests.map((manifest) => JSON.stringify(manifest)).join('\n---\n');
  const app = { name: 'network', namespace: 'default', variables: { ARGOCD_APP_SOURCE_PATH: path } };
  const render = renderFiles([{ name: `${path}/network.yaml`, text, role: 'given' }], { app });
  if (!render.ok) throw new Error(`The render failed: ${JSON.stringify(render.problems)}`);
  return [...render.members, ...render.objects.map(({ manifest }) => manifest)];
}

/** The manifests by wave, as the plugin gives them to Argo CD. Each source of the Application is rendered alone. */
export function rendered(layout: Layout, sourceOf: (name: string) => string): any[][] {
  const written = manifestsOf(layout);
  const paths = written.map(({ metadata }) => sourceOf(metadata.name));
  const manifests = [...new Set(paths)].flatMap((path) =>
    renderSource(
      path,
      written.filter((_, index) => paths[index] === path),
    ),
  );
  const waveOf = ({ metadata }: any) => Number(metadata.annotations['argocd.argoproj.io/sync-wave']);
  const waves = [...new Set(manifests.map(waveOf))].sort((a, b) => a - b);
  return waves.map((wave) => manifests.filter((manifest) => waveOf(manifest) === wave));
}

/** Brings manifests to the cluster, as Argo CD and kubectl both do. */
export class Delivery {
  readonly #stage: Stage;
  readonly #applied = new Map<string, string>();
  #wanted: any[] = [];

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  #find = (manifest: any) => this.#stage.kube.find(pluralOf(manifest), manifest.metadata);

  /** The health of the objects that this commit has applied so far. */
  get health(): string[] {
    return this.#wanted.map(this.#find).map((object) => (object?.data ? 'Healthy' : healthOf(object)));
  }

  get terminating(): any[] {
    return this.#stage.kube.all().filter(({ metadata }) => metadata.deletionTimestamp);
  }

  beginCommit(): void {
    this.#wanted = [];
  }

  /** In any order, at any time within `spreadMs`. */
  async apply(manifests: any[], spreadMs: number): Promise<void> {
    const { dice, clock } = this.#stage;
    const changed = manifests.filter((manifest) => {
      const live = this.#find(manifest);
      return (
        !live ||
        live.metadata.annotations?.[CONSENT] ||
        this.#applied.get(manifest.metadata.name) !== JSON.stringify(manifest)
      );
    });
    const start = clock.now();
    const offsets = changed.map((_, index) => (index === 0 ? 0 : dice.below(spreadMs))).sort((a, b) => a - b);
    for (const [index, manifest] of dice.shuffle(changed).entries()) {
      await this.#stage.run(start + offsets[index]! - clock.now());
      this.#put(manifest);
    }
    this.#wanted.push(...manifests);
  }

  /** Makes again what went while Git wanted it back. */
  heal(): void {
    for (const manifest of this.#wanted) if (!this.#find(manifest)) this.#put(manifest);
  }

  get isAnyMissing(): boolean {
    return this.#wanted.some((manifest) => !this.#find(manifest));
  }

  get unwanted(): any[] {
    const names = new Set(this.#wanted.map(({ metadata }) => metadata.name));
    return this.#stage.kube.all().filter(({ metadata }) => !names.has(metadata.name) && !metadata.deletionTimestamp);
  }

  async prune(objects = this.unwanted): Promise<void> {
    const stage = this.#stage;
    for (const object of stage.dice.shuffle(objects)) {
      stage.tell(`prune ${object.metadata.name}`);
      stage.kube.delete(pluralOf(object), object.metadata);
      await stage.run(stage.dice.below(30));
    }
  }

  consent(object: any, hash: string): void {
    const { apiVersion, kind, metadata, spec } = object;
    this.#stage.tell(`consent to ${metadata.name}`);
    this.#stage.kube.apply(pluralOf(object), {
      apiVersion,
      kind,
      spec,
      metadata: { name: metadata.name, annotations: { [CONSENT]: hash } },
    });
  }

  #put(manifest: any): void {
    const { name, annotations } = manifest.metadata;
    if (this.#stage.hasFailed) return;
    this.#stage.tell(`apply ${name}`);
    this.#applied.set(name, JSON.stringify(manifest));
    const metadata = { ...manifest.metadata, annotations: { ...annotations, [CONSENT]: null } };
    this.#stage.kube.apply(pluralOf(manifest), { ...manifest, metadata });
  }
}
