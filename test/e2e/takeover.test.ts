import { expect } from 'vitest';
import { crdOf, definitionOf } from '../../core/crd.ts';
import { kinds } from '../../core/kinds.ts';
import { test } from '../sandbox/fixture.ts';
import { cidrs, securityGroup, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { operations } from '../sandbox/observe.ts';
import { migrate } from '../sandbox/takeover.ts';

/** Ours, without the status fields and kinds that ACK lacks. */
function ackShapedCrds(): string {
  const definitions = kinds.filter(({ spec }) => !spec.addition).map(definitionOf);
  for (const { status } of definitions)
    for (const field of ['observedGeneration', 'ackord']) delete status.properties[field];
  return toYaml(...definitions.map(crdOf));
}

test("from ACK's CRDs and objects, through the dry run, to a takeover that writes only tags, and back", async ({
  openSandbox,
}) => {
  const sandbox = await openSandbox({ ownCluster: { crds: false } });
  sandbox.scratch.write('ack/crds.yaml', ackShapedCrds());
  await migrate(sandbox, `${sandbox.scratch.path}/ack`);
});

test('the dry run foresees the calls for a create, a loss, an edit and a deletion', async ({ sandbox }) => {
  const { kube, ec2, proxy, kubeTap, namespace } = sandbox;
  const controller = await sandbox.startController();
  const kept = securityGroup('kept', {}, { 'services.k8s.aws/deletion-policy': 'retain' });
  const [, lost] = await kube.converge(
    vpc(),
    ...['lost', 'edited', 'deleted'].map((name) => securityGroup(name)),
    kept,
  );
  await controller.stop();
  await ec2.deleteSecurityGroup({ GroupId: lost.status.id });
  const rules = { ingressRules: [tcp(443, cidrs('10.0.0.0/8'))] };
  await kube.apply(
    securityGroup('new', rules),
    securityGroup('edited', rules),
    securityGroup('wrong', { ingressRules: [tcp(22, cidrs('nonsense'))] }),
  );
  await kube.delete('SecurityGroup/deleted', kept);

  const [since, kubeWrites] = [proxy.calls.length, kubeTap.writes().length];
  const args = [
    'controller',
    '--dry-run',
    '-ojson',
    '--cluster-id=sandbox',
    `--watch-namespace=${namespace}`,
    '--aws-consistency-window=1ms',
  ];
  const { objects } = JSON.parse((await sandbox.run(args)).stdout);
  expect(Object.fromEntries(objects.map(({ name, action }) => [name, action]))).toEqual({
    main: 'none',
    lost: 'create',
    new: 'create',
    edited: 'update',
    deleted: 'delete',
    kept: 'release',
    wrong: 'blocked',
  });
  expect([proxy.writes(since), kubeTap.writes().length]).toEqual([[], kubeWrites]);

  const denied = proxy.fault({ on: 'DescribeVpcs', error: 'denied' });
  expect(await sandbox.run(args)).toMatchObject({ code: 1, stdout: expect.stringContaining('AccessDenied') });
  denied.remove();

  await sandbox.startController();
  await kube.gone('SecurityGroup/deleted', kept);
  await kube.waitFor(lost, ({ status }) => status.id !== lost.status.id);
  for (const name of ['lost', 'new', 'edited']) await kube.synced(`SecurityGroup/${name}`);
  expect(operations(proxy.writes(since)).sort()).toEqual(operations(objects.flatMap(({ calls }) => calls)).sort());
});
