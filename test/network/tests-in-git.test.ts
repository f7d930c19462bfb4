import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { describe, expect, test } from 'vitest';
import { withTestsRun } from '../../plugin/tests/in-render.ts';
import { formatReach, reach } from '../../preview/paths/command.ts';
import { testSelection } from '../../preview/tests/command.ts';
import { FORMATS } from '../../preview/tests/formats.ts';
import { groups, tcp, toYaml } from '../sandbox/manifests.ts';
import { projectPath } from '../sandbox/paths.ts';
import { manifestsOf, messagesOf, renderOf, repositoryOf } from '../sandbox/rendering.ts';
import { useTools, sandboxTools } from '../sandbox/tools.ts';
import { aclOf, groupOf, instanceOf, inVpc, subnetOf, vpcOf } from './builders.ts';
import { judge, networkTestOf } from './judging.ts';

const network = [
  vpcOf('main', '10.0.0.0/16'),
  ...subnetOf('main/front', '10.0.0.0/24'),
  ...subnetOf('main/back', '10.0.1.0/24'),
  groupOf('main', 'app', []),
  groupOf('main', 'db', [tcp(5432, groups('app'))]),
];
const hosts = {
  app: { subnets: ['front'], securityGroups: ['app'] },
  db: { subnets: ['back'], securityGroups: ['db'] },
};
const query = { from: 'app', to: 'db', ports: ['tcp/5432'], reachable: true };
const cutOff = aclOf('main', 'back', 'in deny 5000-6000 10.0.0.0/16', 'in allow all 0.0.0.0/0');

describe('bad input', () => {
  const written = (line: string, host = 'db: {subnets: [back]}') =>
    `apiVersion: ackord/v1alpha1\nkind: NetworkTest\nmetadata: {name: shop}\nspec:\n  hosts:\n    ${host}\n  expect:\n    - {name: one, ${line}}\n${toYaml(...network)}`;
  const fine = 'from: internet, to: db, reachable: false';

  test.each([
    ['from: internet, to: bd, reachable: false', 'to: "bd" is not an end', 'did you mean db?'],
    ['from: Subnet/frnt, to: db, reachable: false', 'from: no Subnet is named "frnt"', 'did you mean front?'],
    ['from: subnet/front, to: db, reachable: false', 'is not an end', 'did you mean Subnet/front?'],
    ['from: Subnet/other/front, to: db, reachable: false', 'no Subnet is named', 'did you mean default/front?'],
    ['from: 10.0.0.5, to: db, reachable: false', 'is not a CIDR', 'for one address write 10.0.0.5/32'],
    ['from: constructor, to: db, reachable: false', 'is not an end', 'write a host, internet, a CIDR'],
    ['from: internet, to: 8.8.8.8/32, reachable: false', 'neither end is in a VPC', 'make one of them a host'],
    [`${fine}, ports: [443]`, 'ports[0]: "443" is not a port', 'name the protocol, as in tcp/443'],
    [`${fine}, ports: [tcp/70000]`, 'is not a port', 'write it like tcp/443'],
    [`${fine}, ports: [tcp/90-80]`, 'is not a port', 'write it like tcp/443'],
    [`${fine}, ports: []`, 'leaves no port to test', 'list one'],
    [`${fine}, exceptPorts: [all]`, 'leaves no port to test', 'list one'],
    ['from: 0.0.0.0/0, to: db, family: IPv6, reachable: false', 'leaves no address of 0.0.0.0/0', 'remove it'],
    [`${fine}, port: [tcp/1]`, 'port: is not a known field', 'did you mean ports?'],
    [`${fine}, clientPorts: 1-2`, 'has no use with reachable: false', 'remove it'],
    [
      'from: internet, to: db, reachable: true',
      'ports: is required with reachable: true',
      'list what must get through',
    ],
  ])('%s', (line, message, fix) => {
    const { results, problems } = judge(written(line));
    expect(results).toEqual([]);
    expect(problems).toEqual([expect.stringMatching(/^app\.yaml:8: error: NetworkTest shop: spec\.expect\[0\]/)]);
    expect(problems[0]).toContain(message);
    expect(problems[0]).toContain(`fix: ${fix}`);
  });

  test.each([
    ['db: {subnets: []}', 'subnets: is empty'],
    ['db: {subnets: [back], securityGroups: [dbs]}', 'no SecurityGroup is named "dbs"'],
    ['db: {subnets: [back], address: 10.0.0.9}', "10.0.0.9 is no host's address in Subnet default/back"],
    ['db: {subnets: [back], address: 10.0.1.1}', "10.0.1.1 is no host's address"],
  ])('%s', (host, message) => {
    const [problem, ...others] = judge(written(fine, host)).problems;
    expect(others).toEqual([]);
    expect(problem).toMatch(/^app\.yaml:6: error: NetworkTest shop: spec\.hosts\.db/);
    expect(problem).toContain(message);
  });

  test.each([
    [{ apiVersion: 'ackord/v1' }, 'write ackord/v1alpha1'],
    [{ kind: 'NetworkTests' }, 'did you mean NetworkTest?'],
    [{ spec: { expect: [] } }, 'add an expectation'],
    [
      {
        spec: {
          hosts,
          expect: [
            { name: 'a', ...query },
            { name: 'a', ...query },
          ],
        },
      },
      'is used twice',
    ],
  ])('%j never reaches a cluster', async (slip, message) => {
    const render = await withTestsRun(renderOf([...network, { ...networkTestOf([query], hosts), ...slip }]));
    expect(render.ok).toBe(false);
    expect(messagesOf(render).join()).toContain(message);
  });
});

