import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { parseManifests } from '../sandbox/kube.ts';
import { ref, securityGroup, vpc } from '../sandbox/manifests.ts';
import { operations, rulesOf, writesDuring } from '../sandbox/observe.ts';
import { messagesOf, renderOf } from '../sandbox/rendering.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

const tagged = (ResourceType, tags: Record<string, string>) => ({
  TagSpecifications: [{ ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) }],
});
const tcp = (port: number, peers: object) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, ...peers });
const labels = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

async function makeVpc({ ec2 }: Sandbox, tags: Record<string, string>): Promise<string> {
  return (await ec2.createVpc({ CidrBlock: '10.0.0.0/16', ...tagged('vpc', tags) })).Vpc.VpcId;
}

async function makeGroup({ ec2 }: Sandbox, VpcId: string, GroupName: string, tags = { team: 'shop' }) {
  const input = { VpcId, GroupName, Description: 'By hand', ...tagged('security-group', tags) };
  return (await ec2.createSecurityGroup(input)).GroupId;
}

async function runImport(sandbox: Sandbox, ...args: string[]) {
  const result = await sandbox.run(['import', ...args]);
  const objects = parseManifests(result.stdout);
  return { ...result, objects, specOf: (name: string) => objects.find((one) => one.metadata.name === name)?.spec };
}

test('a VPC made by hand is imported with references, and applied with no write but tags', async ({ sandbox }) => {
  const { ec2, kube, proxy } = sandbox;
  const VpcId = await makeVpc(sandbox, { Name: 'Shop (prod)', cost: '007' });
  const { InternetGateway } = await ec2.createInternetGateway(tagged('internet-gateway', { Name: 'way out' }));
  const GatewayId = InternetGateway.InternetGatewayId;
  await ec2.attachInternetGateway({ InternetGatewayId: GatewayId, VpcId });
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId, ...tagged('route-table', { Name: 'public' }) }))
    .RouteTable;
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId });
  const zone = { AvailabilityZone: 'us-east-1a', ...tagged('subnet', { Name: 'Zürich A' }) };
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.0.1.0/24', ...zone })).Subnet;
  await ec2.associateRouteTable({ RouteTableId, SubnetId });
  const list = { AddressFamily: 'IPv4', MaxEntries: 2, Entries: [{ Cidr: '192.0.2.0/24' }] };
  const { PrefixListId } = (await ec2.createManagedPrefixList({ PrefixListName: 'office', ...list })).PrefixList;
  await ec2.createManagedPrefixList({ PrefixListName: 'unused', ...list });
  const [web, db] = [await makeGroup(sandbox, VpcId, 'web'), await makeGroup(sandbox, VpcId, 'db')];
  const theirs = { CidrIp: '10.0.0.0/16', Description: 'elbv2.k8s.aws/targetGroupBinding=shared' };
  await ec2.authorizeSecurityGroupIngress({
    GroupId: web,
    IpPermissions: [
      tcp(22, { PrefixListIds: [{ PrefixListId }] }),
      tcp(80, { UserIdGroupPairs: [{ GroupId: db }] }),
      tcp(8080, { IpRanges: [theirs] }),
    ],
  });
  await ec2.authorizeSecurityGroupIngress({
    GroupId: db,
    IpPermissions: [tcp(5432, { UserIdGroupPairs: [{ GroupId: web }] })],
  });
  await makeGroup(sandbox, await makeVpc(sandbox, { Name: 'elsewhere' }), 'elsewhere');
  const rules = await rulesOf(ec2, web);

  const { stdout, stderr, objects, specOf } = await runImport(sandbox, '--vpc', VpcId);

  expect(proxy.writes()).toEqual([]);
  expect(labels(objects)).toEqual([
    'InternetGateway/way-out',
    'ManagedPrefixList/office',
    'RouteTable/public',
    'SecurityGroup/db',
    'SecurityGroup/web',
    'Subnet/zurich-a',
    'VPC/shop-prod',
  ]);
  expect(objects[0].metadata.annotations).toEqual({
    'services.k8s.aws/adoption-policy': 'adopt',
    'services.k8s.aws/adoption-fields': JSON.stringify({ vpcID: VpcId }),
    'services.k8s.aws/deletion-policy': 'retain',
    'services.k8s.aws/region': 'us-east-1',
  });
  expect(specOf('zurich-a')).toEqual({
    vpcRef: ref('shop-prod'),
    cidrBlock: '10.0.1.0/24',
    availabilityZone: 'us-east-1a',
    routeTableRefs: [ref('public')],
    tags: [{ key: 'Name', value: 'Zürich A' }],
  });
  expect(specOf('public').routes).toEqual([{ destinationCIDRBlock: '0.0.0.0/0', gatewayRef: ref('way-out') }]);
  expect(specOf('web').ingressRules).toEqual([
    { ipProtocol: 'tcp', fromPort: 22, toPort: 22, prefixListIDs: [{ prefixListRef: ref('office') }] },
    { ipProtocol: 'tcp', fromPort: 80, toPort: 80, userIDGroupPairs: [{ groupRef: ref('db') }] },
  ]);
  for (const note of ['default group', 'main table', 'default ACL', "another controller's rules"]) {
    expect(stderr).toContain(note);
  }

  const rendered = await sandbox.run(['render', '-', '--param', 'gate=false'], { input: stdout });
  expect(rendered.stderr).toBe('');
  await sandbox.startController();
  expect(await writesDuring(sandbox, () => kube.converge(rendered.stdout))).toEqual(objects.map(() => 'CreateTags'));
  expect(await rulesOf(ec2, web)).toEqual(rules);
});

