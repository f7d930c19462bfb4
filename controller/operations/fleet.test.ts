import { pino } from 'pino';
import { expect, test } from 'vitest';
import { fleetGuards } from './fleet.ts';

const read = (data) => fleetGuards({ mode: 'enforce', maxDeletionsPerSweep: 5 }, data, pino({ enabled: false }));

test('each key overrides its own flag', () => {
  expect(read({ mode: 'report-drift\n' })).toEqual({ mode: 'report-drift', maxDeletionsPerSweep: 5 });
  expect(read({ 'max-deletions-per-sweep': '0' })).toEqual({ mode: 'enforce', maxDeletionsPerSweep: 0 });
});

test.each([{ mode: 'pause' }, { paused: 'true' }, { 'max-deletions-per-sweep': 'none' }])(
  '%j pauses the fleet',
  (data) => {
    expect(read(data).mode).toBe('paused');
  },
);
