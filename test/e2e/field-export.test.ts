import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { vpc } from '../sandbox/manifests.ts';
import { eventually } from '../sandbox/wait.ts';

const exportOf = (name, path, to = {}, resource = {}) => ({
  apiVersion: 'services.k8s.aws/v1alpha1',
  kind: 'FieldExport',
  metadata: { name },
  spec: {
    from: { path, resource: { group: 'ec2.services.k8s.aws', kind: 'VPC', name: 'main', ...resource } },
    to: { kind: 'configmap', name: 'out', ...to },
  },
});
const SECRETS = [{ apiGroups: [''], resources: ['secrets'], resourceNames: ['out'], verbs: ['get', 'patch'] }];
const target = (kind, metadata = {}) => ({ apiVersion: 'v1', kind, metadata: { name: 'out', ...metadata } });

async function verdict(kube, name, reason) {
  const found = await kube.waitFor(`FieldExport/${name}`, (object) => condition(object, 'Ready')?.reason === reason);
  return condition(found, 'Ready').message;
}

test('exports follow their source into a ConfigMap and a Secret, and leave their keys behind', async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  await sandbox.grant(SECRETS, 'Role');
  await sandbox.startController();
  const finalizers = ['finalizers.services.k8s.aws/FieldExport'];
  await kube.apply(
    { ...exportOf('id', '.status.vpcID'), metadata: { name: 'id', finalizers } },
    exportOf('team', '.spec.tags[] | select(.key == "team") | .value', { key: 'TEAM' }),
    exportOf('count', '.spec.cidrBlocks | length', { kind: 'secret', key: 'COUNT' }),
    exportOf('bucket', '.spec.name', {}, { group: 's3.services.k8s.aws', kind: 'Bucket' }),
  );
  const [{ status }] = await kube.converge(vpc({ tags: [{ key: 'team', value: 'red' }] }));
  await kube.apply({ ...target('ConfigMap'), data: { other: 'kept' } }, target('Secret'));
  for (const name of ['id', 'team', 'count']) await verdict(kube, name, 'Synced');
  expect((await kube.get('Secret/out')).data).toEqual({ COUNT: btoa('1') });

  await kube.converge(vpc({ tags: [{ key: 'team', value: 'blue' }] }));
  await kube.delete('FieldExport/id');
  await kube.gone('FieldExport/id');
  const { data } = await kube.waitFor('ConfigMap/out', ({ data }) => data.TEAM === 'blue');
  expect(data).toEqual({ other: 'kept', TEAM: 'blue', [`${namespace}.id`]: status.vpcID });
  expect((await kube.get('FieldExport/bucket')).status).toBeUndefined();
});

test('a query that is wrong, endless or greedy fails alone, and none sees the environment', async ({ sandbox }) => {
  const { kube } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc());
  const failures = {
    syntax: ['.status[', /could not be evaluated: .*syntax error/],
    absent: ['.status.vpcId', /finds no value/],
    object: ['.status', /gives a list or an object/],
    endless: ['until(false; .)', /ran for more than 3 s/],
    greedy: ['"x" * 100000000 | length', /memory/],
    keys: ['$ENV.AWS_SECRET_ACCESS_KEY', /finds no value/],
  };
  await kube.apply(
    target('ConfigMap'),
    Object.entries(failures).map(([name, [path]]) => exportOf(name, path)),
  );
  await kube.apply(exportOf('sound', '.kind', { key: 'kind' }));
  for (const [name, [, message]] of Object.entries(failures))
    expect(await verdict(kube, name, 'InvalidSpec')).toMatch(message);
  await verdict(kube, 'sound', 'Synced');
  expect((await kube.get('ConfigMap/out')).data).toEqual({ kind: 'VPC' });
});

test('an export reaches only a target that was granted to it', async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  const other = `${namespace}-other`;
  const secret = target('Secret', { namespace: other });
  const roleMap = target('ConfigMap', { name: 'ack-role-account-map' });
  await kube.apply(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: other } },
    secret,
    roleMap,
    target('Secret'),
  );
  await sandbox.startController();
  await kube.converge(vpc());
  await kube.apply(
    exportOf('across', '.kind', { kind: 'secret', namespace: other, key: 'kind' }),
    exportOf('own', '.kind', { kind: 'secret' }),
    exportOf('role', '.kind', { name: 'ack-role-account-map' }),
  );
  expect(await verdict(kube, 'own', 'ReferenceNotAllowed')).toContain('Grant it get and patch');
  await sandbox.grant(SECRETS, 'ClusterRole');
  await verdict(kube, 'own', 'Synced');
  await eventually(async () =>
    expect(await verdict(kube, 'across', 'ReferenceNotAllowed')).toContain('ackord/accept-exports-from'),
  );
  expect(await verdict(kube, 'role', 'InvalidSpec')).toContain('configures the controller');
  expect([(await kube.get(secret)).data, (await kube.get(roleMap)).data]).toEqual([undefined, undefined]);

  await kube.annotate(secret, { 'ackord/accept-exports-from': `someone, ${namespace}` });
  await verdict(kube, 'across', 'Synced');
  expect((await kube.get(secret)).data).toEqual({ kind: btoa('VPC') });
});
