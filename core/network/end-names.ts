import { loadBalancersOf } from '../alb/load-balancers.ts';
import { INGRESS, type Resource } from '../analysis/inventory.ts';
import type { TestContext } from '../analysis/test-kind.ts';
import { cidrField, hostCidr, parseCidr } from '../cidr.ts';
import { instance } from '../ec2/compute/instance/kind.ts';
import { vpcEndpoint } from '../ec2/connectivity/endpoint.ts';
import { securityGroup } from '../ec2/security-group/kind.ts';
import { subnet } from '../ec2/subnet/kind.ts';
import { likelyMeant } from '../problems.ts';
import { remembered } from '../remembered.ts';
import { addressesOf } from '../traffic/addresses.ts';
import { contains } from '../traffic/ranges.ts';
import { show, type Path } from '../values.ts';
import { cidrEnd, groupEnd, hostEnd, internetEnd, subnetEnd, type End, type Host } from './ends.ts';
import { endpointEnd, instanceEnd, loadBalancerEnd, membersOf } from './members.ts';
import { networkOf, type Network, type Subnet } from './network.ts';
import type { Answer } from './path.ts';
import { END_FORMS, type WrittenHost } from './test-schema.ts';

const KINDS = [instance, vpcEndpoint, subnet, securityGroup, INGRESS].map(({ name }) => name);

/** A test's hosts with ids for names. One that names something out of sight is undefined. */
export function readHosts(
  written: Record<string, WrittenHost> = {},
  context: TestContext,
): Map<string, Host | undefined> {
  return new Map(Object.entries(written).map(([name, host]) => [name, readHost(name, host, context)]));
}

function readHost(name: string, host: WrittenHost, context: TestContext): Host | undefined {
  const { report, inventory } = context;
  const path = ['spec', 'hosts', name];
  if (name === 'internet' || name.includes('/'))
    report.error(path, 'is a name that means another end', 'rename the host');
  if (host.subnets.length === 0)
    report.error([...path, 'subnets'], 'is empty', 'name the subnets that the host runs in');
  const subnets = host.subnets.map((one, index) => context.lookUp(subnet, one, [...path, 'subnets', index])?.id);
  const groups = host.securityGroups?.map(
    (one, index) => context.lookUp(securityGroup, one, [...path, 'securityGroups', index])?.id,
  );
  if (subnets.length === 0 || subnets.includes(undefined) || groups?.includes(undefined)) return undefined;
  const { address } = host;
  for (const { title, hosts } of address ? subnets.map((id) => networkOf(inventory).subnet(id)) : []) {
    if (contains([...hosts.IPv4, ...hosts.IPv6], addressesOf([hostCidr(address ?? '')]))) continue;
    const fix = "name only the subnet that holds it; AWS keeps a subnet's first four addresses and its last";
    report.error([...path, 'address'], `${address} is no host's address in ${title}`, fix);
  }
  return { ...host, name, subnets: subnets as string[], securityGroups: groups as string[] | undefined };
}

/** Reads the ends that a test or a command names. */
export class EndNames {
  readonly network: Network;
  readonly #hosts: ReadonlyMap<string, Host | undefined>;
  readonly #context: TestContext;
  #occupants: Map<Subnet | undefined, Set<string>> | undefined;

  constructor(hosts: ReadonlyMap<string, Host | undefined>, context: TestContext) {
    this.network = networkOf(context.inventory);
    this.#hosts = hosts;
    this.#context = context;
  }

  /**
   * Undefined when it names nothing in sight. `unsaid` is the answer to what an end that stands for any host leaves
   * open: whether it has a public address, and whether it is one of the known members of a group in its subnet.
   */
  read(text: string, path: Path, unsaid: Answer): End | undefined {
    const { network } = this;
    if (text === 'internet') return internetEnd(network);
    if (this.#hosts.has(text)) {
      const host = this.#hosts.get(text);
      return host && hostEnd(network, host);
    }
    if (parseCidr(text) ?? parseCidr(hostCidr(text)) ?? /^[\d.]+\/\d+$/.test(text)) {
      const cidr = cidrField().normalize?.(text, path, this.#context.report);
      return cidr === undefined ? undefined : this.#withOccupants(cidrEnd(network, cidr, unsaid), unsaid);
    }
    const [kind = '', name] = text.split(/\/(.*)/s);
    if (name !== undefined && KINDS.includes(kind)) return this.#object(kind, name, path, unsaid);
    const meant =
      name === undefined
        ? likelyMeant(text, ['internet', ...this.#hosts.keys()])
        : likelyMeant(kind, KINDS)?.concat('/', name);
    return this.#context.report.error(
      path,
      `${show(text)} is not an end`,
      meant ? `did you mean ${meant}?` : `write ${END_FORMS}`,
    );
  }

  #object(kind: string, name: string, path: Path, unsaid: Answer): End | undefined {
    const { network } = this;
    const made = <Spec>(
      found: Resource<Spec> | undefined,
      make: (found: Resource<Spec>) => End | undefined,
    ): End | undefined => found && make(found);
    const context = this.#context;
    switch (kind) {
      case subnet.name:
        return made(context.lookUp(subnet, name, path), ({ id }) =>
          this.#withOccupants(subnetEnd(network.subnet(id), unsaid), unsaid),
        );
      case securityGroup.name:
        return made(context.lookUp(securityGroup, name, path), (found) => groupEnd(network, found, unsaid));
      case instance.name:
        return made(context.lookUp(instance, name, path), (found) => instanceEnd(network, found));
      case vpcEndpoint.name:
        return made(context.lookUp(vpcEndpoint, name, path), (found) => endpointEnd(network, found));
      default:
        return made(context.lookUp(INGRESS, name, path), (found) => this.#loadBalancer(found, path));
    }
  }

  #loadBalancer({ namespace, name }: Resource<unknown>, path: Path): End | undefined {
    const balancer = loadBalancersOf(this.network.inventory.ingressObjects).find(({ members }) =>
      members.some((member) => member.namespace === namespace && member.name === name),
    );
    if (balancer) return loadBalancerEnd(this.network, balancer);
    // Its class, which makes it an ALB, may be in another source.
    if (this.network.inventory.oneSource) return undefined;
    return this.#context.report.error(
      path,
      `Ingress ${name} has no ALB`,
      'declare its pods or its load balancer as a host',
    );
  }

  #withOccupants(end: End, unsaid: Answer): End {
    if (unsaid === 'no') return end;
    const occupants = (this.#occupants ??= this.#findOccupants());
    const placements = end.placements.map((placement) => {
      const groups = occupants.get(placement.subnet);
      return groups ? { ...placement, isMember: (id: string) => (groups.has(id) ? unsaid : 'no') } : placement;
    });
    return { ...end, placements };
  }

  #findOccupants(): Map<Subnet | undefined, Set<string>> {
    const hosts = [...this.#hosts.values()].flatMap((host) => (host ? hostEnd(this.network, host) : []));
    const occupants = new Map<Subnet | undefined, Set<string>>();
    for (const { subnet: place, groups = [] } of [...hosts, ...membersOf(this.network)].flatMap(
      ({ placements }) => placements,
    )) {
      for (const { id } of groups) remembered(occupants, place, () => new Set()).add(id);
    }
    return occupants;
  }
}
