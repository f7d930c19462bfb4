import { expect } from 'vitest';
import { observe } from '../../aws/adapter.ts';
import { adapters } from '../../aws/adapters.ts';
import { ANNOTATION } from '../../core/directives.ts';
import { HOLDER_TAG, OWNER_TAG } from '../../core/identity.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import type { Resource } from './fixture.ts';
import type { World } from './world.ts';

export const TAG_WRITES = /^(Create|Delete)Tags$|^(Tag|Untag)Resource$/;

export async function tagsOf({ kind, aws }: World, { id, arn }: Resource): Promise<Record<string, string>> {
  const tags =
    kind.service === 'ec2'
      ? (await aws.ec2.describeTags({ Filters: [{ Name: 'resource-id', Values: [id] }] })).Tags
      : (await aws.wafv2.listTagsForResource({ ResourceARN: arn })).TagInfoForResource.TagList;
  return Object.fromEntries((tags ?? []).map(({ Key, Value }) => [Key.replace(/^ackord:/, 'ackord/'), Value]));
}

export async function setTag({ kind, aws }: World, { id, arn }: Resource, Key: string, Value: string) {
  const Tags = [{ Key, Value }];
  if (kind.service === 'ec2') await aws.ec2.createTags({ Resources: [id], Tags });
  else await aws.wafv2.tagResource({ ResourceARN: arn, Tags });
}

/** A resource that no object has, and that bears no mark of ours. */
export async function makeUnowned(world: World, spec: KubeObject): Promise<Resource> {
  const manifest = world.manifest(spec, { [ANNOTATION.deletionPolicy]: 'retain' }, 'maker');
  const resource = await world.converge(manifest);
  await world.delete(manifest);
  const { ec2, wafv2 } = world.aws;
  const TagKeys = [OWNER_TAG, HOLDER_TAG].flatMap((key) => [key, key.replace('/', ':')]);
  if (world.kind.service === 'ec2') {
    await ec2.deleteTags({ Resources: [resource.id], Tags: TagKeys.map((Key) => ({ Key })) });
  } else {
    await wafv2.untagResource({ ResourceARN: resource.arn, TagKeys });
  }
  return resource;
}

/** Deletes the resource behind the controller's back. The controller has no turn meanwhile. */
export async function destroy(world: World, resource: Resource): Promise<void> {
  const { fixture, kind, clock } = world;
  world.close();
  if (fixture.destroy) {
    await fixture.destroy(world.aws, resource);
  } else {
    const adapter = adapters.find((candidate) => candidate.kind === kind)!;
    const aws = world.sideGateway({ readOnly: false });
    const sendSteps = async () => {
      const request = { depth: 'full', ledger: resource.status.ackord.ledger ?? {} } as const;
      const live = await observe(adapter, aws, await adapter.get(aws, resource), request);
      for (const step of kind.remove(live!, { beingDeleted: new Set() })) await aws.write(step, () => {});
    };
    await clock.drive(sendSteps());
  }
  await clock.run(5 * 60_000);
  expect(await world.read(resource), 'the resource after its deletion by hand').toBeUndefined();
  await world.restart();
}
