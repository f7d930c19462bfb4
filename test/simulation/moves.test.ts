// Swaps and chains of ackord/moved-from, their reverts, and the remedies that the objects then give.
import { expect, onTestFinished, test } from 'vitest';
import { renderFiles } from '../../plugin/render.ts';
import { condition, holds } from '../sandbox/kube.ts';
import { ec2Object, toYaml } from '../sandbox/manifests.ts';
import { messageOf, previewOf } from '../sandbox/previewing.ts';
import { pluralOf } from './commits/delivery.ts';
import { Rig, type Bug } from './rig.ts';

const MOVED_FROM = 'ackord/moved-from';
const PLURAL = 'elasticipaddresses';

/** `b<a` is the object b, moved from a. */
const commit = (text: string) =>
  text.split(' ').map((word) => {
    const [name, former] = word.split('<');
    return ec2Object('ElasticIPAddress', name, {}, former ? { [MOVED_FROM]: former } : undefined);
  });

function cluster(seed: number, tool: string, bug?: Bug) {
  const rig = new Rig(seed, ['ElasticIPAddress'], bug);
  const { kube, clock, aws } = rig;
  rig.start();
  onTestFinished(() => rig.crash());
  const objects = () => kube.all().filter(({ kind }) => kind === 'ElasticIPAddress');
  const labels = new Map<string, string>();
  return {
    rig,
    messageOf: (name: string) => condition(kube.find(PLURAL, { name }) as any, 'Ready').message,
    count: async () => (await aws.sendDirect('ec2', 'DescribeAddresses', {})).Addresses.length,
    /** Gives each object's state: the first holder of its address in capitals, and why it is not synced. */
    sync: async (text: string) => {
      const files = [{ name: 'all.yaml', text: toYaml(...commit(text)), role: 'given' as const }];
      const render = renderFiles(files, { app: { name: 'network', namespace: 'default' } }) as any;
      const manifests = tool === 'kubectl' ? commit(text) : render.objects.map(({ manifest }) => manifest);
      for (const list of tool === 'kubectl' ? [] : render.members) kube.apply(pluralOf(list), list);
      for (const { metadata, ...rest } of rig.dice.chance(0.5) ? manifests : manifests.toReversed()) {
        const annotations = { [MOVED_FROM]: null, ...metadata.annotations };
        kube.apply(PLURAL, { ...rest, metadata: { ...metadata, annotations } });
        await clock.run(rig.dice.pick([0, 100, 3000]));
      }
      await clock.run(150_000);
      const isKept = (object) => manifests.some(({ metadata }) => metadata.name === object.metadata.name);
      const isSynced = (object) => holds(object, 'ACK.ResourceSynced');
      // Argo CD prunes only once the rest is healthy.
      if (tool === 'kubectl' || objects().filter(isKept).every(isSynced))
        for (const object of objects()) if (!isKept(object)) kube.delete(PLURAL, object.metadata);
      await clock.run(150_000);
      expect(rig.violations).toEqual([]);
      return Object.fromEntries(
        objects().map((object: any) => {
          const [{ name }, id] = [object.metadata, object.status.allocationID];
          if (id && !labels.has(id)) labels.set(id, labels.size < 2 ? name.toUpperCase() : 'new');
          return [name, `${labels.get(id) ?? ''} ${isSynced(object) ? '' : condition(object, 'Ready').reason}`.trim()];
        }),
      );
    },
  };
}

const RUNS = [1, 2, 3].flatMap((seed) => ['Argo CD', 'kubectl'].map((tool) => [tool, seed] as const));

test.for(RUNS)('a reverted swap stalls, and each remedy works (%s, seed %i)', async ([tool, seed]) => {
  const { sync, count, messageOf } = cluster(seed, tool);
  await sync('a b');
  expect(await sync('a<b b<a')).toEqual({ a: 'B', b: 'A' });
  expect(await sync('a b')).toEqual({ a: 'B MoveRefused', b: 'A MoveRefused' });
  expect(messageOf('a')).toContain('To swap back');
  expect(await sync('a<b b<a'), 'the revert of the revert').toEqual({ a: 'B', b: 'A' });
  expect(await sync('a<a b<b')).toEqual({ a: 'B', b: 'A' });
  expect(await sync('a<b b<a')).toEqual({ a: 'A', b: 'B' });
  await sync('a<a b<b');
  expect(await sync('a b')).toEqual({ a: 'A', b: 'B' });
  expect(await count()).toBe(2);
});

test.for(RUNS)('a reverted chain makes nothing, and moves back as told (%s, seed %i)', async ([tool, seed]) => {
  const { sync, count, messageOf } = cluster(seed, tool);
  await sync('a b');
  expect(await sync('b<a c<b')).toEqual({ b: 'A', c: 'B' });
  expect(await sync('a b')).toMatchObject({ b: 'A MoveRefused' });
  expect(await count()).toBe(2);
  expect(messageOf('b')).toContain(`set ${MOVED_FROM}: c here, and ${MOVED_FROM}: b on a.`);
  expect(await sync('a<b b<c')).toEqual({ a: 'A', b: 'B' });
  expect(await count()).toBe(2);
});

test.for(RUNS)('renames in a row are reverted one by one, or at once (%s, seed %i)', async ([tool, seed]) => {
  const { sync, count } = cluster(seed, tool);
  for (const text of ['a', 'b<a', 'c<b', 'b<a', 'a', 'b<a', 'c<b', 'a'])
    expect(await sync(text), text).toEqual({ [text[0]]: 'A' });
  expect(await count()).toBe(1);
});

test('nothing is created on a read that a move has overtaken', async () => {
  let duringSearch = async () => {};
  const { rig, sync, count } = cluster(1, 'kubectl', {
    adapter: (adapter) => ({ ...adapter, search: (...args) => duringSearch().then(() => adapter.search(...args)) }),
  });
  await sync('b');
  duringSearch = async () => {
    duringSearch = async () => {};
    rig.kube.apply(PLURAL, commit('b<a')[0]);
    await rig.clock.sleep(1000);
  };
  rig.kube.apply(PLURAL, commit('a')[0]);
  await rig.clock.run(60_000);
  expect(await count()).toBe(1);
});

test('the annotations of a chain can be tidied away, and its last address is then released with its object', async () => {
  const { sync, count } = cluster(1, 'Argo CD');
  await sync('a b');
  await sync('b<a c<b');
  expect(await sync('b<b c')).toEqual({ b: 'A', c: 'B' });
  expect(await sync('a b c')).toMatchObject({ b: 'A', c: 'B' });
  expect(await sync('a b')).toMatchObject({ c: 'B AwaitingRelease' });
  expect(await count()).toBe(3);
  expect(await sync('a b')).not.toHaveProperty('c');
  expect(await count()).toBe(2);
});

test.for([
  ['a<b b<a', 'a b', 'MoveRefused'],
  ['b<a c<b', 'a b', 'MoveRefused'],
  ['b<a c<b', 'a<b b<c', ''],
  ['b<a c<b', 'b<b c', ''],
  ['a<b b<a', 'a<a b<b', ''],
  ['a<a b<b', 'a<b b<a', ''],
  ['a<a b<b', 'a b', ''],
  ['b<a', 'b', ''],
])('the preview of %s becoming %s foresees the stall "%s"', async ([base, head, reason]) => {
  const message = messageOf(await previewOf(commit(base), commit(head)), 'wave-stalls');
  expect(message).toEqual(reason ? expect.stringContaining(reason) : '');
});
