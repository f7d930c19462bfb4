import { pino } from 'pino';
import { expect, inject, onTestFinished, test } from 'vitest';
import { adapters } from '../../aws/adapters.ts';
import { foresee } from '../../controller/dry-run/foresee.ts';
import { runtimeOf } from '../../controller/engine/engine.ts';
import { beginPass } from '../../controller/engine/pass.ts';
import { kindNamed } from '../contract/clusters.ts';
import { SETTINGS } from '../contract/controller.ts';
import { previewIn, type Mode } from '../contract/previewing.ts';
import { World } from '../contract/world.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { ec2Object, securityGroup, vpc } from '../sandbox/manifests.ts';
import { singleTenancy } from '../simulation/single-tenancy.ts';

const KINDS = ['VPC', 'SecurityGroup', 'ElasticIPAddress'];
const ACK = 'services.k8s.aws';
const RETAIN = { [`${ACK}/deletion-policy`]: 'retain' };
const from = (name) => ({ 'ackord/moved-from': name });
const adopting = (id, policy = 'adopt') => ({
  [`${ACK}/adoption-policy`]: policy,
  [`${ACK}/adoption-fields`]: JSON.stringify({ allocationID: id }),
});
const address = (name, annotations?, spec = {}) =>
  ec2Object('ElasticIPAddress', name, { tags: [{ key: 'team', value: 'web' }], ...spec }, annotations);
const tag = (Key, Value) => ({ Key, Value });
const allocate = async ({ aws }: World, ...Tags) =>
  (
    await aws.ec2.allocateAddress({
      Domain: 'vpc',
      ...(Tags.length > 0 && { TagSpecifications: [{ ResourceType: 'elastic-ip', Tags }] }),
    })
  ).AllocationId;

type Ids = Record<string, string>;

interface State {
  /** Commits that have been synced. The last is the base. */
  history: KubeObject[][];
  /** What happened in AWS since. It may name more resources. */
  meanwhile?(world: World, ids: Ids): Promise<unknown>;
  head: KubeObject[] | ((ids: Ids) => KubeObject[]);
  /**
   * By object: `create`, `delete`, `retain`, the reason that blocks it, or `has X`, where X is the object that had that
   * resource in the base. An object that hands its resource over is left out, as a preview shows the two as one.
   */
  verdicts: Record<string, string>;
  /** Previews that lack what the verdict turns on. */
  cannotKnow?: Mode[];
}

const OFFLINE: Mode[] = ['offline'];
const removesStatus = (name) => async (world: World) => world.cluster.apply({ ...address(name), status: {} });

