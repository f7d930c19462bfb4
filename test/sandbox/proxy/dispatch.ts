import { throughTwins } from './ec2/twins.ts';
import { isRead, type Clock, type Context, type Handler, type Module, type Request, type Upstream } from './model.ts';
import { randomHex } from './random.ts';
import type { Settings } from './settings.ts';
import type { Staleness } from './spans.ts';

interface Parts {
  modules: Module[];
  upstream: Upstream;
  settings: Settings;
  clock: Clock;
  random: () => number;
}

const writeQueue = () => ({ last: Promise.resolve() as Promise<unknown> });

/** Runs a call through the modules' handlers in order, and then upstream. */
export function createDispatcher({ modules, upstream, settings, clock, random }: Parts) {
  const states = new Map<string, Map<unknown, any>>();
  const kinds = modules.flatMap((module) => module.kinds ?? []);
  const chains = new Map<string, Handler[]>();

  function contextFor(request: Omit<Request, 'input'>, direct = true, stale?: Staleness): Context {
    const { account, region, service, operation } = request;
    const key = `${account}/${region}`;
    const state = states.get(key) ?? states.set(key, new Map()).get(key);
    const context: Context = {
      account,
      region,
      service,
      operation,
      direct,
      stale,
      settings,
      modules,
      kinds,
      random,
      now: () => clock.now(),
      hex: (digits) => randomHex(random, digits),
      state: (create) => state.get(create) ?? state.set(create, create()).get(create),
      at: (place) => contextFor({ ...request, ...place }),
      call: (name, input = {}) => run(input, contextFor({ ...request, operation: name })),
      moto: (name, input = {}) =>
        throughTwins(context, input, (sent) => upstream({ ...request, operation: name, input: sent })),
    };
    return context;
  }

  function handlersFor({ service, operation }: Context): Handler[] {
    const key = `${service}:${operation}`;
    if (!chains.has(key)) {
      const own = modules.filter((module) => module.service === service);
      chains.set(key, own.flatMap(({ around, operations }) => [around, operations?.[operation]]).filter(Boolean));
    }
    return chains.get(key);
  }

  function run(input: any, context: Context) {
    const handlers = handlersFor(context);
    const step = (index: number) => async (value) =>
      index < handlers.length
        ? ((await handlers[index](value, context, step(index + 1))) ?? {})
        : context.moto(context.operation, value);
    return step(0)(input);
  }

  /** A region's writes take turns, so that a handler's checks still hold after it has waited for moto. */
  function dispatch(request: Request, direct: boolean, stale?: Staleness) {
    if (isRead(request.operation)) return run(request.input, contextFor(request, direct));
    const context = contextFor(request, direct, stale);
    const queue = context.state(writeQueue);
    const result = queue.last.then(() => run(request.input, context));
    queue.last = result.catch(() => undefined);
    return result;
  }

  return { dispatch, contextFor };
}
