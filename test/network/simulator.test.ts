import { expect, test } from 'vitest';
import { diceOf, manifestsOf, randomDesign, type Design } from './design.ts';
import { judge, networkTestOf } from './judging.ts';
import { Connection, MISTAKES, publicAddressOf, Undecided, type Mistake, type Station } from './simulator.ts';

const SEEDS = Array.from({ length: Number(process.env.NETWORKS ?? 16) }, (_, index) => index + 1);

// The designs' rules start and end only at these ports and addresses, so one of each stands for all between.
const ALL_PORTS = [1, 22, 443, 1000, 1024, 32_768, 49_152];
const PORTS = { 'tcp/443': [443], 'tcp/1-1024': [1, 22, 443, 1000, 1024], 'udp/443': [443], icmp: [0] };
const INTERNET = { IPv4: ['198.51.100.7', '203.0.113.7', '8.8.8.8'], IPv6: ['2600::1', '2001:db8:ffff::1'] };

interface Case {
  from: Station;
  to: Station;
  port: keyof typeof PORTS;
  family: 'IPv4' | 'IPv6';
  reachable: boolean;
}

function casesOf(design: Design, seed: number): Case[] {
  const { pick, chance } = diceOf(-seed);
  const stations = [undefined, ...design.hosts];
  const pairs = stations.flatMap((from) => stations.filter((to) => to !== from).map((to) => ({ from, to })));
  return pairs.flatMap((pair) =>
    [true, false].map((reachable): Case => {
      const port = pick(['tcp/443', 'tcp/443', 'tcp/1-1024', 'udp/443', 'icmp'] as const);
      return { ...pair, reachable, port, family: port !== 'icmp' && chance(0.25) ? 'IPv6' : 'IPv4' };
    }),
  );
}

function addressesOf(station: Station, family: Case['family']): string[] {
  if (!station) return INTERNET[family];
  const [, v, s] = station.subnet;
  return family === 'IPv4' ? [`10.${v}.${s}.20`, `10.${v}.${s}.200`] : [`2001:db8:${v}:${s}::20`];
}

/** Whether the expectation holds, by sending every packet that could tell. Undefined if the design does not say. */
function simulate(design: Design, { from, to, port, family, reachable }: Case, mistake?: Mistake): boolean | undefined {
  const protocol = port.split('/')[0]!;
  const withReply = reachable || protocol === 'tcp';
  const all = <T>(items: T[], holds: (item: T) => boolean) => (reachable ? items.every(holds) : items.some(holds));
  const works = (publicly: boolean) =>
    all(addressesOf(from, family), (source) =>
      all(addressesOf(to, family), (serverAddress) =>
        all(PORTS[port], (number) =>
          all(reachable ? [32_768, 49_152] : ALL_PORTS, (sourcePort) =>
            all([1024, 32_768, 49_152], (natPort) => {
              const packet = {
                source,
                destination: publicly ? publicAddressOf(to!) : serverAddress,
                protocol,
                sourcePort,
                port: number,
              };
              return new Connection(design, natPort, mistake).run(from, to, packet, { serverAddress, withReply });
            }),
          ),
        ),
      ),
    );
  const ways = family === 'IPv6' || !to ? [false] : from ? [false, ...(to.isPublic ? [true] : [])] : [true];
  try {
    return ways.some(works) === reachable;
  } catch (error) {
    if (error instanceof Undecided) return undefined;
    throw error;
  }
}

/** The model's results for a design's cases, with some objects taken out of Git. */
function modelled(design: Design, cases: Case[], hidden: (object: any) => boolean = () => false) {
  const hosts = Object.fromEntries(
    design.hosts.map(({ name, subnet, groups, isPublic }) => [
      name,
      { subnets: [subnet], securityGroups: groups, publicAddress: isPublic },
    ]),
  );
  const expectations = cases.map(({ from, to, port, family, reachable }) => ({
    from: from?.name ?? 'internet',
    to: to?.name ?? 'internet',
    ports: [port],
    family,
    reachable,
  }));
  const { results, problems } = judge([
    ...manifestsOf(design).filter((object) => !hidden(object)),
    networkTestOf(expectations, hosts),
  ]);
  expect(problems).toEqual([]);
  return results;
}

const runs = SEEDS.map((seed) => {
  const design = randomDesign(seed);
  const cases = casesOf(design, seed);
  let results: ReturnType<typeof modelled> | undefined;
  return { seed, design, cases, results: () => (results ??= modelled(design, cases)) };
});

function disagreements(
  { seed, design, cases }: (typeof runs)[number],
  results: ReturnType<typeof modelled>,
  mistake?: Mistake,
) {
  return cases.flatMap((one, index) => {
    const { result, detail } = results[index]!;
    const holds = result === 'unknown' ? undefined : simulate(design, one, mistake);
    const agrees = holds === undefined || holds === (result === 'pass');
    return agrees ? [] : `seed ${seed}, reachable: ${one.reachable}, ${result}: ${detail}`;
  });
}

test('on random networks the model agrees with a simulator of single packets', () => {
  expect(runs.flatMap((run) => disagreements(run, run.results()))).toEqual([]);
  const answers = runs.flatMap(({ cases, results }) =>
    results().map(({ result }, index) => `${cases[index]!.reachable} ${result}`),
  );
  const share = (pattern: RegExp) => answers.filter((answer) => pattern.test(answer)).length / answers.length;
  for (const outcome of [/true pass/, /true fail/, /false pass/, /false fail/])
    expect(share(outcome)).toBeGreaterThan(0.05);
  expect(share(/unknown/)).toBeLessThan(0.05);
});

test('an answer that the model gives with objects out of sight is the answer with them', () => {
  const kinds = ['ManagedPrefixList', 'NATGateway', 'VPCPeeringConnection', 'TransitGateway'];
  const found = runs.slice(0, SEEDS.length / 3).flatMap((run) => {
    const hidden = ({ kind }) => kind === kinds[run.seed % kinds.length];
    return disagreements(run, modelled(run.design, run.cases, hidden));
  });
  expect(found).toEqual([]);
});

test.each(MISTAKES)('the comparison notices a planted mistake: %s', (mistake) => {
  expect(runs.some((run) => disagreements(run, run.results(), mistake).length > 0)).toBe(true);
});
