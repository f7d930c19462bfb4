import { expect } from 'vitest';
import { resourceName } from '../sandbox/argo/application.ts';
import type { Wave } from '../sandbox/argo/tasks.ts';
import { test } from '../sandbox/fixture.ts';
import type { Kube, KubeObject } from '../sandbox/kube.ts';
import { writesOverSweeps } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { networkInventory, routesOf } from '../sandbox/routing.ts';

const objectsIn = (waves: Wave[]) => waves.flatMap(({ apply }) => apply).filter(({ kind }) => kind !== 'ConfigMap');

async function deleteAtOnce(kube: Kube, objects: KubeObject[]) {
  await Promise.all(objects.map((object) => kube.delete(object)));
  await kube.gone(...objects);
}

test('the two-zone example comes up through waves, stays silent, survives an import, and leaves nothing behind', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy, scratch } = sandbox;
  proxy.settings.provisioning.natgateway = { reads: 3 };
  const before = await networkInventory(ec2);
  const controller = await sandbox.startController();
  const app = sandbox.application();
  const { waves, ...result } = await app.sync(projectPath('examples/two-zone'));
  expect(result).toEqual({ phase: 'Succeeded', message: '' });
  expect((await app.health()).status).toBe('Healthy');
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
  expect((await app.health()).status).toBe('Healthy');

  const vpcs = [(await statusOf('VPC/prod')).vpcID, (await statusOf('VPC/tools')).vpcID].join();
  await deleteAtOnce(kube, objectsIn(waves));
  const imported = await sandbox.run(['import', '--vpc', vpcs, '--include-owned', '--deletion-policy', 'delete']);
  expect(imported).toMatchObject({ code: 0 });
  scratch.write('imported/network.yaml', imported.stdout);
  const adoption = await app.sync(`${scratch.path}/imported`);
  expect(adoption).toMatchObject({ phase: 'Succeeded', message: '' });
  expect(objectsIn(adoption.waves).map(resourceName).sort()).toEqual(objectsIn(waves).map(resourceName).sort());
  expect(proxy.writes(restart)).toEqual([]);

  await deleteAtOnce(kube, objectsIn(adoption.waves));
  expect(await networkInventory(ec2)).toEqual(before);
});
