import { expect } from 'vitest';
import type { App } from '../sandbox/argo/app.ts';
import { test } from '../sandbox/argo/fixture.ts';
import { SUCCEEDED } from '../sandbox/argo/workloads.ts';
import type { Kube, KubeObject } from '../sandbox/kube.ts';
import { writesOverSweeps } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { networkInventory, routesOf } from '../sandbox/routing.ts';

const objectsIn = async (app: App) => (await app.manifests()).filter(({ kind }) => kind !== 'ConfigMap');
const namesOf = (objects: KubeObject[]) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

async function deleteAtOnce(kube: Kube, objects: KubeObject[]) {
  await Promise.all(objects.map((object) => kube.delete(object)));
  await kube.gone(...objects);
}

test('the two-zone example comes up, stays silent, survives an import, and leaves nothing behind', async ({
  sandbox,
  argo,
}) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.provisioning.natgateway = { reads: 3 };
  const before = await networkInventory(ec2);
  const controller = await sandbox.startController();
  const app = await argo.application({ network: { copyOf: projectPath('examples/two-zone') } }, { path: 'network' });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  await app.settled();
  expect(proxy.writes().filter(({ outcome }) => outcome !== 'ok')).toEqual([]);

  const statusOf = async (target: string) => (await kube.get(target)).status;
  for (const zone of ['a', 'b']) {
    const routes = await routesOf(ec2, (await statusOf(`RouteTable/private-${zone}`)).routeTableID);
    expect(routes).toMatchObject({
      '0.0.0.0/0': (await statusOf(`NATGateway/nat-${zone}`)).natGatewayID,
      '10.50.0.0/16': (await statusOf('VPCPeeringConnection/tools')).vpcPeeringConnectionID,
    });
    expect(Object.values(routes)).toContain((await statusOf('VPCEndpoint/s3')).vpcEndpointID);
  }

  await controller.stop();
  const restart = proxy.calls.length;
  proxy.fault({ shuffle: true });
  await sandbox.startController({ 'deletion-policy': 'retain' });
  await writesOverSweeps(sandbox);
  expect(proxy.writes(restart)).toEqual([]);
  expect((await app.refresh()).status.health.status).toBe('Healthy');

  const vpcs = [(await statusOf('VPC/prod')).vpcID, (await statusOf('VPC/tools')).vpcID].join();
  const written = await objectsIn(app);
  await deleteAtOnce(kube, written);
  const imported = await sandbox.run(['import', '--vpc', vpcs, '--include-owned', '--deletion-policy', 'delete']);
  expect(imported).toMatchObject({ code: 0 });
  expect(await app.sync({ network: null, 'network/imported.yaml': imported.stdout })).toMatchObject(SUCCEEDED);
  const adopted = await objectsIn(app);
  expect(namesOf(adopted)).toEqual(namesOf(written));
  expect(proxy.writes(restart)).toEqual([]);

  await deleteAtOnce(kube, adopted);
  expect(await networkInventory(ec2)).toEqual(before);
});
