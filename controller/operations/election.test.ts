import { pino } from 'pino';
import { expect, test } from 'vitest';
import { VirtualClock } from '../../test/simulation/virtual-clock.ts';
import { KubeError } from '../../kube/api.ts';
import { Election } from './election.ts';

const DURATION_MS = 15_000;

/** Replicas around one Lease, each of which can be cut off from it. */
function replicas(count: number, seed: number) {
  const clock = new VirtualClock(seed);
  const server = { lease: undefined as any, version: 0 };
  const write = (lease, expected) => {
    if (server.lease?.metadata.resourceVersion !== expected) throw new KubeError(409, 'conflict');
    server.lease = { ...lease, metadata: { ...lease.metadata, resourceVersion: String(++server.version) } };
  };
  const all = Array.from({ length: count }, (_, index) => {
    const link = { isCut: false, hangs: [] as ('call' | 'reply')[] };
    const call = async (perform) => {
      await clock.sleep(clock.random() * 500);
      if (link.isCut) throw new KubeError(0, 'no answer');
      const hang = link.hangs.shift();
      if (hang === 'call') await clock.sleep(30_000);
      const reply = perform();
      if (hang === 'reply') await clock.sleep(30_000);
      await clock.sleep(clock.random() * 500);
      return reply;
    };
    const kube = {
      get: () => call(() => server.lease),
      create: (_, lease) => call(() => write(lease, undefined)),
      replace: (_, lease) => call(() => write(lease, lease.metadata.resourceVersion)),
    };
    const options = { kube, clock, log: pino({ enabled: false }), lease: { name: 'ackord' }, durationMs: DURATION_MS };
    const election = new Election({ ...options, identity: `replica-${index}`, elapsed: () => clock.now() });
    void election.acquire(new AbortController().signal).then(() => election.hold());
    return { link, election };
  });
  const leaders = () => all.filter(({ election }) => election.isLeading);
  const run = (ms: number, isDone = () => false) =>
    clock.run(ms, () => {
      expect(leaders().length).toBeLessThan(2);
      return isDone();
    });
  return { clock, server, leaders, run };
}

test.each([1, 2, 3, 4, 5])('a leader that is cut off stops well before the next starts (seed %i)', async (seed) => {
  const { clock, leaders, run } = replicas(3, seed);
  await run(60_000);
  const [first] = leaders();
  first.link.isCut = true;
  await run(60_000, () => leaders().length === 0);
  const stoppedAt = clock.now();
  await run(60_000, () => leaders().length === 1);
  expect(leaders()).toHaveLength(1);
  expect(clock.now() - stoppedAt).toBeGreaterThan(DURATION_MS / 4);
});

test.each([1, 2, 3, 4, 5])('deleting the Lease does not make a second leader (seed %i)', async (seed) => {
  const { server, leaders, run } = replicas(3, seed);
  await run(60_000);
  const before = leaders();
  server.lease = undefined;
  await run(60_000);
  expect(leaders()).toEqual(before);
});

test.each([[['call']], [['reply']], [[undefined, 'call']], [[undefined, 'reply']], [['call', 'call']]])(
  'a leader leads on through Lease calls that hang for twice its duration: %j',
  async (hangs) => {
    const { leaders, run } = replicas(2, 1);
    await run(60_000);
    const [first] = leaders();
    first.link.hangs = [...hangs];
    await run(60_000, () => !first.election.isLeading);
    expect(first.link.hangs).toEqual([]);
    expect(leaders()).toEqual([first]);
  },
);

test('a leader that resigns is followed without waiting for the Lease to expire', async () => {
  const { leaders, run } = replicas(2, 1);
  await run(60_000);
  const [first] = leaders();
  void first.election.resign();
  await run(DURATION_MS / 2);
  expect(leaders().map((leader) => leader === first)).toEqual([false]);
});
