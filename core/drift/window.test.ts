import { expect, test } from 'vitest';
import { vpc } from '../../test/sandbox/manifests.ts';
import { errorsOf, manifestsOf, renderOf } from '../../test/sandbox/rendering.ts';
import { readDirectives } from '../directives.ts';
import { vpc as kind } from '../ec2/vpc/kind.ts';
import { windowOf } from './window.ts';

const KEEP = 'ackord/keep-drift-until';

test.for(['4h', '2030-01-31', '2030-01-31T18:00:00', '2030-02-30T18:00:00Z', '2030-01-31T18:00:00+25:00', 'true'])(
  'the render refuses %s for a time',
  (text) => {
    expect(errorsOf(renderOf([vpc({}, { [KEEP]: text })]))).toEqual([
      expect.stringMatching(/keep-drift-until.* is not a time.*like 2030-01-31T18:00:00Z/s),
    ]);
  },
);

test('a time may be unquoted, and in any zone', () => {
  const yaml = JSON.stringify(vpc({}, { [KEEP]: 'TIME' })).replace('"TIME"', '2030-01-31T20:00:00.5+02:00');
  const rendered = manifestsOf(renderOf(`---\n${yaml}`)).find((manifest) => manifest.kind === 'VPC')!;
  expect(readDirectives(kind, rendered.metadata.annotations).directives.keepDriftUntil).toBe('2030-01-31T18:00:00Z');
});

test('a limit of 0 opens no window, and one that is lowered shortens an open one', () => {
  const request = { asked: '2030-01-01T20:00:00Z', now: Date.parse('2030-01-01T00:30:00Z') };
  expect(windowOf(undefined, { ...request, longestMs: 0 }).until).toBeUndefined();
  const record = { asked: request.asked, since: '2030-01-01T00:00:00Z' };
  expect(windowOf(record, { ...request, longestMs: 3_600_000 }).until).toBe('2030-01-01T01:00:00Z');
});
