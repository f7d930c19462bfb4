import { expect } from 'vitest';
import { adapters } from '../../aws/adapters.ts';
import { importResources } from '../../aws/import/import.ts';
import type { Selection } from '../../aws/import/select.ts';
import { renderFiles } from '../../plugin/render.ts';
import { writeYaml } from '../../plugin/yaml/write.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import type { Resource } from './fixture.ts';
import type { World } from './world.ts';

/** The imported manifests as a render prints them. */
export async function imported(world: World, selection: Selection): Promise<KubeObject[]> {
  const aws = world.sideGateway({ readOnly: true });
  const result = await world.clock.drive(importResources(aws, adapters, selection));
  expect(result.notes.filter(({ severity }) => severity === 'error')).toEqual([]);
  const text = writeYaml(result.manifests);
  const rendering = renderFiles([{ name: 'imported.yaml', text, role: 'given' }], {});
  expect(rendering.problems).toEqual([]);
  return rendering.objects.map(({ manifest }) => manifest);
}

/** Import itself refuses a manifest whose plan is not empty, so this covers every state that a story reaches. */
export async function expectImportable(world: World, resource: Resource): Promise<void> {
  const needs = world.fixture.needs ?? [];
  const ids = [resource.id, ...needs.map(({ metadata }) => world.aws.id(metadata.name))];
  const kinds = [world.kind.name, ...needs.map(({ kind }) => kind)];
  expect(await imported(world, { ids, kinds, includeOwned: true })).toHaveLength(ids.length);
}
