import { expect } from 'vitest';
import { planContext } from '../../core/plan/context.ts';
import { planCreate } from '../../core/plan/planner.ts';
import { readSpec } from '../../core/spec.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { tagsOf } from './by-hand.ts';
import { RECORD_EVENT, type Fault } from './controller.ts';
import type { Edit, Resource, Story } from './fixture.ts';
import { applyEdit, deleteForGood, during } from './lifecycle.ts';
import { stagesOf } from './matching.ts';
import type { World } from './world.ts';

/** Repeats a story, with the fault at the first write of each stage, then the second, until none is left. */
export async function survives(world: World, fault: Fault, story: Story, { strikesEvents }): Promise<void> {
  let hasLaterWrites = true;
  for (let nth = 1; ; nth++) {
    const struck: string[] = [];
    const withFault = async <T>(stage: string, work: () => Promise<T>): Promise<T> => {
      let count = 0;
      world.strike = (operation) => {
        if ((operation === RECORD_EVENT && !strikesEvents) || ++count !== nth) return undefined;
        struck.push(`${stage} (${operation})`);
        return fault;
      };
      try {
        return await during(`${stage}, with a ${fault} at write ${nth}`, work);
      } catch (error) {
        error.message += `\nStruck: ${struck.join(', ')}`;
        throw error;
      } finally {
        world.strike = () => undefined;
      }
    };

    const resource = await withFault('create', () => createExactlyOne(world, story));
    const struckInCreate = struck.length;
    const edits = hasLaterWrites ? stagesOf({ ...story, edits: editsOf(story) }) : [];
    for (const [index, { edit, after }] of edits.entries()) {
      await withFault(`edit ${index + 1}`, () => update(world, after, edit, resource));
    }
    await withFault('delete', () => deleteForGood(world, resource));
    if (nth === 1) expect(struck).toHaveLength(edits.length + 2);
    if (struck.length === 0) return;
    hasLaterWrites = struck.length > struckInCreate;
  }
}

async function createExactlyOne(world: World, story: Story) {
  const { kind } = world;
  const { proxy } = world.account;
  const manifest = world.manifest(story.spec);
  const from = proxy.calls.length;
  const resource = await world.converge(manifest);
  await world.expectInAws(resource, story.aws);
  const creation = planCreate(kind, readSpec(kind, manifest.spec).spec!, planContext(), '');
  const creates = proxy.writes(from).filter(({ operation, output }) => operation === creation.step.operation && output);
  const made = new Set(creates.map(({ output }) => creation.identify(output).id).filter(Boolean));
  expect([...made], 'the resources that AWS made').toEqual([resource.id]);
  return resource;
}

function editsOf({ edits = [], aws }: Story): Edit[] {
  return edits.length > 0 ? edits : [{ set: {}, aws }];
}

/** With a tag too, since that is all that some kinds can change. */
async function update(world: World, spec: KubeObject, edit: Edit, resource: Resource): Promise<void> {
  await applyEdit(world, { ...spec, tags: [...(spec.tags ?? []), { key: 'stage', value: 'live' }] }, edit, resource);
  expect(await tagsOf(world, resource)).toMatchObject({ stage: 'live' });
}