test('WAF ARNs become references, also inside nested statements', async ({ sandbox }) => {
  const { wafv2, kube } = sandbox;
  const Scope = 'REGIONAL';
  const addresses = { Scope, IPAddressVersion: 'IPV4', Addresses: ['192.0.2.0/24'] };
  const { ARN } = (await wafv2.createIPSet({ Name: 'Office_IPs', ...addresses })).Summary;
  const VisibilityConfig = { SampledRequestsEnabled: true, CloudWatchMetricsEnabled: true, MetricName: 'shop' };
  const office = { IPSetReferenceStatement: { ARN } };
  const Rules = [office, { NotStatement: { Statement: office } }].map((Statement, Priority) => ({
    Name: `rule-${Priority}`,
    Priority,
    Statement,
    Action: { Count: {} },
    VisibilityConfig,
  }));
  await wafv2.createWebACL({ Name: 'shop', Scope, DefaultAction: { Allow: {} }, VisibilityConfig, Rules });

  const { stdout, objects } = await runImport(sandbox, '--kind', 'WebACL,IPSet');

  expect(labels(objects)).toEqual(['IPSet/office-ips', 'WebACL/shop']);
  expect(stdout).not.toContain(ARN);
  expect(stdout.match(/ipSetRef:/g)).toHaveLength(2);
  await sandbox.startController();
  expect(await writesDuring(sandbox, () => kube.converge(stdout))).toEqual(['TagResource', 'TagResource']);
});

test('a tag selects, equal names stay apart, and what is not printed keeps its id', async ({ sandbox }) => {
  const [one, two] = [await makeVpc(sandbox, { Name: 'one' }), await makeVpc(sandbox, { Name: 'two' })];
  const ids = [await makeGroup(sandbox, one, 'web'), await makeGroup(sandbox, two, 'web')];
  await makeGroup(sandbox, one, 'other', { team: 'blog' });

  const { objects, specOf } = await runImport(sandbox, '--tag', 'team=shop', '-n', 'shop');

  expect(labels(objects)).toEqual(ids.map((id) => `SecurityGroup/web-${id}`).sort());
  expect(specOf(`web-${ids[0]}`).vpcID).toBe(one);
  expect(objects[0].metadata.namespace).toBe('shop');
});

