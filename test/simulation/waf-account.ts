import { setMaxListeners } from 'node:events';
import { levels, pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { gatewayPool } from '../../aws/gateways.ts';
import { wafAdapters } from '../../aws/wafv2/adapters.ts';
import { Engine } from '../../controller/engine/engine.ts';
import { DEFAULT_SETTINGS } from '../../controller/engine/settings.ts';
import { condition, holds, type KubeObject } from '../sandbox/kube.ts';
import { clientOver, createMemoryAws } from '../sandbox/proxy/memory/memory.ts';
import { MemoryKube, type Connection } from './memory-kube.ts';
import { singleTenancy } from './single-tenancy.ts';
import { VirtualClock } from './virtual-clock.ts';

export const MINUTE = 60_000;
const LATENCY_MS = 40;

const pluralOf = ({ kind }: KubeObject) => `${kind.toLowerCase()}s`;

/** The controller with its shipped settings, against WAF's real rate limits, on a virtual clock. */
export function wafAccount(region = 'us-east-1', adapters = wafAdapters, connection?: Connection) {
  const clock = new VirtualClock();
  const aws = createMemoryAws({ clock, settings: { rateLimits: true } });
  const kube = new MemoryKube(clock);
  const logs: Record<string, any>[] = [];
  const settings = { ...DEFAULT_SETTINGS, cluster: { id: 'simulation', holder: 'holder' } };
  const tenancy = singleTenancy({ account: '123456789012', region, partition: 'aws' });
  let running = new AbortController();

  function restart(): void {
    running.abort();
    running = new AbortController();
    start(connection);
  }

  function start(link?: Connection): void {
    const { signal } = running;
    setMaxListeners(0, signal);
    const connect = (scope) => async (call) => {
      await clock.sleep(LATENCY_MS);
      return aws.send(call.service.replace('-', ''), call.operation, call.input, scope);
    };
    void new Engine({
      settings,
      adapters,
      kube: kube.connect(link),
      gateways: gatewayPool(connect, { clock, signal, rateShare: 0.5, retryBaseMs: DEFAULT_SETTINGS.retryBaseMs }),
      tenancy,
      clock,
      log: pino({ level: 'warn' }, { write: (line) => void logs.push(JSON.parse(line)) }),
      signal,
    }).start();
  }

  restart();
  onTestFinished(() => {
    running.abort();
    const errors = logs.filter(({ level }) => level >= levels.values.error!);
    expect([...errors, ...aws.failures]).toEqual([]);
  });

  const find = (object: KubeObject) => kube.find(pluralOf(object), object.metadata)!;
  const apply = (...objects: KubeObject[]) => objects.forEach((object) => kube.apply(pluralOf(object), object));

  async function until(objects: KubeObject[], accept: (object: KubeObject) => boolean): Promise<KubeObject[]> {
    await clock.run(15 * MINUTE, () => objects.every((object) => accept(find(object))));
    expect(objects.map(find).flatMap((object) => (accept(object) ? [] : [object.status]))).toEqual([]);
    return objects.map(find);
  }

  return {
    clock,
    aws,
    kube,
    /** Warnings and errors. */
    logs,
    settings,
    tenancy,
    restart,
    stop: () => running.abort(),
    /** A second controller beside the first, with a sound connection. */
    startAnother: () => start(),
    find,
    apply,
    /** The test's own client. */
    wafv2: clientOver(aws.sendDirect, 'wafv2'),
    converge: (...objects: KubeObject[]) => {
      apply(...objects);
      return until(objects, (object) => holds(object, 'ACK.ResourceSynced'));
    },
    /** Waits until the object is not ready for this reason, and returns the message. */
    unready: async (object: KubeObject, reason: string): Promise<string> => {
      const [found] = await until([object], (each) => condition(each, 'Ready')?.reason === reason);
      return condition(found, 'Ready').message;
    },
    delete: (object: KubeObject) => kube.delete(pluralOf(object), object.metadata),
    /** Gives the consent that a held change or deletion asks for, as soon as it does. */
    consent: async (object: KubeObject): Promise<void> => {
      const hashOf = (each: KubeObject) => /allow-disruption: "(.+?)"/.exec(condition(each, 'Ready').message)?.[1];
      const [held] = await until([object], (each) => hashOf(each) !== undefined);
      apply({ ...held, metadata: { ...held.metadata, annotations: { 'ackord/allow-disruption': hashOf(held) } } });
    },
    gone: (...objects: KubeObject[]) => until(objects, (object) => object === undefined),
    /** The names of the AWS writes that are sent while `action` runs. */
    writesDuring: async (action: () => unknown): Promise<string[]> => {
      const start = aws.calls.length;
      await action();
      return aws.writes(start).map(({ operation }) => operation);
    },
  };
}
