// Three engines at once. Each has watches of its own, which a test can hold back.
import { expect, onTestFinished, test } from 'vitest';
import { KubeError, type KubeApi } from '../../kube/api.ts';
import { condition, holds } from '../sandbox/kube.ts';
import { cidrs, ec2Object, groups, prefixList, ref, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { pluralOf } from './commits/delivery.ts';
import { Rig } from './rig.ts';
import { runSeed } from './seed.ts';
import { SHARDS } from './sharding.ts';

const OFFICE = '203.0.113.0/24';

test.each([1, 2, 3, 4, 5, 6, 7, 8])('the commits of seed %i open no gap across shards', async (seed) => {
  const { rig, report } = await runSeed({ seed, commits: true, shards: true });
  expect(report).toBeUndefined();
  expect(rig.kube.all().some(({ status }) => status?.ackord?.shard)).toBe(true);
});

test.each([1, 2])('the promises hold for seed %i while objects change shards', async (seed) => {
  expect((await runSeed({ seed, shards: true })).report).toBeUndefined();
});

function fleet(kinds: string[], seed = 1) {
  const backlogs = new Map<string, (() => void)[]>();
  const losesStatusReply = new Set<string>();
  let engines = 0;
  const withBacklog = (kube: KubeApi): KubeApi => {
    const shard = SHARDS[engines++];
    const watch: KubeApi['watch'] = (resource, from, onEvent, signal) =>
      kube.watch(
        resource,
        from,
        (event) => backlogs.get(`${shard} ${resource.plural}`)?.push(() => onEvent(event)) ?? onEvent(event),
        signal,
      );
    const replace: KubeApi['replace'] = async (...args) => {
      const written = await kube.replace(...args);
      if (losesStatusReply.delete(shard)) throw new KubeError(0, 'the reply was lost');
      return written;
    };
    return { ...kube, watch, replace };
  };
  const rig = new Rig(seed, kinds, { shards: 'labelled', kube: withBacklog });
  rig.start();
  onTestFinished(() => {
    rig.crash();
    expect(rig.violations).toEqual([]);
  });
  return {
    rig,
    losesStatusReply,
    put: (shard: string, manifest: any) =>
      rig.kube.apply(pluralOf(manifest), {
        ...manifest,
        metadata: { ...manifest.metadata, labels: { 'ackord/shard': shard } },
      }),
    get: (name: string): any => rig.kube.all().find(({ metadata }) => metadata.name === name),
    /** Runs for a while, and gives the writes that were sent. */
    run: async (ms = 30_000) => {
      const since = rig.aws.calls.length;
      await rig.clock.run(ms);
      return rig.aws.writes(since).map(({ operation }) => operation);
    },
    /** Holds back what one watch of a shard shows, until the result is called. */
    lag: (shard: string, plural: string) => {
      const backlog: (() => void)[] = [];
      backlogs.set(`${shard} ${plural}`, backlog);
      return () => {
        backlogs.delete(`${shard} ${plural}`);
        for (const deliver of backlog) deliver();
      };
    },
  };
}

const group = (name: string, ...ingressRules: object[]) => securityGroup(name, { ingressRules });
const offices = (...blocks: string[]) => prefixList('offices', { entries: blocks.map((cidr) => ({ cidr })) });
const NETWORK = ['VPC', 'SecurityGroup', 'ManagedPrefixList'];

test('a removal does not rely on a spec that another shard has left behind, unseen', async () => {
  const { put, get, run, lag } = fleet(NETWORK);
  const viaList = tcp(22, { prefixListIDs: [{ prefixListRef: ref('offices') }] });
  put('default', vpc());
  put('green', offices(OFFICE));
  put('blue', group('web', tcp(22, cidrs(OFFICE)), viaList));
  await run();
  const catchUp = lag('blue', 'managedprefixlists');
  put('green', offices());
  expect(await run()).toEqual(['ModifyManagedPrefixList']);

  // Blue's copy of the list still has the CIDR, and says that it is synced.
  put('green', offices(OFFICE));
  put('blue', group('web', viaList));
  expect(await run()).toEqual(['ModifyManagedPrefixList']);
  expect(condition(get('web'), 'Ready').message).toContain('watch of managedprefixlists');
  catchUp();
  expect(await run()).toEqual(['RevokeSecurityGroupIngress']);
});

test('a removal waits while a call of another shard, for an earlier version, may undo what it relies on', async () => {
  const { rig, put, get, run } = fleet(NETWORK);
  const ssh = tcp(22, cidrs(OFFICE));
  put('default', vpc());
  put('green', group('old', ssh));
  put('blue', group('new', ssh));
  await run();
  const performed: string[] = [];
  const nameOf = (id: string) => (id === get('old').status.id ? 'old' : 'new');
  rig.aws.after(({ write, operation, input }) => write && performed.push(`${operation} ${nameOf(input.GroupId)}`));
  rig.aws.fault({ on: 'RevokeSecurityGroupIngress', nth: 1, delay: 15_000, stale: { ms: 3000 } });
  put('blue', group('new'));
  await run(5000);
  put('blue', group('new', ssh));
  put('green', group('old'));
  await run(60_000);
  expect(performed).toEqual([
    'RevokeSecurityGroupIngress new',
    'AuthorizeSecurityGroupIngress new',
    'RevokeSecurityGroupIngress old',
  ]);
});

test('an object is handed over only once AWS shows the last write for it', async () => {
  const { rig, put, get, run } = fleet(NETWORK);
  const ssh = tcp(22, cidrs(OFFICE));
  put('default', vpc());
  put('blue', group('web', ssh));
  await run();
  rig.aws.fault({ on: 'RevokeSecurityGroupIngress', stale: { ms: 4000 } });
  rig.aws.after(({ operation }) => operation === 'RevokeSecurityGroupIngress' && put('green', group('web', ssh)));
  put('blue', group('web'));
  expect(await run(20_000)).toEqual(['RevokeSecurityGroupIngress', 'AuthorizeSecurityGroupIngress']);
  expect([holds(get('web'), 'ACK.ResourceSynced'), get('web').status.ackord.shard]).toEqual([true, 'green']);
  expect(get('web').status.ackord.recentChanges[1].operation).toBe('RevokeSecurityGroupIngress');
});

test.each([1, 2, 3])(
  'of two shards that adopt one resource unaware of each other, one does (seed %i)',
  async (seed) => {
    const { rig, put, get, run, lag } = fleet(['ElasticIPAddress'], seed);
    const { AllocationId } = await rig.aws.sendDirect('ec2', 'AllocateAddress', { Domain: 'vpc' });
    const annotations = {
      'services.k8s.aws/adoption-policy': 'adopt',
      'services.k8s.aws/adoption-fields': JSON.stringify({ allocationID: AllocationId }),
    };
    await run(1000);
    const names = ['blue', 'green'];
    for (const name of names)
      put(name, ec2Object('ElasticIPAddress', name, { tags: [{ key: name, value: '' }] }, annotations));
    await run(20);
    const catchUps = names.map((name) => lag(name, 'elasticipaddresses'));
    const early = await run();
    for (const catchUp of catchUps) catchUp();

    expect([...early, ...(await run(200_000))]).toEqual(['CreateTags']);
    const outcomes = names.map(get).map((object) => [condition(object, 'Ready').reason, object.status.allocationID]);
    expect(outcomes.sort((a, b) => a[0].localeCompare(b[0]))).toEqual([
      ['OwnedByAnother', undefined],
      ['Synced', AllocationId],
    ]);
  },
);

test('a rename and its revert cross shards with one address, though the first shard does not see the move', async () => {
  const { rig, put, get, run, lag } = fleet(['ElasticIPAddress']);
  const address = (name: string, annotations = {}) => ec2Object('ElasticIPAddress', name, {}, annotations);
  put('blue', address('old', { 'services.k8s.aws/deletion-policy': 'retain' }));
  await run();
  const { allocationID } = get('old').status;
  rig.kube.delete('elasticipaddresses', { name: 'old' });
  await run();

  // Blue learns of both objects, and then nothing more, before green has taken the address.
  const resumeGreen = lag('green', 'elasticipaddresses');
  put('green', address('new', { 'ackord/moved-from': 'old' }));
  put('blue', address('old', { 'ackord/paused': 'true' }));
  await run();
  const outage = rig.aws.fault({ on: 'DescribeAddresses', error: 'internal' });
  put('blue', address('old', { 'ackord/paused': null }));
  await run();
  const catchUp = lag('blue', 'elasticipaddresses');
  outage.remove();
  resumeGreen();
  const sent = await run();
  catchUp();
  rig.kube.delete('elasticipaddresses', { name: 'new' });

  expect([...sent, ...(await run(120_000))].filter((operation) => operation !== 'CreateTags')).toEqual([]);
  expect([holds(get('old'), 'ACK.ResourceSynced'), get('old').status.allocationID]).toEqual([true, allocationID]);
});

const VPN = '198.51.100.0/24';
const reasonOf = (object: any) => condition(object, 'Ready').reason;

test('a wait for an object whose shard is silent ends at the deadline, and holds back nothing else', async () => {
  const { rig, put, get, run, lag } = fleet(NETWORK);
  const [ssh, dns] = [tcp(22, cidrs(OFFICE)), tcp(53, cidrs(VPN))];
  put('default', vpc());
  put('blue', group('old', ssh));
  put('blue', group('other', dns));
  put('green', group('new'));
  await run();
  const catchUp = lag('green', 'securitygroups');
  put('green', group('new', ssh));
  put('blue', group('old'));
  put('blue', group('other'));
  expect(await run()).toEqual(['RevokeSecurityGroupIngress']);
  await rig.aws.sendDirect('ec2', 'AuthorizeSecurityGroupIngress', {
    GroupId: get('other').status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  });
  expect(await run(500_000)).toEqual(['RevokeSecurityGroupIngress']);
  expect(reasonOf(get('old'))).not.toBe('ProgressDeadlineExceeded');
  expect(await run(100_000)).toEqual([]);
  expect(reasonOf(get('old'))).toBe('ProgressDeadlineExceeded');
  expect(condition(get('old'), 'Ready').message).toContain('shard green');
  catchUp();
  expect(await run(90_000)).toEqual(['AuthorizeSecurityGroupIngress', 'RevokeSecurityGroupIngress']);
});

test('a shard forgets an object that it has handed over, though the reply was lost', async () => {
  const { put, run, losesStatusReply } = fleet(NETWORK);
  const ssh = tcp(22, cidrs(OFFICE));
  put('default', vpc());
  put('blue', group('old', ssh));
  put('blue', group('new'));
  await run();
  losesStatusReply.add('blue');
  put('green', group('new'));
  await run();

  // One rule stays stuck, so blue has to read from AWS that the other is in force.
  put('green', group('new', ssh, tcp(80, groups('absent'))));
  put('blue', group('old'));
  expect(await run()).toEqual(['AuthorizeSecurityGroupIngress', 'RevokeSecurityGroupIngress']);
});

test('an object says that it has been handed over until its new shard has looked at it', async () => {
  const { put, get, run, lag } = fleet(NETWORK);
  put('blue', vpc());
  await run();
  const catchUp = lag('green', 'vpcs');
  put('green', vpc());
  await run();
  expect(get('main').status.ackord).toMatchObject({ shard: 'green', handedOverAt: expect.any(String) });
  catchUp();
  expect(await run()).toEqual([]);
  expect(get('main').status.ackord.handedOverAt).toBeUndefined();
});

test('a lost status costs no write, and the object returns to its shard', async () => {
  const { rig, put, get, run } = fleet(NETWORK);
  put('default', vpc());
  put('blue', group('web', tcp(22, cidrs(OFFICE))));
  await run(400_000);
  const { id } = get('web').status;
  rig.kube.setStatus('securitygroups', { name: 'web' }, undefined);
  expect(await run()).toEqual([]);
  expect([reasonOf(get('web')), get('web').status]).toMatchObject(['Synced', { id, ackord: { shard: 'blue' } }]);
});

test('a rename keeps the resource while the shard of the new name is silent', async () => {
  const { rig, put, get, run, lag } = fleet(NETWORK);
  put('default', vpc());
  put('blue', group('old'));
  await run();
  const { id } = get('old').status;
  const catchUp = lag('green', 'securitygroups');
  put('green', securityGroup('new', get('old').spec, { 'ackord/moved-from': 'old' }));
  rig.kube.delete('securitygroups', { name: 'old' });
  expect(await run(120_000)).toEqual([]);
  catchUp();
  expect(await run(120_000)).toEqual(['CreateTags']);
  expect([get('old'), reasonOf(get('new')), get('new').status.id]).toEqual([undefined, 'Synced', id]);
});

test('a change made by hand is kept through a change of shard, and undone on time by the new one', async () => {
  const { rig, put, get, run } = fleet(NETWORK);
  const until = new Date(rig.clock.now() + 300_000).toISOString();
  const web = (...ports: number[]) =>
    securityGroup(
      'web',
      { ingressRules: ports.map((port) => tcp(port, cidrs(OFFICE))) },
      { 'ackord/keep-drift-until': until },
    );
  put('default', vpc());
  put('blue', web(80));
  await run();
  await rig.aws.sendDirect('ec2', 'AuthorizeSecurityGroupIngress', {
    GroupId: get('web').status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: VPN }] }],
  });
  put('green', web(80, 443));
  expect(await run(265_000)).toEqual(['AuthorizeSecurityGroupIngress']);
  expect(await run(10_000)).toEqual(['RevokeSecurityGroupIngress']);
});
