import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { cidrs, ec2Object, prefixList, ref, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { temporaryDirectory } from '../sandbox/process.ts';
import { groupOf, indexes } from './groups.ts';
import { median, seconds, type Figure } from './measure.ts';

const block = (index: number, first = 10) => `${first}.${index >> 7}.${(index & 127) * 2}.0/24`;
const rules = (ingressRules: object[]) => [vpc(), securityGroup('web', { ingressRules })];
const gateway = ec2Object('InternetGateway', 'exit', { vpcRef: ref('main') });
const routes = (count: number, from: number) => {
  const all = indexes(count).map((index) => ({
    destinationCIDRBlock: block(index + from, 11),
    gatewayRef: ref('exit'),
  }));
  return [vpc(), gateway, ec2Object('RouteTable', 'table', { vpcRef: ref('main'), routes: all })];
};
const onList = (count: number, from: number) => [
  vpc(),
  prefixList('list', { maxEntries: 1000, entries: indexes(999).map((index) => ({ cidr: block(index + from) })) }),
  ...indexes(count).map((index) =>
    securityGroup(`user-${index}`, { ingressRules: [tcp(443, { prefixListIDs: [{ prefixListRef: ref('list') }] })] }),
  ),
];
const overlapping = (count: number, shift: number) =>
  rules(
    indexes(count).map((index) => ({
      ...tcp(1000 + index + shift, cidrs(block(index))),
      toPort: 3000 + index + shift,
    })),
  );

/** For each kind of work: its smaller size, and the base and the head at a size. */
const WORK: Record<string, [number, (size: number) => KubeObject[][]]> = {
  'new groups': [1000, (size) => [[vpc()], [vpc(), ...indexes(size).map((index) => groupOf(index))]]],
  'new subnets': [
    300,
    (size) => [
      [vpc()],
      [
        vpc(),
        ...indexes(size).map((index) =>
          subnet(`subnet-${index}`, { cidrBlock: `10.0.${index >> 4}.${(index & 15) * 16}/28` }),
        ),
      ],
    ],
  ],
  'overlapping port ranges that all move': [100, (size) => [overlapping(size, 0), overlapping(size, 1)]],
  'routes, of which half are replaced': [100, (size) => [routes(size, 0), routes(size, size / 2)]],
  'CIDRs on a port, of which half are replaced': [
    100,
    (size) =>
      [0, size / 2].map((from) => rules([tcp(443, cidrs(...indexes(size).map((index) => block(index + from))))])),
  ],
  'groups on a 1,000-entry list that changes': [100, (size) => [onList(size, 0), onList(size, 1)]],
};

/** The CPU time of one preview and of the programs that it runs, in ms. It must be complete, and show a change. */
export function cpuOfPreview(cwd: string, ...args: string[]): number {
  const spent = () => {
    const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]!.split(' ').slice(13, 15);
    return (Number(user) + Number(system)) * 10;
  };
  const before = spent();
  const options = { cwd, env: isolatedEnvironment(), encoding: 'utf8', maxBuffer: Infinity, timeout: 300_000 } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, 'preview', ...args], options);
  if (status !== 0 || !/AWS call/.test(stdout))
    throw new Error(`exit ${status}: ${stdout.slice(0, 600)}\n${stderr.slice(-600)}`);
  return spent() - before;
}

export async function previewGrowth(): Promise<Figure[]> {
  const scratch = temporaryDirectory();
  const cpuAt = (sides: KubeObject[][]) => {
    for (const [index, name] of ['base', 'head'].entries()) {
      scratch.write(`${name}/all.yaml`, sides[index]!.map((object) => stringify(object)).join('---\n'));
    }
    const rounds = indexes(Number(process.env.BENCH_ROUNDS ?? 3));
    return median(rounds.map(() => cpuOfPreview(scratch.path, 'head', '--base=base', '--sg-rule-quota=5000')));
  };
  const figures = Object.entries(WORK).map(([what, [size, sidesAt]]) => {
    const [small, large] = [cpuAt(sidesAt(size)), cpuAt(sidesAt(10 * size))];
    return {
      work: `Preview ${size.toLocaleString('en')} and ${(10 * size).toLocaleString('en')} ${what}`,
      result: `${seconds(small)} and ${seconds(large)} of CPU, ${(large / small).toFixed(1)} times`,
      target: 'at most 12 times',
      met: large <= 12 * small,
    };
  });
  scratch.remove();
  return figures;
}
