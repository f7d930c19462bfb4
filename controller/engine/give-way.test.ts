import { expect, test } from 'vitest';
import { VirtualClock } from '../../test/simulation/virtual-clock.ts';
import { givingWay } from './give-way.ts';
import { Queue } from './queue.ts';

/** A pass lasts as many milliseconds as its key begins with. */
function background() {
  const clock = new VirtualClock();
  const work = (key: string) => clock.sleep(Number.parseInt(key));
  const queue = new Queue({ clock, signal: new AbortController().signal, concurrency: 10, laneOf: () => '', work });
  const giveWay = givingWay(queue, clock, { perPassMs: 1000, inAllMs: 2500 });
  async function waited(waiters = 1): Promise<number> {
    let [start, isDone] = [clock.now(), false];
    void Promise.all(Array.from({ length: waiters }, giveWay)).then(() => (isDone = true));
    await clock.run(60_000, () => isDone);
    return clock.now() - start;
  }
  return { queue, waited };
}

test('background work waits until an edit is done, and not for routine passes', async () => {
  const { queue, waited } = background();
  queue.add('900', 'routine');
  expect(await waited()).toBe(0);
  queue.add('300', 'urgent');
  expect([await waited(), await waited()]).toEqual([300, 0]);
});

test('a slow edit is waited for only once', async () => {
  const { queue, waited } = background();
  queue.add('50000', 'urgent');
  expect([await waited(), await waited()]).toEqual([1000, 0]);
});

test('a stream of edits delays the work by no more than its patience, however many regions wait', async () => {
  const { queue, waited } = background();
  const waits = [];
  for (const edit of ['a', 'b', 'c', 'd']) {
    queue.add(`50000 ${edit}`, 'urgent');
    waits.push(await waited(5));
  }
  expect(waits).toEqual([1000, 1000, 500, 0]);
});
