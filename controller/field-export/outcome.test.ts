import { expect, test } from 'vitest';
import type { KubeObject } from '../../kube/api.ts';
import { outcomeOf, type ExportBlock } from './outcome.ts';

test('an export states the end of its wait, and the same one at each look', () => {
  const start = Date.parse('2030-01-01T00:00:00Z');
  const block: ExportBlock = { reason: 'ReferenceNotFound', message: 'It does not exist.', lacks: 'source' };
  const fresh = { metadata: { name: 'id', generation: 1 } } as KubeObject;
  const { conditions } = outcomeOf(fresh, block, start, 600_000);
  expect(conditions.find(({ type }) => type === 'Deadline')?.message).toBe('2030-01-01T00:10:00Z');

  const waiting = { ...fresh, status: { conditions } };
  expect(outcomeOf(waiting, block, start + 60_000, 600_000).conditions).toEqual(conditions);
  expect(outcomeOf(waiting, undefined, start + 60_000, 600_000).conditions.map(({ type }) => type)).not.toContain(
    'Deadline',
  );
});