test("a reply must reach the client's whole range of ports", () => {
  const acl = aclOf('main', 'back', 'in allow all 0.0.0.0/0', 'out allow 49152-65535 0.0.0.0/0');
  const { results } = judge([
    ...network,
    acl,
    networkTestOf([query, { ...query, clientPorts: '49152-65535' }, { ...query, reachable: false }], hosts),
  ]);
  expect(results.map(({ result }) => result)).toEqual(['fail', 'pass', 'fail']);
  expect(results[0]!.detail).toContain(
    'for the reply, NetworkACL default/back: no egress entry allows tcp 32768-49151',
  );
});

test.each([
  ['SecurityGroup', 'db', 'spec.ingressRules', query],
  ['NetworkACL', 'back', 'spec.entries', query],
  ['NetworkACL', 'back', 'spec.associations', { ...query, from: 'Subnet/front', to: 'Subnet/routed' }],
  ['Instance', 'box', 'spec.securityGroupIDs', { from: 'app', to: 'Instance/box', reachable: false }],
  ['Subnet', 'routed', 'spec.routeTables', { from: 'Subnet/routed', to: 'internet', reachable: false }],
  ['VPCEndpoint', 's3', 'spec.routeTableIDs', { from: 'Subnet/routed', to: 'VPCEndpoint/s3', reachable: false }],
])('what %s %s leaves to others in %s is unknown', (kind, name, field, expected) => {
  const annotations = { 'services.k8s.aws/ignore-field-drift': field };
  const objects = [
    ...network,
    ...subnetOf('main/routed', '10.0.2.0/24', []),
    aclOf('main', 'back', 'in allow all 0.0.0.0/0', 'out allow all 0.0.0.0/0'),
    instanceOf('box', 'back', ['app']),
    inVpc('main', 'VPCEndpoint', 's3', { serviceName: 'com.amazonaws.us-east-1.s3' }),
    networkTestOf([expected], hosts),
  ];
  const shared = objects.map((one) =>
    one.kind === kind && one.metadata.name === name ? { ...one, metadata: { name, annotations } } : one,
  );
  expect([objects, shared].map((all) => judge(all).results[0]?.result)).toEqual(['pass', 'unknown']);
});

describe('in a render', () => {
  const intent = networkTestOf([query], hosts);

  test('a test is left out of the output', async () => {
    const render = await withTestsRun(renderOf([...network, intent]));
    expect(manifestsOf(render).map(({ kind }) => kind)).not.toContain('NetworkTest');
    expect(render.problems).toEqual([]);
  });

  test('a failure refuses it, unless tests are turned off', async () => {
    const render = renderOf([...network, cutOff, intent]);
    expect(await withTestsRun(render)).toMatchObject({
      ok: false,
      problems: [{ message: expect.stringContaining('ingress 10: deny tcp 5000-6000') }],
    });
    expect(await withTestsRun(render, false)).toMatchObject({ ok: true, problems: [] });
  });

  test('an Ingress whose class is in another source is unknown', async () => {
    const spec = { ingressClassName: 'public' };
    const ingress = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name: 'shop' }, spec };
    const open = networkTestOf([{ ...query, from: 'internet', to: 'Ingress/shop' }]);
    expect(await withTestsRun(renderOf([ingress, open]))).toMatchObject({
      ok: true,
      problems: [{ severity: 'warning' }],
    });
  });

  test('a name from another source is unknown, which is a warning', async () => {
    const render = await withTestsRun(renderOf([network[0]!, intent]));
    expect(render).toMatchObject({
      ok: true,
      problems: [{ severity: 'warning', message: expect.stringContaining('not in this source') }],
    });
  });
});

