import type { Expectation, Outcome, TestContext, TestKind } from '../analysis/test-kind.ts';
import { FAMILIES, parseCidr, type Family } from '../cidr.ts';
import { contains, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { sameValue, type Path } from '../values.ts';
import { EndNames, readHosts } from './end-names.ts';
import { judgeReachable, judgeUnreachable, pairsOf } from './judge.ts';
import { clientPorts, LINUX_PORTS, parsePort, parsePortRange, type ClientPorts } from './ports.ts';
import { networkTestSpec, type NetworkExpectation, type NetworkTestSpec, type WrittenHost } from './test-schema.ts';

export const networkTest: TestKind<NetworkTestSpec> = {
  name: 'NetworkTest',
  description: 'Who must, and who must not, reach what.',
  spec: networkTestSpec,
  run(spec, context) {
    const ends = new EndNames(readHosts(spec.hosts, context), context);
    return spec.expect.map((expected, index) => judge(expected, ['spec', 'expect', index], ends, context));
  },
  implies,
};

function servicesIn({ ports = ['all'], exceptPorts = [] }: NetworkExpectation, family: Family): Ranges {
  const setOf = (texts: string[]): Ranges => union(texts.flatMap((text) => parsePort(text, family) ?? []));
  return subtract(setOf(ports), setOf(exceptPorts));
}

function clientPortsIn(expected: NetworkExpectation): ClientPorts {
  const range = parsePortRange(expected.clientPorts ?? '');
  return range ? clientPorts(...range) : LINUX_PORTS;
}

function judge(expected: NetworkExpectation, path: Path, ends: EndNames, { report }: TestContext): Outcome {
  const { reachable, family } = expected;
  const services = { IPv4: servicesIn(expected, 'IPv4'), IPv6: servicesIn(expected, 'IPv6') };
  if (reachable && !expected.ports) {
    report.error([...path, 'ports'], 'is required with reachable: true', 'list what must get through, as in [tcp/443]');
  }
  if (services.IPv4.length === 0)
    report.error([...path, 'ports'], 'leaves no port to test', 'list one that exceptPorts does not have');
  if (!reachable && expected.clientPorts) {
    report.error([...path, 'clientPorts'], 'has no use with reachable: false, which tries every port', 'remove it');
  }
  const foreign = [expected.from, expected.to].find((text) => (parseCidr(text)?.family ?? family) !== family);
  if (family && foreign) report.error([...path, 'family'], `leaves no address of ${foreign} to test`, 'remove it');
  const [from, to] = (['from', 'to'] as const).map((side) =>
    ends.read(expected[side], [...path, side], reachable ? 'no' : 'yes'),
  );
  if (!from || !to) {
    return {
      result: 'unknown',
      detail: `${from ? expected.to : expected.from} names something that is not in this source`,
    };
  }
  const claim = { from, to, services, family, clientPorts: clientPortsIn(expected) };
  if (pairsOf(claim).length > 0) return (reachable ? judgeReachable : judgeUnreachable)(ends.network, claim);
  const detail = 'neither end is in a VPC that the manifests declare';
  if (!ends.network.inventory.oneSource) report.error(path, detail, 'make one of them a host, or a range of a subnet');
  return { result: 'unknown', detail };
}

function implies(now: Expectation<NetworkTestSpec>, was: Expectation<NetworkTestSpec>): boolean {
  const [later, earlier] = [now.expected, was.expected];
  if (later.reachable !== earlier.reachable) return false;
  const sameEnd = (side: 'from' | 'to'): boolean => {
    const [host, former] = [now, was].map(({ spec: { hosts = {} }, expected }) =>
      Object.hasOwn(hosts, expected[side]) ? hosts[expected[side]] : undefined,
    );
    return host && former ? covers(host, former) : !host && !former && later[side] === earlier[side];
  };
  return (
    sameEnd('from') &&
    sameEnd('to') &&
    (later.family === earlier.family || (!later.reachable && !later.family)) &&
    contains(clientPortsIn(later).tcp, clientPortsIn(earlier).tcp) &&
    FAMILIES.every((family) => contains(servicesIn(later, family), servicesIn(earlier, family)))
  );
}

/** The same host, in at least the places where it was. */
function covers(host: WrittenHost, former: WrittenHost): boolean {
  return (
    former.subnets.every((name) => host.subnets.includes(name)) &&
    (host.address ?? former.address) === former.address &&
    host.publicAddress === former.publicAddress &&
    sameValue(host.securityGroups?.toSorted(), former.securityGroups?.toSorted())
  );
}
