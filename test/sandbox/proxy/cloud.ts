import { setTimeout as sleep } from 'node:timers/promises';
import { createDispatcher } from './dispatch.ts';
import { AwsError, ConnectionDropped } from './errors.ts';
import { Faults, ignoredReply, injectedError, shuffleLists, type Call, type Effects, type Fault } from './faults.ts';
import { isRead, type Clock, type Request, type Upstream } from './model.ts';
import { modules } from './modules.ts';
import { asUuid, randomHex, seededRandom } from './random.ts';
import { tokenBuckets } from './rates.ts';
import { defaultSettings, type Settings } from './settings.ts';

export const defaultAccount = '123456789012';

export interface CloudOptions {
  clock?: Clock;
  /** Decides ids, lock tokens and shuffles. */
  seed?: number;
  settings?: Partial<Settings>;
}

type Hook = (call: Call, output?: any) => unknown;
type Perform = (effects: Effects) => Promise<any>;

const realClock: Clock = { now: Date.now, sleep: (ms) => sleep(ms, undefined, { ref: false }) };

function subscribe(hooks: Set<Hook>, hook: Hook) {
  hooks.add(hook);
  return () => void hooks.delete(hook);
}

/** The modelled AWS with its record of calls, its hooks and its faults, apart from any transport. */
export function createCloud(upstream: Upstream, { clock = realClock, seed = 1, ...options }: CloudOptions) {
  const settings = { ...defaultSettings(), ...options.settings };
  const random = seededRandom(seed);
  const { dispatch, contextFor } = createDispatcher({ modules, upstream, settings, clock, random });
  const calls: Call[] = [];
  const failures: unknown[] = [];
  const faults = new Faults();
  const hooks = { before: new Set<Hook>(), after: new Set<Hook>() };
  const takeToken = tokenBuckets();

  async function runHooks(when: 'before' | 'after', call: Call, output?: any) {
    for (const hook of hooks[when]) {
      try {
        await hook(call, output);
      } catch (error) {
        failures.push(error);
      }
    }
  }

  async function attempt(call: Call, effects: ReturnType<Faults['strike']> & { metered?: boolean }, perform: Perform) {
    if (effects.delay) await clock.sleep(effects.delay);
    if (effects.hang) await effects.released;
    if (effects.hang || effects.drop) {
      call.outcome = 'dropped';
      throw new ConnectionDropped();
    }
    const overRate = effects.metered && !takeToken(call, clock.now());
    if (overRate || effects.error === 'throttle') {
      call.outcome = 'throttled';
      throw injectedError('throttle', call);
    }
    if (effects.error) throw injectedError(effects.error, call);
    const output = effects.ignore ? ignoredReply(call, effects.ignore) : await perform(effects);
    call.outcome = effects.ignore ? 'ignored' : 'ok';
    if (call.write) call.output = output;
    return effects.shuffle ? shuffleLists(call, output, random) : output;
  }

  function noteFailure(call: Call, thrown: any) {
    if (thrown instanceof ConnectionDropped) return thrown;
    if (!(thrown instanceof AwsError)) failures.push(thrown);
    const error = thrown instanceof AwsError ? thrown : new AwsError('SandboxFailure', String(thrown?.stack), 500);
    if (call.outcome === 'pending') call.outcome = 'error';
    call.error = error.name;
    error.$metadata.requestId = call.requestId;
    return error;
  }

  /** Answers one call. `perform` replaces the models, for calls that go to moto as they came. */
  async function answer(request: Request, direct: boolean, perform?: Perform) {
    const requestId = asUuid(randomHex(random, 32));
    const call: Call = {
      ...request,
      write: !isRead(request.operation),
      requestId,
      time: clock.now(),
      outcome: 'pending',
    };
    if (!direct) {
      calls.push(call);
      await runHooks('before', call);
    }
    const effects = direct ? {} : { ...faults.strike(call), metered: settings.rateLimits };
    const result = await attempt(call, effects, perform ?? (({ stale }) => dispatch(request, direct, stale))).then(
      (output) => ({ output, error: undefined }),
      (error) => ({ output: undefined, error: noteFailure(call, error) }),
    );
    if (effects.loseReply) {
      if (call.outcome === 'ok') call.outcome = 'lost';
      result.error = new ConnectionDropped();
    }
    call.duration = clock.now() - call.time;
    if (!direct) await runHooks('after', call, result.output);
    if (effects.delayReply) {
      await clock.sleep(effects.delayReply);
      call.duration = clock.now() - call.time;
    }
    return { call, ...result };
  }

  const controls = {
    settings,
    /** Every call but the test's own, in order of arrival. */
    calls,
    /** Writes sent, whatever their outcome, from index `since` of `calls` on. */
    writes: (since = 0) => calls.slice(since).filter(({ write }) => write),
    /** What hooks threw, and any crash of a model. */
    failures,
    fault: (fault: Fault) => faults.add(fault),
    clearFaults: () => faults.clear(),
    /** Awaited before faults are chosen and the call is performed. Returns a function that removes the hook. */
    before: (hook: Hook) => subscribe(hooks.before, hook),
    /** Awaited once the call is performed or refused, before the caller hears of it. */
    after: (hook: Hook) => subscribe(hooks.after, hook),
    /** A model's view of one account and region, for the helpers that play another actor in AWS. */
    context: ({ account = defaultAccount, region = 'us-east-1', service = 'ec2' } = {}) =>
      contextFor({ account, region, service, operation: '' }),
  };

  return { controls, answer };
}
