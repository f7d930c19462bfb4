import { overlap } from '../../sandbox/proxy/cidr.ts';
import type { Call } from '../../sandbox/proxy/faults.ts';
import { readAccount, type Account } from './account.ts';
import { cidrIn, describeEdit, differences, editsBetween, namesOf, sortOf, type Edit, type Layout } from './layout.ts';
import { gapFreeOrder } from './orders.ts';
import type { Stage } from './stage.ts';
import { isBreach, S3_RANGE, verdictsOf, type Change } from './verdicts.ts';

/** How long the controller may go on with a commit after the next has begun: a lagging watch, plus a pass. */
const LAG_MS = 5000;

interface Commit extends Change {
  from: Layout;
  goal: Layout;
  begunAt: number;
  /** The commit before, if AWS had not reached it. */
  unfinished?: Commit;
  hasConsent: boolean;
}

/** Checks the promises against AWS's true state after every write. A read changes nothing. */
export class Referee {
  account: Account = { layout: {}, possible: [], ids: new Map() };
  /** Whether network interfaces sit in the subnets. */
  isOccupied = false;
  readonly #stage: Stage;
  #commit!: Commit;

  constructor(stage: Stage) {
    this.#stage = stage;
    stage.aws.after((call) => (call.write ? this.#checkWrite(call) : undefined));
  }

  async refresh(goal = this.#commit.goal): Promise<void> {
    this.account = await readAccount(this.#stage.aws.context(), namesOf(goal, 'balancer'));
  }

  /** How AWS differs from the commit. */
  get unreached(): string[] {
    return differences(this.account.layout, this.#commit.goal);
  }

  async begin(goal: Layout): Promise<void> {
    await this.refresh(goal);
    const { layout: from, possible } = this.account;
    const { pending: _pending, ...served } = from.s3 ?? {};
    const [before, ...others] = [...possible, ...(from.s3 ? [{ ...from, s3: served }] : [])].map(verdictsOf);
    // A verdict cannot be relied on while AWS is still changing the list, or making the endpoint, that decides it.
    for (const [probe, verdict] of others.flatMap((other) => [...other]))
      if (before!.get(probe) !== verdict) before!.delete(probe);
    // An empty subnet that goes back to the default ACL has no traffic to keep on the way.
    const released = this.isOccupied ? [] : namesOf(goal, 'subnet').filter((subnet) => !goal[subnet]!.acl);
    for (const probe of before!.keys())
      if (released.some((subnet) => probe.startsWith(`acl of ${subnet}`))) before!.delete(probe);
    const unfinished = this.#commit && this.unreached.length > 0 ? this.#commit : undefined;
    const begunAt = this.#stage.clock.now();
    this.#commit = { from, goal, before: before!, after: verdictsOf(goal), begunAt, unfinished, hasConsent: false };
  }

  /** The removals that plainly nothing takes over: the commit has no CIDR anywhere that overlaps theirs. */
  get freeRemovals(): Edit[] {
    const { from, goal, unfinished } = this.#commit;
    const kept = Object.values(goal).flatMap((slots) => Object.keys(slots).flatMap((key) => cidrIn(key) ?? []));
    if (goal.s3) kept.push(S3_RANGE);
    const isFree = ({ name, key, to }: Edit) =>
      !to && sortOf(name) !== 'ipset' && cidrIn(key) && !kept.some((cidr) => overlap(cidr, cidrIn(key)!));
    return unfinished ? [] : editsBetween(from, goal).filter(isFree);
  }

  /** Excuses the gaps of the rest of this commit, unless the controller had no need to ask. */
  noteConsent(name: string): void {
    const commit = this.#commit;
    const isNeeded = commit.hasConsent || this.#releases(this.account.layout, commit.goal).length > 0;
    commit.hasConsent = true;
    if (isNeeded) return;
    // The first also counts against a controller that has painted itself into a corner.
    const order =
      (!commit.unfinished && gapFreeOrder(commit.from, commit.goal)) || gapFreeOrder(this.account.layout, commit.goal);
    if (order)
      this.#stage.violate(
        'No needless wait',
        `${name} asks for consent, but this order has no gap: ${order.map(describeEdit).join('; ')}`,
      );
  }

  #releases(from: Layout, to: Layout): Edit[] {
    return editsBetween(from, to).filter((edit) => this.isOccupied && !edit.to && /^(acl|dhcp)$/.test(edit.key));
  }

  async #checkWrite({ operation, outcome, error, input }: Call): Promise<void> {
    const stage = this.#stage;
    const earlier = this.account;
    if (outcome !== 'ok' && outcome !== 'lost')
      return stage.tell(`${operation} ${error ?? outcome} ${this.subjectOf(input) ?? ''}`);
    await this.refresh();
    const { layout } = this.account;
    stage.tell(`${operation} ${outcome}: ${differences(earlier.layout, layout).join('; ')}`);
    const { begunAt, unfinished, hasConsent } = this.#commit;
    const late = stage.sentAt < begunAt + LAG_MS ? unfinished : undefined;
    this.#checkResources(operation, earlier, late);
    this.#checkTraffic(operation, late);
    const [release] = hasConsent || late?.hasConsent ? [] : this.#releases(earlier.layout, layout);
    if (release) stage.violate('No gap', `${operation} without consent: ${describeEdit(release)}`);
  }

  #checkResources(operation: string, earlier: Account, late: Commit | undefined): void {
    const stage = this.#stage;
    const { layout, ids } = this.account;
    for (const [name, [id]] of earlier.ids) {
      const isWanted = this.#commit.goal[name] && (!late || late.goal[name]);
      if (isWanted && !ids.get(name)?.includes(id!))
        stage.violate('Exactly one', `${operation} deleted ${name}, which Git wants`);
    }
    for (const [name, all] of ids)
      if (all.length > 1) stage.violate('Exactly one', `${name} has ${all.length} resources`);
    if (operation === 'CreateNatGateway' && (!layout.gateway || layout.gateway.pending)) {
      stage.violate('Convergence', 'a NAT gateway was made before its internet gateway was attached');
    }
  }

