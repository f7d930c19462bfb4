import { expect, test } from 'vitest';
import { application, checkoutOf } from '../sandbox/checkout.ts';
import { groups, tcp, toYaml } from '../sandbox/manifests.ts';
import { messageOf, risksOf } from '../sandbox/previewing.ts';
import { configMap } from '../sandbox/rendering.ts';
import { aclOf, groupOf, instanceOf, subnetOf, vpcOf } from './builders.ts';
import { networkTestOf } from './judging.ts';

const network = [
  vpcOf('main', '10.0.0.0/16'),
  ...subnetOf('main/front', '10.0.0.0/24'),
  ...subnetOf('main/back', '10.0.1.0/24'),
];
const tiers = [groupOf('main', 'app', []), groupOf('main', 'db', [tcp(5432, groups('app'))])];
const hosts = {
  app: { subnets: ['front'], securityGroups: ['app'] },
  db: { subnets: ['back'], securityGroups: ['db'] },
};
const query = { from: 'app', to: 'db', ports: ['tcp/5432'], reachable: true };
const guard = (...entries: string[]) =>
  aclOf('main', 'back', ...entries, 'in allow all 10.0.0.0/16', 'out allow all 10.0.0.0/16');

/** An Application for each list of objects, all in one namespace. */
function applicationsOf(sources: Record<string, object[]>) {
  const files = Object.entries(sources).flatMap(([name, objects]) => [
    [`${name}/all.yaml`, toYaml(...objects)],
    [`apps/${name}.yaml`, toYaml(application(name, { path: name }, { destination: { namespace: 'default' } }))],
  ]);
  const { write, previewApps } = checkoutOf(Object.fromEntries(files));
  return (name: string, objects: object[]) => {
    write(`${name}/all.yaml`, toYaml(...objects));
    return previewApps();
  };
}

test("an edit in one Application fails another's test", async () => {
  const previewEdit = applicationsOf({ network, acls: [guard()], shop: [...tiers, networkTestOf([query], hosts)] });
  expect(messageOf(await previewEdit('acls', [guard('in deny 5432 10.0.0.0/16')]), 'test-failed')).toContain('deny');
});

test('with no test, a path between the instances of an unchanged Application is seen to be lost', async () => {
  const shop = [...tiers, instanceOf('app', 'front', ['app']), instanceOf('db', 'back', ['db'])];
  const previewEdit = applicationsOf({ network, acls: [guard()], shop });
  expect(messageOf(await previewEdit('acls', [guard('in deny 5432 10.0.0.0/16')]), 'path-lost')).toContain(
    'Instance default/app no longer reaches Instance default/db on tcp 5432',
  );
});

test('an edit beside a test that touches no network leaves it passing', async () => {
  const shop = [...tiers, networkTestOf([query], hosts)];
  const report = await applicationsOf({ network, shop })('shop', [...shop, configMap('settings')]);
  expect(risksOf(report)).toEqual([]);
});

test('a test that only its own render would fail is an error before the merge', async () => {
  const previewEdit = applicationsOf({ network, acls: [guard('in deny 22 0.0.0.0/0')] });
  const closed = networkTestOf([{ from: 'Subnet/front', to: 'Subnet/back', ports: ['tcp/22'], reachable: false }]);
  const report = await previewEdit('network', [...network, closed]);
  expect(report.tests).toMatchObject([{ result: 'pass' }]);
  expect(messageOf(report, 'test-failed')).toContain('in the render of its own source');
});