test("another object's resources are left out until asked for, and then keep their names", async ({ sandbox }) => {
  await sandbox.startController();
  const [{ status }] = await sandbox.kube.converge(vpc(), securityGroup('web', { name: 'frontend' }));
  const Filters = [{ Name: 'vpc-id', Values: [status.vpcID] }];
  const { SecurityGroups } = await sandbox.ec2.describeSecurityGroups({ Filters });
  const builtIn = SecurityGroups.find(({ GroupName }) => GroupName === 'default').GroupId;

  const refused = await runImport(sandbox, '--vpc', status.vpcID);
  expect(refused).toMatchObject({ code: 1, stdout: '' });
  expect(refused.stderr).toContain(`sandbox/${sandbox.namespace}/SecurityGroup/web`);

  const { objects, specOf } = await runImport(sandbox, '--vpc', status.vpcID, '--include-owned', '--id', builtIn);
  expect(labels(objects)).toEqual(['SecurityGroup/default', 'SecurityGroup/web', 'VPC/main']);
  expect(specOf('main')).toEqual({ cidrBlocks: ['10.0.0.0/16'] });
});

test('user data is printed only when asked for, and what is printed renders', async ({ sandbox }) => {
  const { ec2, wafv2 } = sandbox;
  const UserData = Buffer.from('password').toString('base64');
  await ec2.createLaunchTemplate({
    LaunchTemplateName: 'web',
    LaunchTemplateData: { InstanceType: 't3.micro', UserData },
  });
  const host = tagged('instance', { Name: 'host', 'ackord:owner': 'old/web/Instance/host', 'ackord:holder': 'old' });
  await ec2.runInstances({ ImageId: 'ami-12c6146b', MinCount: 1, MaxCount: 1, UserData, ...host });
  const VisibilityConfig = { MetricName: 'm', SampledRequestsEnabled: false, CloudWatchMetricsEnabled: false };
  const ByteMatchStatement = {
    SearchString: Buffer.from([0xfe, 0xff]),
    FieldToMatch: { UriPath: {} },
    PositionalConstraint: 'EXACTLY',
    TextTransformations: [{ Priority: 0, Type: 'NONE' }],
  };
  const Statement = { NotStatement: { Statement: { ByteMatchStatement } } };
  const Rules = [{ Name: 'bytes', Priority: 1, Action: { Block: {} }, VisibilityConfig, Statement }];
  await wafv2.createWebACL({ Name: 'shop', Scope: 'REGIONAL', DefaultAction: { Allow: {} }, VisibilityConfig, Rules });
  const selection = ['--kind', 'LaunchTemplate,Instance,WebACL'];

  const plain = await runImport(sandbox, ...selection);
  expect(labels(plain.objects)).toEqual(['LaunchTemplate/web', 'WebACL/shop']);
  expect(plain.stdout + plain.stderr).not.toContain(UserData);
  expect(plain.stderr).toMatch(/old\/web\/Instance\/host/);
  expect(plain.stderr).toContain('--include-user-data');

  const whole = await runImport(sandbox, ...selection, '--include-owned', '--include-user-data');
  expect(whole.specOf('web').data.userData).toBe(UserData);
  expect(whole.specOf('host')).toMatchObject({ userData: UserData, tags: [{ key: 'Name', value: 'host' }] });
  expect(messagesOf(renderOf(whole.objects))).toEqual([]);
});

test('on any error nothing is printed, and the cause is named', async ({ sandbox }) => {
  const VpcId = await makeVpc(sandbox, { Name: 'shop' });
  const { PrefixLists } = await sandbox.ec2.describeManagedPrefixLists({});
  const failure = async (...args: string[]) => {
    const result = await runImport(sandbox, ...args);
    expect(result).toMatchObject({ code: 1, stdout: '' });
    return result.stderr;
  };

  expect(await failure()).toContain('nothing is selected');
  expect(await failure('--kind', 'SecurityGroups')).toContain('did you mean SecurityGroup?');
  expect(await failure('--vpc', '')).toContain('must not be empty');
  expect(operations(sandbox.proxy.calls)).toEqual([]);
  expect(await failure('--kind', 'VPC', '--id', `${VpcId},vpc-0a1b2c3d`)).toContain('vpc-0a1b2c3d: was not found');
  expect(await failure('--kind', 'ManagedPrefixList', '--id', PrefixLists[0].PrefixListId)).toContain('belongs to AWS');
  sandbox.proxy.fault({ on: 'DescribeSubnets', error: 'denied' });
  expect(await failure('--vpc', VpcId)).toContain('DescribeSubnets failed with UnauthorizedOperation');
});
