// One commit is one change, however far apart Argo CD applies its objects.
import { expect } from 'vitest';
import { test } from '../sandbox/argo/fixture.ts';
import { QUIET, release, released, SUCCEEDED, web } from '../sandbox/argo/workloads.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { ec2Object, ref, subnet, vpc } from '../sandbox/manifests.ts';
import { groupIds, operations } from '../sandbox/observe.ts';
import { internetGateway, networkAcl, routeTable, s3Endpoint } from '../sandbox/routing.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { TAKEOVERS } from '../sandbox/takeovers.ts';

// An instance needs an image that the account has.
const CASES = Object.entries(TAKEOVERS).filter(([, { before }]) => before.every(({ kind }) => kind !== 'Instance'));
const objectsAt = (time: 'before' | 'after', version: string) => ({
  'all.yaml': [vpc(), internetGateway(), release(version), ...CASES.flatMap(([, takeover]) => takeover[time])],
});

/** Each accepted write as `object operation`, in order. An Event names the request of each. */
async function callsSince({ kube, proxy }: Sandbox, start: number): Promise<string[]> {
  const events = (await kube.list('Event')).filter(({ reason }) => reason === 'AwsWrite');
  const senderOf = (id: string) => events.find(({ message }) => message.includes(id))?.involvedObject.name;
  return proxy.writes(start).map(({ requestId, operation }) => `${senderOf(requestId)} ${operation}`);
}

test('every takeover keeps the order that the preview gives, though its taker comes late', async ({
  sandbox,
  argo,
}) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController(QUIET);
  const through = await argo.tap();
  const app = await argo.application(objectsAt('before', '1'), { through });
  expect(await app.sync()).toMatchObject(SUCCEEDED);

  const start = proxy.calls.length;
  let arrive: () => void;
  const isLate = ({ method, path, body }) => {
    const name =
      method === 'POST' ? /"name":"(z-[\w-]+)","namespace"/.exec(body)?.[1] : path.split('?')[0].split('/').at(-1);
    return method !== 'GET' && !path.includes('dryRun') && name?.startsWith('z-');
  };
  through.inject({ when: isLate, times: Infinity, effect: new Promise<void>((resolve) => (arrive = resolve)) });
  await app.repository.commit(objectsAt('after', '2'));
  await app.startSync();
  const givers = CASES.flatMap(([, { after }]) => after).filter(({ metadata }) => metadata.name.startsWith('a-'));
  for (const giver of givers) await kube.unready(giver, 'AwaitingCommit');
  expect(operations(proxy.writes(start))).toEqual([]);
  expect(await released(kube)).toBe('1');

  arrive();
  expect(await app.finished()).toMatchObject(SUCCEEDED);
  await kube.gone('DHCPOptions/a-dns');
  expect(await released(kube)).toBe('2');
  const calls = await callsSince(sandbox, start);
  for (const [name, { rounds }] of CASES) {
    const senders = new Set(rounds.flat().map((call) => call.split(' ')[0]));
    const sent = calls.filter((call) => senders.has(call.split(' ')[0]));
    // When a taker is quick, one call does what two rounds would.
    expect(new Set(sent), name).toEqual(new Set(rounds.flat()));
    expect(rounds.at(-1), name).toContain(sent.at(-1));
    expect(rounds[0], name).toContain(sent[0]);
  }
});

test('an edit shows no diff on other objects', async ({ sandbox, argo }) => {
  await sandbox.startController(QUIET);
  const app = await argo.application({ 'all.yaml': [vpc(), subnet('private'), web([80])] });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  await app.push({ 'all.yaml': [vpc(), subnet('private'), web([443])] });
  const { status } = await app.waitFor('to be out of sync', (one) => one.status.sync.status === 'OutOfSync');
  const differing = status.resources.filter((one: KubeObject) => one.status === 'OutOfSync');
  expect(differing.map(({ kind }) => kind).sort()).toEqual(['ConfigMap', 'SecurityGroup']);
});

test('objects may need each other across sources, and without a reference', async ({ sandbox, argo }) => {
  const { proxy } = sandbox;
  await sandbox.startController(QUIET);
  const { spec } = s3Endpoint('s3');
  const face = {
    ...spec,
    routeTableRefs: undefined,
    vpcEndpointType: 'Interface',
    subnetRefs: [ref('private')],
    privateDNSEnabled: true,
  };
  const repository = await argo.repository({
    'base/all.yaml': [
      vpc({ enableDNSHostnames: true }),
      subnet('private'),
      routeTable('table'),
      s3Endpoint('z-gateway', 'table'),
    ],
    'users/all.yaml': [networkAcl('acl', ['private']), ec2Object('VPCEndpoint', 'a-interface', face)],
  });
  const sources = ['users', 'base'].map((path) => ({
    repoURL: repository.url,
    targetRevision: 'main',
    path,
    plugin: { name: 'ackord' },
  }));
  const app = await argo.application(repository, { spec: { sources } });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  const creates = proxy.writes().filter(({ operation }) => operation === 'CreateVpcEndpoint');
  expect(creates.map(({ input, outcome }) => `${input.VpcEndpointType} ${outcome}`)).toEqual([
    'Gateway ok',
    'Interface ok',
  ]);
});

test('a revert of a removal that is stuck keeps the resource', async ({ sandbox, argo }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController(QUIET);
  const app = await argo.application({ 'all.yaml': [vpc(), subnet('private'), web([80])] }, { automated: true });
  await app.settled();
  const [main, user, group] = await Promise.all(
    ['VPC/main', 'Subnet/private', 'SecurityGroup/web'].map((one) => kube.get(one)),
  );
  const attachment = { SubnetId: user.status.subnetID, Groups: [group.status.id] };
  const { NetworkInterfaceId } = (await ec2.createNetworkInterface(attachment)).NetworkInterface;
  const start = proxy.calls.length;
  await app.push({ 'all.yaml': [vpc(), subnet('private')] });
  await kube.unready('SecurityGroup/web', 'InUse');

  await app.repository.revert();
  await app.refresh();
  await app.settled();
  await ec2.deleteNetworkInterface({ NetworkInterfaceId });
  const back = await kube.synced('SecurityGroup/web');
  expect([back.status.id, back.metadata.deletionTimestamp]).toEqual([group.status.id, undefined]);
  expect(await groupIds(ec2, main.status.vpcID)).toEqual([group.status.id]);
  expect(operations(proxy.writes(start))).toEqual([]);
});
