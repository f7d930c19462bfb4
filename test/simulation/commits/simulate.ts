import type { Variant } from '../rig.ts';
import { conditionOf, Delivery, healthOf, rendered } from './delivery.ts';
import { firstCommit, nextCommit } from './history.ts';
import { describeEdit, differences, KINDS, namesOf, type Layout } from './layout.ts';
import { manifestsOf } from './manifests.ts';
import { Referee } from './referee.ts';
import { Stage } from './stage.ts';
import { THEMES } from './themes.ts';
import { Troubles } from './troubles.ts';

const MINUTE = 60_000;
/** A sweep, and a little more. */
const QUIET_MS = 65_000;
const REMOVAL_MS = 5000;
/** The reasons of an object that waits for another, or for a person. */
const AT_REST = /^(Synced|AwaitingTakeover|DisruptionNotAllowed|ReferenceNotReady|InUse)$/;

/** The reason of a wait that has passed its deadline is in its message. */
function reasonOf(object: any): string {
  const { reason = 'Unseen', message = '' } = conditionOf(object, 'ACK.ResourceSynced') ?? {};
  return /^No convergence within \w+\. (\w+):/.exec(message)?.[1] ?? reason;
}

export const messageOf = (object: any): string => conditionOf(object, 'ACK.ResourceSynced')?.message ?? '';
export const hashOf = (object: any) => /allow-disruption: "([^"]+)"/.exec(messageOf(object))?.[1];

/** One repository's commits, on their way to AWS through Argo CD or kubectl. */
export class CommitRun {
  readonly stage: Stage;
  readonly tally = { commits: 0, consents: 0, freeRemovals: 0, revertsOfTerminating: 0, commitsOnUnfinished: 0 };
  readonly #theme;
  readonly #isArgo: boolean;
  readonly #sourceOf: (name: string) => string;
  readonly #referee: Referee;
  readonly #troubles: Troubles;
  readonly #delivery: Delivery;

  constructor(seed: number, bug?: Variant) {
    const [themeName, theme] = Object.entries(THEMES)[seed % 4]!;
    const stage = (this.stage = new Stage(
      seed,
      theme.sorts.map((sort) => KINDS[sort]),
      bug,
    ));
    const { dice, aws, kube } = stage;
    this.#theme = theme;
    this.#isArgo = dice.chance(0.7);
    const [paths, sources] = [dice.chance(0.25) ? ['first', 'second'] : ['only'], {} as Record<string, string>];
    this.#sourceOf = (name) => (sources[name] ??= dice.pick(paths));
    this.#referee = new Referee(stage);
    this.#troubles = new Troubles(stage, this.#referee);
    this.#delivery = new Delivery(stage);
    aws.settings.provisioning = {
      'prefix-list': { ms: dice.below(3000) },
      'vpc-endpoint': { ms: dice.below(8000) },
      natgateway: { ms: 5000 + dice.below(30_000) },
    };
    kube.onChange = (current, previous) => {
      if (!current) stage.tell(`${previous!.metadata.name} is gone`);
      else if (messageOf(current) !== messageOf(previous) || reasonOf(current) !== reasonOf(previous)) {
        stage.tell(`  ${current.metadata.name} is ${reasonOf(current)}. ${messageOf(current).slice(0, 300)}`);
      }
    };
    stage.tell(`${themeName}, through ${this.#isArgo ? 'Argo CD' : 'kubectl'}`);
  }

