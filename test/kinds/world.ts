import { inject, onTestFinished } from 'vitest';
import { fixtures } from '../contract/fixtures.ts';
import { World } from '../contract/world.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';

/** A controller in this process for one kind, with these objects in place of all that its stories need. */
export async function worldFor(kind: string, needs: KubeObject[] = []): Promise<World> {
  const fixture = { ...fixtures.find((each) => each.kind === kind)!, needs, prepare: undefined };
  const world = await World.open(fixture, { motoUrl: inject('servers').motoUrl });
  onTestFinished(() => world.close());
  return world;
}

/** Waits until the object's present generation is not ready for this reason, and returns the message. */
export async function unready(world: World, manifest: KubeObject, reason: string): Promise<string> {
  const gives = (object?: KubeObject) =>
    object?.status?.observedGeneration === object?.metadata.generation && condition(object, 'Ready')?.reason === reason;
  return condition(await world.until(manifest, reason, gives), 'Ready').message;
}

export const operationsDuring = async (world: World, work: () => Promise<unknown>) =>
  (await world.writesDuring(work)).map(({ operation }) => operation);
