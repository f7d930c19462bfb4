import { describe, expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { cidrs, groups, prefixList, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { groupIds, operations, rulesOf, tagsOf, vpcIds, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { subnetBlock } from '../sandbox/proxy/cidr.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

async function vpcInAws({ ec2 }: Sandbox, VpcId: string) {
  const [found] = (await ec2.describeVpcs({ VpcIds: [VpcId] })).Vpcs;
  const attribute = (Attribute) => ec2.describeVpcAttribute({ VpcId, Attribute });
  const held = (set, state: string) => (set ?? []).filter((each) => each[state].State === 'associated');
  return {
    primary: found.CidrBlock,
    blocks: held(found.CidrBlockAssociationSet, 'CidrBlockState')
      .map(({ CidrBlock }) => CidrBlock)
      .sort(),
    ipv6Blocks: held(found.Ipv6CidrBlockAssociationSet, 'Ipv6CidrBlockState').length,
    tenancy: found.InstanceTenancy,
    dns: (await attribute('enableDnsSupport')).EnableDnsSupport.Value,
    hostnames: (await attribute('enableDnsHostnames')).EnableDnsHostnames.Value,
    metrics: (await attribute('enableNetworkAddressUsageMetrics')).EnableNetworkAddressUsageMetrics.Value,
  };
}

const subnetInAws = async ({ ec2 }: Sandbox, id: string) => (await ec2.describeSubnets({ SubnetIds: [id] })).Subnets[0];

async function expectRefused(sandbox: Sandbox, manifest, field: string) {
  const writes = await writesDuring(sandbox, async () => {
    await sandbox.kube.apply(manifest);
    expect(await sandbox.kube.stalled(manifest)).toMatchObject({
      reason: 'FixedFieldChanged',
      message: expect.stringContaining(`spec.${field} `),
    });
  });
  expect(writes).toEqual([]);
}

describe('VPC', () => {
  test('each setting is applied, changed and returned to its default', async ({ sandbox }) => {
    const { kube } = sandbox;
    await sandbox.startController();
    const [{ status }] = await kube.converge(
      vpc({
        cidrBlocks: ['10.5.0.0/16', '10.1.0.0/16', '10.2.0.0/16'],
        amazonProvidedIPv6CIDRBlock: true,
        instanceTenancy: 'dedicated',
        enableDNSHostnames: true,
        enableNetworkAddressUsageMetrics: true,
      }),
    );
    expect(status).toMatchObject({ state: 'available', isDefault: false, ownerID: sandbox.accountId });
    expect(await vpcInAws(sandbox, status.vpcID)).toEqual({
      primary: '10.5.0.0/16',
      blocks: ['10.1.0.0/16', '10.2.0.0/16', '10.5.0.0/16'],
      ipv6Blocks: 1,
      tenancy: 'dedicated',
      dns: true,
      hostnames: true,
      metrics: true,
    });

    await kube.converge(vpc({ cidrBlocks: ['10.5.0.0/16', '10.3.0.0/16', '10.2.0.0/16'], enableDNSSupport: false }));
    expect(await vpcInAws(sandbox, status.vpcID)).toEqual({
      primary: '10.5.0.0/16',
      blocks: ['10.2.0.0/16', '10.3.0.0/16', '10.5.0.0/16'],
      ipv6Blocks: 0,
      tenancy: 'default',
      dns: false,
      hostnames: false,
      metrics: false,
    });
    expect(await writesOverSweeps(sandbox)).toEqual([]);
    await expectRefused(sandbox, vpc({ cidrBlocks: ['10.2.0.0/16', '10.5.0.0/16'] }), 'cidrBlocks[0]');
    await expectRefused(sandbox, vpc({ cidrBlocks: ['10.5.0.0/16'], instanceTenancy: 'dedicated' }), 'instanceTenancy');
  });

  test.for([
    [
      'IPAM pools',
      {
        cidrBlocks: [],
        ipv4IPAMPoolID: 'ipam-pool-04',
        ipv4NetmaskLength: 20,
        ipv6IPAMPoolID: 'ipam-pool-06',
        ipv6NetmaskLength: 56,
      },
      { Ipv4IpamPoolId: 'ipam-pool-04', Ipv4NetmaskLength: 20, Ipv6IpamPoolId: 'ipam-pool-06', Ipv6NetmaskLength: 56 },
    ],
    [
      'an IPv6 pool of its own',
      { ipv6Pool: 'ipv6pool-ec2-01', ipv6CIDRBlock: '2001:db8:1::/56' },
      { Ipv6Pool: 'ipv6pool-ec2-01', Ipv6CidrBlock: '2001:db8:1::/56' },
    ],
    [
      'a border group',
      { amazonProvidedIPv6CIDRBlock: true, ipv6CIDRBlockNetworkBorderGroup: 'us-east-1' },
      { AmazonProvidedIpv6CidrBlock: true, Ipv6CidrBlockNetworkBorderGroup: 'us-east-1' },
    ],
  ])('addresses from %s are asked for at creation, and cannot be edited', async ([, spec, input], { sandbox }) => {
    await sandbox.startController();
    await sandbox.kube.converge(vpc(spec));
    expect(sandbox.proxy.writes()).toMatchObject([{ operation: 'CreateVpc', input }]);
    const [field, value] = Object.entries(spec).find(([, each]) => typeof each === 'string');
    await expectRefused(sandbox, vpc({ ...spec, [field]: `${value}2` }), field);
  });

  test('the default group is read only for disallowSecurityGroupDefaultRules, which empties it', async ({
    sandbox,
  }) => {
    const { kube, ec2, proxy } = sandbox;
    await sandbox.startController();
    const [{ status }] = await kube.converge(vpc());
    expect(operations(proxy.calls)).not.toContain('DescribeSecurityGroups');

    const [hardened] = await kube.converge(vpc({ disallowSecurityGroupDefaultRules: true }));
    expect(hardened.status.securityGroupDefaultRulesExist).toBe(false);
    const { SecurityGroups } = await ec2.describeSecurityGroups({
      Filters: [{ Name: 'vpc-id', Values: [status.vpcID] }],
    });
    expect(SecurityGroups).toMatchObject([{ GroupName: 'default', IpPermissions: [], IpPermissionsEgress: [] }]);
  });
});

describe('Subnet', () => {
  async function dualStackVpc({ kube }: Sandbox) {
    const [{ status }] = await kube.converge(vpc({ amazonProvidedIPv6CIDRBlock: true }));
    const block = (nth: number) => subnetBlock(status.ipv6CIDRBlockAssociationSet[0].ipv6CIDRBlock, nth);
    return { vpcID: status.vpcID, block };
  }

  test('each setting is applied and returned to its default, and its place is fixed', async ({ sandbox }) => {
    const { kube } = sandbox;
    await sandbox.startController();
    const { block } = await dualStackVpc(sandbox);
    const settings = {
      availabilityZone: 'us-east-1b',
      ipv6CIDRBlock: block(1),
      assignIPv6AddressOnCreation: true,
      mapPublicIPOnLaunch: true,
      enableDNS64: true,
      enableResourceNameDNSARecord: true,
      enableResourceNameDNSAAAARecord: true,
      hostnameType: 'resource-name',
    };
    const inAws = (on: boolean) => ({
      CidrBlock: '10.0.1.0/24',
      AvailabilityZone: 'us-east-1b',
      AssignIpv6AddressOnCreation: on,
      MapPublicIpOnLaunch: on,
      EnableDns64: on,
      PrivateDnsNameOptionsOnLaunch: {
        HostnameType: on ? 'resource-name' : 'ip-name',
        EnableResourceNameDnsARecord: on,
        EnableResourceNameDnsAAAARecord: on,
      },
    });
    const [{ status }] = await kube.converge(subnet('a', settings));
    expect(await subnetInAws(sandbox, status.subnetID)).toMatchObject(inAws(true));
    expect(status.ipv6CIDRBlockAssociationSet).toMatchObject([{ ipv6CIDRBlock: block(1) }]);
    expect(await writesOverSweeps(sandbox)).toEqual([]);

    const writes = await writesDuring(sandbox, () => kube.converge(subnet('a')));
    expect(await subnetInAws(sandbox, status.subnetID)).toMatchObject(inAws(false));
    expect(writes).toContain('DisassociateSubnetCidrBlock');
    await expectRefused(sandbox, subnet('a', { cidrBlock: '10.0.2.0/24' }), 'cidrBlock');
    await expectRefused(sandbox, subnet('a', { availabilityZone: 'us-east-1c' }), 'availabilityZone');
  });

  test('an IPv6-only subnet and an Outpost subnet converge', async ({ sandbox }) => {
    await sandbox.startController();
    const { vpcID, block } = await dualStackVpc(sandbox);
    const outpostARN = `arn:aws:outposts:us-east-1:${sandbox.accountId}:outpost/op-0123456789abcdef0`;
    const pool = 'ipv4pool-coip-0123456789abcdef0';
    const [native, outpost] = await sandbox.kube.converge(
      subnet('native', { cidrBlock: undefined, ipv6Native: true, ipv6CIDRBlock: block(2) }),
      subnet('outpost', {
        vpcRef: undefined,
        vpcID,
        availabilityZoneID: 'use1-az2',
        outpostARN,
        customerOwnedIPv4Pool: pool,
      }),
    );
    expect(await subnetInAws(sandbox, native.status.subnetID)).toMatchObject({ Ipv6Native: true });
    expect(await subnetInAws(sandbox, outpost.status.subnetID)).toMatchObject({
      AvailabilityZoneId: 'use1-az2',
      OutpostArn: outpostARN,
      MapCustomerOwnedIpOnLaunch: true,
      CustomerOwnedIpv4Pool: pool,
    });
    expect(await writesOverSweeps(sandbox)).toEqual([]);
  });

  test('it moves between route tables in one call', async ({ sandbox }) => {
    const { kube, ec2 } = sandbox;
    await sandbox.startController();
    const [{ status }] = await kube.converge(vpc());
    const newTable = async () => (await ec2.createRouteTable({ VpcId: status.vpcID })).RouteTable.RouteTableId;
    const use = async (routeTables: string[]) => {
      const writes = await writesDuring(sandbox, () => kube.converge(subnet('a', { routeTables })));
      const Filters = [{ Name: 'association.subnet-id', Values: [(await kube.get('Subnet/a')).status.subnetID] }];
      expect((await ec2.describeRouteTables({ Filters })).RouteTables.map((each) => each.RouteTableId)).toEqual(
        routeTables,
      );
      return writes;
    };
    expect(await use([await newTable()])).toEqual(['CreateSubnet', 'AssociateRouteTable']);
    expect(await use([await newTable()])).toEqual(['ReplaceRouteTableAssociation']);
    expect(await use([])).toEqual(['DisassociateRouteTable']);
  });
});

test('on plain moto each kind is created, changed, left alone and deleted', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ plain: true });
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const network = (block: string, changed: boolean) => [
    vpc({ enableDNSHostnames: changed, tags: [{ key: 'office', value: block }] }),
    subnet('a', { mapPublicIPOnLaunch: changed }),
    prefixList('offices', { entries: [{ cidr: block }] }),
    securityGroup('web', { ingressRules: [tcp(443, cidrs(block))], egressRules: [tcp(80, groups('web'))] }),
  ];
  await kube.converge(network('198.51.100.0/24', false));
  const objects = await kube.converge(network('203.0.113.0/24', true));
  const [{ vpcID }, { subnetID }, { id: PrefixListId }, { id }] = objects.map(({ status }) => status);

  expect(await vpcInAws(sandbox, vpcID)).toMatchObject({ hostnames: true });
  expect(await tagsOf(ec2, vpcID)).toMatchObject({ office: '203.0.113.0/24' });
  expect(await subnetInAws(sandbox, subnetID)).toMatchObject({ MapPublicIpOnLaunch: true });
  expect((await ec2.getManagedPrefixListEntries({ PrefixListId })).Entries).toMatchObject([{ Cidr: '203.0.113.0/24' }]);
  expect(await rulesOf(ec2, id)).toEqual(['in tcp 443 203.0.113.0/24', `out tcp 80 ${id}`]);
  expect(await writesOverSweeps(sandbox)).toEqual([]);

  await kube.delete(...objects);
  await kube.gone(...objects);
  expect([...(await vpcIds(ec2)), ...(await groupIds(ec2, vpcID))]).toEqual([]);
  const { PrefixLists } = await ec2.describeManagedPrefixLists({ PrefixListIds: [PrefixListId] });
  expect(PrefixLists.filter(({ State }) => State !== 'delete-complete')).toEqual([]);
});