  async play(): Promise<void> {
    const { stage } = this;
    const { dice } = stage;
    stage.start();
    const history = [firstCommit(dice, this.#theme)];
    let isReached = await this.#commit(history[0]!, {}, false);
    if (!stage.hasFailed && this.#theme === THEMES.guards && dice.chance(0.7)) await this.#occupy();
    // A further commit follows one that has left work undone, and otherwise now and then.
    while (!stage.hasFailed && (history.length === 1 || !isReached || (history.length === 2 && dice.chance(0.25)))) {
      await stage.run(1000 + dice.below(5000));
      const [earlier, last] = [history.at(-2), history.at(-1)!];
      const terminating = this.#delivery.terminating.map(({ metadata }) => metadata.name);
      const isRevert = earlier && dice.chance(terminating.length > 0 ? 0.7 : 0.25);
      const goal = isRevert ? earlier : nextCommit(dice, this.#theme, last);
      this.tally.revertsOfTerminating += Number(terminating.some((name) => goal[name]));
      this.tally.commitsOnUnfinished += Number(!isReached);
      history.push(goal);
      isReached = await this.#commit(goal, last, history.length < 4);
    }
    stage.crash();
  }

  async #occupy(): Promise<void> {
    const { layout, ids } = this.#referee.account;
    this.stage.tell('workloads come to the subnets');
    for (const subnet of namesOf(layout, 'subnet')) {
      await this.stage.aws.sendDirect('ec2', 'CreateNetworkInterface', { SubnetId: ids.get(subnet)![0] });
    }
    this.#referee.isOccupied = true;
  }

  /** Returns whether AWS has reached it. With `mayMoveOn` it may not: the sync fails, or pruned objects stay terminating. */
  async #commit(goal: Layout, last: Layout, mayMoveOn: boolean): Promise<boolean> {
    const { stage } = this;
    const { dice } = stage;
    const [delivery, referee] = [this.#delivery, this.#referee];
    stage.tell(
      `COMMIT\n${differences(last, goal)
        .map((line) => `            ${line}`)
        .join('\n')}`,
    );
    this.tally.commits++;
    await referee.begin(goal);
    const spreadMs = this.#isArgo ? dice.pick([200, 3000, this.tally.commits > 1 ? 30_000 : 200]) : 400;
    // The first commit only sets the scene, at the least cost.
    if (this.tally.commits > 1) this.#troubles.begin(goal, { spreadMs, mayLag: this.#isArgo });
    const isThrough = await this.#sync(goal, { spreadMs, givesUp: mayMoveOn && dice.chance(0.5) });
    if (!isThrough) return false;
    const isStuck = this.#isArgo && mayMoveOn && delivery.unwanted.length > 0 && dice.chance(0.6);
    if (isStuck) this.#troubles.denyDeletions();
    await delivery.prune();
    if (!isStuck) await this.#expectGoal();
    return !isStuck;
  }

  /** Returns whether every wave became Healthy. Unless it `givesUp`, a failed sync is retried until then. */
  async #sync(goal: Layout, { spreadMs, givesUp }: { spreadMs: number; givesUp: boolean }): Promise<boolean> {
    const [delivery, { stage }] = [this.#delivery, this];
    // Under kubectl nothing would make a terminating object again, so the next commit waits for those.
    const hasFailed = () =>
      givesUp && delivery.health.includes('Degraded') && (this.#isArgo || delivery.terminating.length === 0);
    delivery.beginCommit();
    const waves = this.#isArgo ? rendered(goal, this.#sourceOf) : [manifestsOf(goal)];
    for (const wave of waves) {
      if (wave !== waves[0]) await stage.run(stage.dice.below(2000));
      // The list of a source that has become empty is not pruned last.
      if (wave !== waves[0]) await delivery.prune(delivery.unwanted.filter(({ kind }) => kind === 'ConfigMap'));
      await delivery.apply(wave, wave[0].kind === 'ConfigMap' ? 200 : spreadMs);
      if (!this.#isArgo) await delivery.prune();
      if (wave === waves.at(-1)) this.#expectFreeRemovals();
      await this.#waitUntil(() => hasFailed() || delivery.health.every((health) => health === 'Healthy'));
      if (hasFailed()) return false;
    }
    return true;
  }

  #expectFreeRemovals(): void {
    const [troubles, referee, { stage }] = [this.#troubles, this.#referee, this];
    const removals = troubles.isWidespread ? [] : referee.freeRemovals.filter(({ name }) => name !== troubles.victim);
    const { commits } = this.tally;
    this.tally.freeRemovals += removals.length;
    if (removals.length === 0) return;
    void stage.clock.sleep(REMOVAL_MS).then(() => {
      const held = removals.find(({ name, key }) => referee.account.layout[name]?.[key]);
      if (held && commits === this.tally.commits)
        stage.violate('No needless wait', `nothing takes over, yet after 5 s: ${describeEdit(held)}`);
    });
  }

  async #expectGoal(): Promise<void> {
    const delivery = this.#delivery;
    await this.#waitUntil(
      () => delivery.terminating.length === 0 && delivery.health.every((health) => health === 'Healthy'),
    );
    await this.#referee.refresh();
    const { unreached } = this.#referee;
    if (!this.stage.hasFailed && unreached.length > 0)
      this.stage.violate('Synced means converged', unreached.join('; '));
  }

  /** Meanwhile does what Argo CD's self-heal and a person would: makes missing objects again, and gives consent. */
  async #waitUntil(isDone: () => boolean): Promise<void> {
    const { stage } = this;
    const { clock, aws, dice } = stage;
    const delivery = this.#delivery;
    const giveUpAt = clock.now() + 30 * MINUTE;
    let busyAt = clock.now();
    while (!stage.hasFailed && !isDone()) {
      const [calls, wasTroubled] = [aws.calls.length, !this.#troubles.areOver];
      await stage.runUntilCluster(5000, isDone);
      if (delivery.isAnyMissing) await stage.run(dice.below(3000)).then(() => delivery.heal());
      // A sync does not wait for an object that it has yet to prune.
      const { unwanted } = delivery;
      const waiting = stage.kube
        .all()
        .filter((object) => object.spec && !unwanted.includes(object) && healthOf(object) !== 'Healthy');
      if (wasTroubled || aws.writes(calls).length > 0 || !waiting.every((object) => AT_REST.test(reasonOf(object))))
        busyAt = clock.now();
      const asking = clock.now() - busyAt > QUIET_MS && dice.pick(waiting.filter(hashOf));
      if (asking) {
        this.tally.consents++;
        this.#referee.noteConsent(asking.metadata.name);
        delivery.consent(asking, hashOf(asking)!);
        busyAt = clock.now();
      } else if (clock.now() > Math.min(giveUpAt, busyAt + 6 * MINUTE)) {
        stage.violate(
          'Convergence',
          waiting.map((object) => `${object.metadata.name} is ${reasonOf(object)}`).join(', '),
        );
      }
    }
  }
}

/** One run: a first commit, then one to three more under the referee's watch, and at last AWS must match Git. */
export async function simulateCommits(seed: number, bug?: Variant): Promise<CommitRun> {
  const run = new CommitRun(seed, bug);
  await run.play();
  for (const failure of run.stage.aws.failures)
    run.stage.violate('The simulation itself', String((failure as Error).stack));
  return run;
}
