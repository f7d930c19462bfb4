import { spawnSync } from 'node:child_process';
import { stringify } from 'yaml';
import { aclOf, attachmentOf, groupOf, inVpc, natOf, to, vpcOf } from '../network/builders.ts';
import { networkTestOf } from '../network/judging.ts';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import { cidrs, ec2Object, groups, ref, tcp } from '../sandbox/manifests.ts';
import { temporaryDirectory } from '../sandbox/process.ts';
import { indexes } from './groups.ts';
import { race, seconds, succeeded, type Figure } from './measure.ts';

const [VPCS, GROUPS] = [50, 40];
const ZONES = ['a', 'b', 'c'];
const TIERS = ['public', 'app', 'data', 'transit'];

/** One of 50 VPCs on a transit gateway: four tiers in three zones, and a chain of groups that each admit the last. */
function vpcNumber(v: number, firstEntries: string[] = []) {
  const vpc = `v${v}`;
  const subnetsOf = (tier: string) => ZONES.map((zone) => `${vpc}-${tier}-${zone}`);
  const hub = to('10.0.0.0/8', { transitGatewayRef: ref('hub') });
  const routes = {
    public: [hub, to('0.0.0.0/0', { gatewayRef: ref(vpc) })],
    app: [hub, to('0.0.0.0/0', { natGatewayRef: ref(vpc) })],
    data: [hub],
    transit: [],
  };
  const acl = aclOf(
    vpc,
    `${vpc}-data`,
    ...firstEntries,
    'in allow 5000-5999 10.0.0.0/8',
    'out allow 1024-65535 10.0.0.0/8',
  );
  acl.spec.associations = subnetsOf('data').map((name) => ({ subnetRef: ref(name) }));
  return [
    vpcOf(vpc, `10.${v}.0.0/16`),
    inVpc(vpc, 'InternetGateway', vpc),
    natOf(vpc, `${vpc}-public-a`),
    attachmentOf(vpc, ...subnetsOf('transit')),
    acl,
    ...TIERS.flatMap((tier, t) => [
      inVpc(vpc, 'RouteTable', `${vpc}-${tier}`, { routes: routes[tier] }),
      ...subnetsOf(tier).map((name, z) =>
        inVpc(vpc, 'Subnet', name, {
          cidrBlock: `10.${v}.${3 * t + z}.0/24`,
          availabilityZone: `us-east-1${ZONES[z]}`,
          routeTableRefs: [ref(`${vpc}-${tier}`)],
        }),
      ),
    ]),
    ...indexes(GROUPS).map((g) =>
      groupOf(vpc, `${vpc}-g${g}`, [
        tcp(5000 + g, groups(`${vpc}-g${(g + GROUPS - 1) % GROUPS}`)),
        tcp(5432, cidrs(`10.${(v + 1) % VPCS}.0.0/16`)),
      ]),
    ),
  ];
}

/** Twenty expectations: between hosts in three zones, within the VPC and across the gateway, and between whole groups. */
function testNumber(v: number) {
  const [vpc, next] = [`v${v}`, `v${(v + 1) % VPCS}`];
  const host = (owner: string, tier: string, g: number) => ({
    subnets: ZONES.map((zone) => `${owner}-${tier}-${zone}`),
    securityGroups: [`${owner}-g${g}`],
  });
  const four = indexes(4);
  const hosts = Object.fromEntries(
    four.flatMap((n) => [
      [`${vpc}-app${n}`, host(vpc, 'app', 2 * n)],
      [`${vpc}-db${n}`, host(vpc, 'data', 2 * n + 1)],
      [`${next}-app${n}`, host(next, 'app', 2 * n)],
    ]),
  );
  const expectations = four.flatMap((n) => [
    { from: `${vpc}-app${n}`, to: `${vpc}-db${n}`, ports: [`tcp/${5001 + 2 * n}`], reachable: true },
    { from: `${next}-app${n}`, to: `${vpc}-db${n}`, ports: ['tcp/5432'], reachable: true },
    { from: `${vpc}-app${n}`, to: 'internet', ports: ['tcp/443'], reachable: true },
    { from: 'internet', to: `SecurityGroup/${vpc}-g${10 + n}`, reachable: false },
    { from: `SecurityGroup/v${(v + 2 + n) % VPCS}-g${n}`, to: `SecurityGroup/${vpc}-g${20 + n}`, reachable: false },
  ]);
  return networkTestOf(expectations, hosts, vpc);
}

export function writeEstate(
  write: (file: string, text: string) => string,
  name: string,
  { tests = false, edited = false },
): void {
  const file = (base: string, objects: object[]) =>
    write(
      `${name}/${base}.yaml`,
      objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join('---\n'),
    );
  file('hub', [ec2Object('TransitGateway', 'hub', {})]);
  for (const v of indexes(VPCS)) {
    // The edit concerns every peer on the gateway, and breaks no test.
    file(`v${v}`, vpcNumber(v, edited && v === 7 ? ['in deny 5900-5999 10.0.0.0/8'] : []));
    if (tests) file(`v${v}-test`, [testNumber(v)]);
  }
}

export async function reachability(): Promise<Figure[]> {
  const scratch = temporaryDirectory();
  const variants = { plain: {}, edited: { edited: true }, tested: { tests: true } };
  for (const [name, options] of Object.entries(variants))
    writeEstate((file, text) => scratch.write(file, text), name, options);
  const run =
    (...args: string[]) =>
    () => {
      const options = { cwd: scratch.path, env: isolatedEnvironment(), encoding: 'utf8', maxBuffer: 2 ** 28 } as const;
      const { status, stderr } = spawnSync(process.execPath, [CLI, ...args], options);
      succeeded({ code: status, stderr });
    };
  const [renderMs, testMs, plainMs, previewMs] = (await race(
    5,
    run('render', 'tested', '--param', 'tests=false'),
    run('test', 'tested'),
    run('render', 'plain'),
    run('preview', 'edited', '--base', 'plain'),
  )) as [number, number, number, number];
  scratch.remove();
  const figure = (work: string, ms: number, baseMs: number): Figure => ({
    work,
    result: `${seconds(ms)}, ${(ms / baseMs).toFixed(1)} times a render (${seconds(baseMs)})`,
    target: 'at most 3 times',
    met: ms <= 3 * baseMs,
  });
  return [
    figure('Test 1,000 expectations on 50 VPCs, 600 subnets and 2,000 groups', testMs, renderMs),
    figure('Preview an ACL edit there, with its paths', previewMs, plainMs),
  ];
}