const STATES: Record<string, State> = {
  'a new object': { history: [], head: [address('a')], verdicts: { a: 'create' } },
  'an edit': { history: [[address('a')]], head: [address('a', {}, { tags: [] })], verdicts: { a: 'has a' } },
  'a removal': { history: [[address('a')]], head: [], verdicts: { a: 'delete' } },
  'a removal under retention': { history: [[address('a', RETAIN)]], head: [], verdicts: { a: 'retain' } },
  'a paused edit': {
    history: [[address('a')]],
    head: [address('a', { 'ackord/paused': 'true' }, { tags: [] })],
    verdicts: { a: 'Paused' },
  },
  'an edit of a fixed field': {
    history: [[vpc(), securityGroup('a')]],
    head: [vpc(), securityGroup('a', { description: 'other' })],
    verdicts: { a: 'FixedFieldChanged' },
  },
  'a change of region': {
    history: [[address('a', { [`${ACK}/region`]: 'us-east-1' })]],
    head: [address('a', { [`${ACK}/region`]: 'eu-west-1' })],
    verdicts: { a: 'LocationChanged' },
  },
  'a rename': { history: [[address('a')]], head: [address('b', from('a'))], verdicts: { b: 'has a' } },
  'a rename that leaves the old object': {
    history: [[address('a')]],
    head: [address('a'), address('b', from('a'))],
    verdicts: { a: 'OwnedByAnother', b: 'has a' },
  },
  'the revert of a rename': {
    history: [[address('a')], [address('b', from('a'))]],
    head: [address('a')],
    verdicts: { a: 'has b' },
  },
  'the revert of a second rename': {
    history: [[address('a')], [address('b', from('a'))], [address('c', from('b'))]],
    head: [address('b', from('a'))],
    verdicts: { b: 'has c' },
  },
  'the revert of two renames at once': {
    history: [[address('a')], [address('b', from('a'))], [address('c', from('b'))]],
    head: [address('a')],
    verdicts: { a: 'has c' },
    cannotKnow: ['offline', 'live without a cluster'],
  },
  'a former name that is free again': {
    history: [[address('a')], [address('b', from('a'))], [address('b')]],
    head: [address('a'), address('b')],
    verdicts: { a: 'create', b: 'has b' },
  },
  'a swap': {
    history: [[address('a'), address('b')]],
    head: [address('a', from('b')), address('b', from('a'))],
    verdicts: { a: 'has b', b: 'has a' },
  },
  'an edit after a swap': {
    history: [
      [address('a'), address('b')],
      [address('a', from('b')), address('b', from('a'))],
    ],
    head: [address('a', from('b'), { tags: [] }), address('b', from('a'))],
    verdicts: { a: 'has a', b: 'has b' },
  },
  'a chain': {
    history: [[address('a'), address('b')]],
    head: [address('b', from('a')), address('c', from('b'))],
    verdicts: { b: 'has a', c: 'has b' },
  },
  'a move onto an object that has a resource': {
    history: [[address('a'), address('b')]],
    head: [address('b', from('a'))],
    verdicts: { a: 'MoveRefused', b: 'MoveRefused' },
  },
  'a name that a live object has': {
    history: [[vpc(), securityGroup('a')]],
    head: [vpc(), securityGroup('a'), securityGroup('b', { name: 'A' })],
    verdicts: { a: 'has a', b: 'NameConflict' },
  },
  'a name that a stranger has': {
    history: [[vpc()]],
    meanwhile: ({ aws }, ids) => aws.ec2.createSecurityGroup({ VpcId: ids.main, GroupName: 'a', Description: 'a' }),
    head: [vpc(), securityGroup('a')],
    verdicts: { a: 'NameConflict' },
    cannotKnow: OFFLINE,
  },
  'an adoption': {
    history: [],
    meanwhile: async (world, ids) => (ids.stranger = await allocate(world)),
    head: (ids) => [address('a', adopting(ids.stranger))],
    verdicts: { a: 'has stranger' },
  },
  'an adoption of nothing': {
    history: [],
    head: [address('a', adopting('eipalloc-0123456789abcdef0'))],
    verdicts: { a: 'ResourceNotFound' },
    cannotKnow: OFFLINE,
  },
  "an adoption of a live object's resource": {
    history: [[address('a')]],
    head: (ids) => [address('a'), address('b', adopting(ids.a))],
    verdicts: { a: 'has a', b: 'OwnedByAnother' },
    cannotKnow: OFFLINE,
  },
  'a retained resource whose object comes back': {
    history: [[address('a', RETAIN)], []],
    head: [address('a')],
    verdicts: { a: 'has a' },
    cannotKnow: OFFLINE,
  },
  'a lost address': {
    history: [[address('a')]],
    meanwhile: ({ aws }, ids) => aws.ec2.releaseAddress({ AllocationId: ids.a }),
    head: [address('a', {}, { tags: [] })],
    verdicts: { a: 'ResourceNotFound' },
    cannotKnow: OFFLINE,
  },
  'a lost group': {
    history: [[vpc(), securityGroup('a')]],
    meanwhile: ({ aws }, ids) => aws.ec2.deleteSecurityGroup({ GroupId: ids.a }),
    head: [vpc(), securityGroup('a')],
    verdicts: { a: 'create' },
    cannotKnow: OFFLINE,
  },
  'a lost status': {
    history: [[address('a')]],
    meanwhile: removesStatus('a'),
    head: [address('a')],
    verdicts: { a: 'has a' },
  },
  'a lost status and a copied tag': {
    history: [[address('a')]],
    meanwhile: (world) =>
      removesStatus('a')(world).then(() => allocate(world, tag('ackord/owner', 'contract/default/ElasticIPAddress/a'))),
    head: [address('a')],
    verdicts: { a: 'DuplicateResources' },
    cannotKnow: OFFLINE,
  },
  'an edit of what another cluster holds': {
    history: [[address('a')]],
    meanwhile: ({ aws }, ids) => aws.ec2.createTags({ Resources: [ids.a], Tags: [tag('ackord/holder', 'green')] }),
    head: [address('a', {}, { tags: [] })],
    verdicts: { a: 'HeldByAnotherCluster' },
    cannotKnow: OFFLINE,
  },
  'a removal of what another cluster holds': {
    history: [[address('a')]],
    meanwhile: ({ aws }, ids) => aws.ec2.createTags({ Resources: [ids.a], Tags: [tag('ackord/holder', 'green')] }),
    head: [],
    verdicts: { a: 'retain' },
    cannotKnow: OFFLINE,
  },
};

const nameOf = ({ metadata }: KubeObject): string => metadata.name;
const idIn = (object?: KubeObject): string | undefined => object?.status?.[kindNamed(object.kind).idField];
const prunedFrom = (base: KubeObject[], head: KubeObject[]) =>
  base.filter((old) => !head.some((one) => nameOf(one) === nameOf(old)));

