import type { Call, Fault } from '../../sandbox/proxy/faults.ts';
import { editsBetween, isObject, type Layout } from './layout.ts';
import type { Referee } from './referee.ts';
import type { Stage } from './stage.ts';

const isWrite = ({ write }: Call) => write;
const isAddition = ({ operation }: { operation: string }) =>
  /^(Create|Allocate|Authorize|Associate|Attach|Replace|Modify|Update)/.test(operation);

const FAULTS: Record<string, Fault> = {
  'throttled writes': { on: isWrite, error: 'throttle' },
  'server errors': { on: isWrite, error: 'internal' },
  'lost replies': { on: isWrite, loseReply: true },
  'stale reads': { on: isWrite, stale: { ms: 3000 } },
  'lost replies and stale reads': { on: isWrite, loseReply: true, stale: { ms: 3000 } },
  outage: { drop: true },
};

/** What goes wrong during one commit. */
export class Troubles {
  /** The object whose additions are slow or refused. */
  victim?: string;
  /** Whether any object but the victim is affected. */
  isWidespread = false;
  readonly #stage: Stage;
  readonly #referee: Referee;
  readonly #endings = new Set<() => void>();

  constructor(stage: Stage, referee: Referee) {
    this.#stage = stage;
    this.#referee = referee;
  }

  get areOver(): boolean {
    return this.#endings.size === 0;
  }

  /** `spreadMs` is how long the objects take to arrive. Those of the commit before may last on. */
  begin(goal: Layout, { spreadMs, mayLag }: { spreadMs: number; mayLag: boolean }): void {
    const { dice } = this.#stage;
    const { layout } = this.#referee.account;
    this.isWidespread = !this.areOver;
    const gaining = [
      ...Object.keys(goal).filter((name) => !layout[name]),
      // A call that moves a subnet, a VPC or a load balancer names what it moves to.
      ...editsBetween(layout, goal).flatMap(({ name, key, to }) =>
        to ? [/^(table|acl|dhcp|webacl)$/.test(key) ? to : name] : [],
      ),
    ];
    this.victim = dice.chance(0.5) ? dice.pick(gaining.filter(isObject)) : undefined;
    // One refusal in a hundred outlasts the progress deadline.
    if (this.victim) this.#hinder(this.victim, spreadMs + (dice.chance(0.01) ? 660_000 : 5000 + dice.below(15_000)));
    if (dice.chance(0.3)) this.#fault(spreadMs + dice.below(15_000));
    if (dice.chance(0.25)) this.#crash(spreadMs + 20_000);
    if (mayLag && dice.chance(0.15)) {
      this.isWidespread = true;
      this.#stage.kubeFaultRate = 0.3;
      this.#last('Kubernetes lags and refuses writes', spreadMs + 10_000, () => (this.#stage.kubeFaultRate = 0));
    }
  }

  /** Keeps pruned objects terminating for a while. */
  denyDeletions(): void {
    const on = /^Delete(?!Route$|NetworkAclEntry)/;
    this.#last(
      'deletions are denied',
      12_000 + this.#stage.dice.below(25_000),
      this.#stage.aws.fault({ on, error: 'denied' }).remove,
    );
  }

  #last(what: string, ms: number, undo: () => unknown): void {
    const stage = this.#stage;
    const end = () => {
      this.#endings.delete(end);
      stage.tell(`over: ${what}`);
      undo();
    };
    stage.tell(`trouble: ${what}`);
    this.#endings.add(end);
    void stage.clock.sleep(ms).then(end);
  }

  #hinder(victim: string, ms: number): void {
    const stage = this.#stage;
    const { aws, dice } = stage;
    const on = (call: { operation: string; input: any }) =>
      isAddition(call) && this.#referee.subjectOf(call.input) === victim;
    if (dice.chance(0.35)) {
      const delay = 2000 + dice.below(8000);
      stage.slowness = (call) => (on(call) ? delay : 0);
      this.#last(`additions to ${victim} take ${delay} ms`, ms, () => (stage.slowness = () => 0));
    } else if (victim.startsWith('group') && dice.chance(0.5)) {
      aws.settings.rulesPerGroup = 1 + dice.below(4);
      this.#last(`a group holds ${aws.settings.rulesPerGroup} rules`, ms, () => (aws.settings.rulesPerGroup = 60));
    } else {
      const error = victim.startsWith('table') && dice.chance(0.5) ? 'RouteLimitExceeded' : 'denied';
      this.#last(`additions to ${victim} fail: ${error}`, ms, aws.fault({ on, error }).remove);
    }
  }

  #fault(ms: number): void {
    const [name, fault] = this.#stage.dice.pick(Object.entries(FAULTS));
    this.isWidespread = true;
    this.#last(name, ms, this.#stage.aws.fault(fault).remove);
  }

  /** The controller dies with a write performed and its reply unread. */
  #crash(withinMs: number): void {
    const stage = this.#stage;
    let writesLeft = 1 + stage.dice.below(3);
    this.isWidespread = true;
    const forget = stage.aws.after(({ write }) => {
      if (!write || --writesLeft !== 0 || !stage.isRunning) return;
      stage.crash();
      this.#last('the controller is dead', 1000 + stage.dice.below(5000), () => stage.start());
    });
    void stage.clock.sleep(withinMs).then(forget);
  }
}
