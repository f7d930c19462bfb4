import { expect, test } from 'vitest';
import { KubeError } from '../../kube/api.ts';
import { leaseWatch } from './lease-watch.ts';

/** Looks at each of these seconds, and gives the first at which the shard counts as stopped. */
async function stoppedAt(seconds: number[], leaseAt: (second: number) => unknown) {
  let now = 0;
  const kube: any = { get: async () => leaseAt(now) };
  const timing = { durationMs: 15_000, marginMs: 5000, elapsed: () => now * 1000 };
  const hasStopped = leaseWatch({ kube, namespace: 'ack-system', electionId: 'ackord', ...timing });
  for (now of seconds) if (await hasStopped('edge')) return now;
  return undefined;
}

const EACH_SECOND = Array.from({ length: 100 }, (_, second) => second);
const lease = (version: number) => ({
  metadata: { resourceVersion: `${version}` },
  spec: { leaseDurationSeconds: 30 },
});
const refusal = (status: number) => () => Promise.reject(new KubeError(status, 'refused'));

test("a shard has stopped once its Lease has stood for the Lease's own duration and the margin", async () => {
  expect(await stoppedAt(EACH_SECOND, lease)).toBeUndefined();
  expect(await stoppedAt(EACH_SECOND, (second) => lease(Math.min(second, 10)))).toBe(45);
});

test('a Lease that is missing or withdrawn must stay so while it is watched', async () => {
  expect(await stoppedAt(EACH_SECOND, () => undefined)).toBe(20);
  expect(await stoppedAt(EACH_SECOND, (second) => (second < 10 ? lease(1) : refusal(403)()))).toBe(30);
  expect(await stoppedAt([0, 500, 510, 520], refusal(403))).toBe(520);
});

test('a server that is away is no sign that a shard has stopped', async () => {
  await expect(stoppedAt(EACH_SECOND, refusal(503))).rejects.toThrow('refused');
});