/** Annotations are merged, so those that a commit drops must be named. */
function asApplied(manifest: KubeObject, base: KubeObject[]): KubeObject {
  const earlier = base.find((old) => nameOf(old) === nameOf(manifest))?.metadata.annotations ?? {};
  const annotations = {
    ...Object.fromEntries(Object.keys(earlier).map((key) => [key, null])),
    ...manifest.metadata.annotations,
  };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

async function dryRun(world: World) {
  const { clock, cluster, account } = world;
  const aws = world.sideGateway({ readOnly: true });
  const runtime = runtimeOf({
    settings: SETTINGS,
    adapters: adapters.filter(({ kind }) => KINDS.includes(kind.name)),
    kube: cluster.api,
    gateways: () => aws,
    tenancy: singleTenancy(account.scope),
    clock,
    log: pino({ level: 'silent' }),
    signal: new AbortController().signal,
  });
  for (const { store } of runtime.catalog.kinds.values()) await store.load();
  return clock.drive(
    Promise.all(
      Array.from(runtime.catalog.all(), ({ watched, object }) => foresee(beginPass(runtime, watched, object))),
    ),
  );
}

test.for(Object.entries(STATES))(
  '%s gets one verdict from the previews, the dry run and the controller',
  async ([, state]) => {
    const world = await World.open(
      { kind: 'ElasticIPAddress', read: async () => undefined, stories: [] },
      { motoUrl: inject('servers').motoUrl },
    );
    onTestFinished(() => world.close());
    await world.restart(KINDS);
    const ids: Ids = {};
    let base: KubeObject[] = [];
    for (const commit of state.history) {
      for (const manifest of commit) await world.apply(asApplied(manifest, base));
      await world.clock.run(20_000);
      for (const manifest of commit) await world.synced(manifest);
      for (const manifest of prunedFrom(base, commit)) await world.delete(manifest);
      for (const manifest of commit) {
        const id = idIn(world.seen(manifest))!;
        delete ids[Object.keys(ids).find((name) => ids[name] === id) ?? ''];
        ids[nameOf(manifest)] = id;
      }
      base = commit;
    }
    world.close();
    await state.meanwhile?.(world, ids);
    const head = typeof state.head === 'function' ? state.head(ids) : state.head;
    const has = (id?: string) => `has ${Object.keys(ids).find((name) => ids[name] === id)}`;
    const expectVerdicts = (who: string, verdictOn: (name: string) => string | undefined) =>
      expect(Object.fromEntries(Object.keys(state.verdicts).map((name) => [name, verdictOn(name)])), who).toEqual(
        state.verdicts,
      );

    for (const mode of ['offline', 'live', 'live without a cluster'] as const) {
      if (state.cannotKnow?.includes(mode)) continue;
      const planned = await previewIn(world, mode, base, head);
      expectVerdicts(`the ${mode} preview`, (name) => {
        const { subject, plan } = planned.find((one) => one.subject.named.name === name)!;
        const { decision } = subject;
        if (plan.blocks[0] || !('live' in decision) || decision.action === 'delete')
          return plan.blocks[0]?.reason ?? decision.action;
        const assumed = planned.find((one) => mode === 'offline' && one.subject.id === decision.live.id)?.subject.base;
        return assumed ? `has ${assumed.name.name}` : has(decision.live.id);
      });
    }

    const pruned = prunedFrom(base, head);
    for (const manifest of head) await world.cluster.apply(asApplied(manifest, base));
    for (const manifest of pruned) await world.cluster.delete(manifest);
    const forecasts = await dryRun(world);
    expectVerdicts('the dry run', (name) => {
      const { action, id, blocks } = forecasts.find((forecast) => forecast.name === name)!;
      return blocks[0]?.reason ?? { create: 'create', delete: 'delete', release: 'retain' }[action] ?? has(id);
    });

    await world.restart(KINDS);
    const writes = await world.writesDuring(() => world.sweep());
    expectVerdicts('the controller', (name) => {
      const object = world.seen([...head, ...pruned].find((manifest) => nameOf(manifest) === name)!);
      if (!object) return writes.some(({ input }) => JSON.stringify(input).includes(ids[name])) ? 'delete' : 'retain';
      const { reason } = condition(object, 'Ready');
      return reason === 'Synced' ? (Object.values(ids).includes(idIn(object)!) ? has(idIn(object)) : 'create') : reason;
    });
    const count = (verdict: string) => Object.values(state.verdicts).filter((one) => one === verdict).length;
    expect(writes.filter(({ operation }) => /^(Release|Delete(?!Tags))/.test(operation))).toHaveLength(count('delete'));
    expect(await world.writesDuring(() => world.sweep()), 'the writes of a later sweep').toEqual([]);
  },
);