describe('ackord test', () => {
  test.each(['two-zone', 'three-tier'])('passes on the example %s', async (name) => {
    const { results, problems } = await testSelection(projectPath(`examples/${name}`), {});
    expect(problems).toEqual([]);
    expect(new Set(results.map(({ result }) => result))).toEqual(new Set(['pass']));
  });

  test('does not pass with no test', async () => {
    const { problems } = await testSelection(repositoryOf({ 'app.yaml': toYaml(...network) }).path, {});
    expect(problems).toMatchObject([{ severity: 'error', message: 'no tests were found' }]);
  });

  test('follows the names of a base that Kustomize uses twice', async () => {
    useTools(sandboxTools);
    const overlay = (namePrefix: string, ...more: string[]) =>
      JSON.stringify({ namePrefix, resources: ['../base', ...more] });
    const repository = repositoryOf({
      'base/kustomization.yaml': 'resources: [app.yaml]',
      'base/app.yaml': toYaml(...network, networkTestOf([query, { ...query, from: 'SecurityGroup/app' }], hosts)),
      'blue/kustomization.yaml': overlay('blue-'),
      'green/kustomization.yaml': overlay('green-', 'acl.yaml'),
      'green/acl.yaml': toYaml(cutOff),
      'kustomization.yaml': 'resources: [blue, green]',
    });
    const { results, problems } = await testSelection(repository.path, {});
    expect(problems).toEqual([]);
    expect(results.map((one) => `${one.test} ${one.result}`)).toEqual([
      'blue-intent pass',
      'blue-intent pass',
      'green-intent fail',
      'green-intent fail',
    ]);
  });

  test("its formats keep users' text as text", async () => {
    const name = '<b>"a" & \u001b[31m';
    const expectations = [
      { ...query, name },
      { from: 'app', to: 'internet', reachable: false },
      { from: 'db', to: 'app', reachable: false },
    ];
    const run = await testSelection(
      repositoryOf({ 'app.yaml': toYaml(...network, cutOff, networkTestOf(expectations, hosts)) }).path,
      {},
    );
    expect(FORMATS.text(run)).toMatch(
      /FAIL +<b>"a" & \\u001b\[31m \(app\.yaml:\d+\)[^]*request BLOCKED NetworkACL[^]*1 passed, 1 failed, 1 unknown\n$/,
    );
    expect(JSON.parse(FORMATS.json(run))).toMatchObject({
      version: 1,
      results: [
        { kind: 'NetworkTest', test: 'intent', name, result: 'fail' },
        { result: 'unknown' },
        { result: 'pass' },
      ],
    });
    expect(XMLValidator.validate(FORMATS.junit(run))).toBe(true);
    const { testsuite } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '', htmlEntities: true }).parse(
      FORMATS.junit(run),
    ).testsuites;
    expect(testsuite).toMatchObject({
      tests: '3',
      failures: '1',
      errors: '1',
      testcase: [{ name: '<b>"a" & \\u001b[31m', failure: {} }, { error: {} }, {}],
    });
  });
});

describe('ackord reach', () => {
  const directory = () => repositoryOf({ 'app.yaml': toYaml(...network, cutOff, networkTestOf([query], hosts)) }).path;

  test('shows every blocker, of the request and of the reply, with its file', async () => {
    const { paths } = await reach(directory(), { from: 'app', to: 'db', port: ['tcp/5000'] });
    expect(
      formatReach(paths)
        .split('\n')
        .filter((line) => line.includes('BLOCKED'))
        .map((line) => line.trim()),
    ).toEqual([
      'request BLOCKED NetworkACL default/back: ingress 10: deny tcp 5000-6000 from 10.0.0.0/16 (app.yaml:12)',
      'request BLOCKED no ingress rule of SecurityGroup default/db allows tcp 5000 (app.yaml:10)',
      'reply   BLOCKED NetworkACL default/back: no egress entry allows tcp 32768-60999 (app.yaml:12)',
    ]);
  });

  test('with no port it shows the hops for those that the ends mean to allow', async () => {
    expect((await reach(directory(), { from: 'app', to: 'db' })).paths).toMatchObject([{ shown: 'tcp 5432' }]);
    expect((await reach(projectPath('examples/three-tier'), { from: 'web', to: 'app' })).paths).toMatchObject([
      { reachable: 'tcp 8080' },
    ]);
  });

  test('names the flag that is wrong', async () => {
    expect((await reach(directory(), { from: 'ap', to: 'db' })).problems).toMatchObject([
      { field: '--from', fix: 'did you mean app?' },
    ]);
    expect((await reach(directory(), { from: 'app', to: 'db', port: ['22'] })).problems).toMatchObject([
      { field: '--port' },
    ]);
  });
});