  /** A write that may belong to the `late` commit is judged by that one too, and what it did becomes the start of this one. */
  #checkTraffic(operation: string, late: Commit | undefined): void {
    const commit = this.#commit;
    for (const [probe, now] of this.account.possible.flatMap((layout) => [...verdictsOf(layout)])) {
      if (!isBreach(commit, probe, now)) continue;
      if (late && (late.hasConsent || !isBreach(late, probe, now))) commit.before.delete(probe);
      else if (!commit.hasConsent) {
        const ends = `${commit.before.get(probe)} before and ${commit.after.get(probe)} after`;
        return this.#stage.violate('No gap', `after ${operation}, ${probe} is ${now}, though ${ends}`);
      }
    }
  }

  /** The object that a write is for, if it has a resource or is being made. */
  subjectOf(input: any): string | undefined {
    const { Name, PrefixListName, TagSpecifications, ResourceArn } = input;
    const made = Name ?? PrefixListName ?? TagSpecifications?.[0].Tags.find(({ Key }) => Key === 'object').Value;
    const id = SUBJECTS.map((member) => [input[member]].flat()[0]).find(Boolean);
    return made ?? [...this.account.ids].find(([, ids]) => ids.includes(id))?.[0] ?? ResourceArn?.split('/').at(-2);
  }
}

/** The members that name what a write is for, the most telling first. */
const SUBJECTS = [
  'GroupId',
  'PrefixListId',
  'VpcEndpointId',
  'VpcEndpointIds',
  'RouteTableId',
  'NetworkAclId',
  'DhcpOptionsId',
  'InternetGatewayId',
  'NatGatewayId',
  'AllocationId',
  'WebACLArn',
];
