import { expect, test } from 'vitest';
import { resolve } from './resolve.ts';

const group = (id: string, status: string) => ({
  metadata: { generation: 1 },
  status: { id, observedGeneration: 1, conditions: [{ type: 'ACK.ResourceSynced', status }] },
});
const GROUPS = {
  'shop/web': group('sg-1', 'True'),
  'shop/busy': group('sg-2', 'False'),
  'net/dns': group('sg-3', 'True'),
};
const catalog = { get: ({ namespace, name }) => GROUPS[`${namespace}/${name}`] };

test.for([
  ['takes a group of another namespace', 'net/dns, web', [], 'enforce', ['sg-1', 'sg-3'], undefined],
  ['takes no new id before its rules are in force', 'web, busy', ['sg-1'], 'enforce', ['sg-1'], 'ReferenceNotReady'],
  ['keeps a group that is being edited', 'web, busy', ['sg-2'], 'enforce', ['sg-1', 'sg-2'], undefined],
  ['keeps its ids during a pause', 'net/dns', ['sg-1'], 'paused', ['sg-1'], 'Paused'],
  ['holds no wave during a pause if it has its ids', 'web', ['sg-1'], 'paused', ['sg-1'], undefined],
  ['lets no pod start without its groups during a pause', 'web', [], 'paused', ['sg-not-ready'], 'Paused'],
] as const)('a policy %s', ([, asked, held, mode, ids, reason]) => {
  const settings = { mode, crossNamespaceReferences: true };
  const resolution = resolve({ namespace: 'shop', asked, held: [...held] }, { catalog, settings });
  expect([resolution.ids, resolution.block?.reason]).toEqual([ids, reason]);
});
