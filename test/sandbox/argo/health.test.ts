import { expect, test } from 'vitest';
import { temporaryDirectory } from '../process.ts';
import { assessHealth, runHealthScript } from './health.ts';

const group = (status, metadata = {}) => ({
  apiVersion: 'ec2.services.k8s.aws/v1alpha1',
  kind: 'SecurityGroup',
  metadata: { name: 'web', generation: 2, ...metadata },
  status,
});
const observed = (...conditions) => ({ observedGeneration: 2, conditions });
const synced = [
  { type: 'ACK.ResourceSynced', status: 'True' },
  { type: 'Ready', status: 'True' },
];
const unsynced = (reason, message?) =>
  ['ACK.ResourceSynced', 'Ready'].map((type) => ({ type, status: 'False', reason, message }));
const stalled = { type: 'Stalled', status: 'True', reason: 'QuotaExceeded', message: '61 of 60 rules' };
const terminal = { type: 'ACK.Terminal', status: 'True', message: 'spec.description cannot change' };
const unseen = 'Waiting for ackord to see this version of the object';
const awkward = 'a "quote", a \\, ]] a\nnew line\t1 and ü';

test.each([
  ['no status', undefined, 'Progressing', unseen],
  ['a success that names no generation', { conditions: synced }, 'Progressing', unseen],
  ['a success of an earlier generation', { observedGeneration: 1, conditions: synced }, 'Progressing', unseen],
  ['a failure of an earlier generation', { observedGeneration: 1, conditions: [stalled] }, 'Progressing', unseen],
  ['a success restored from a backup', { observedGeneration: 7, conditions: synced }, 'Progressing', unseen],
  ['no conditions', { observedGeneration: 2 }, 'Progressing', 'Waiting for AWS to match the spec'],
  ['a converged object', observed(...synced), 'Healthy', ''],
  ['a cleared stall', observed({ ...stalled, status: 'False' }, ...synced), 'Healthy', ''],
  ['Ready without ResourceSynced', observed(synced[1]), 'Progressing', 'Waiting for AWS to match the spec'],
  ['a paused object', observed(...unsynced('Paused', 'paused by annotation')), 'Suspended', 'paused by annotation'],
  ['a stalled object that was paused', observed(stalled, ...unsynced('Paused')), 'Suspended', 'Paused'],
  ['a wait', observed(...unsynced('Waiting', awkward)), 'Progressing', awkward],
  ['a wait without a message', observed(...unsynced('Throttled', null)), 'Progressing', 'Throttled'],
  ['a stall listed last', observed(...unsynced('QuotaExceeded'), stalled), 'Degraded', stalled.message],
  ['a terminal error listed after a success', observed(...synced, terminal), 'Degraded', terminal.message],
])('%s is reported as the health table says', async (_, status, health, message) => {
  expect(await assessHealth([group(status)])).toEqual([{ status: health, message }]);
});

test('one script serves WAF kinds, and kinds that touch no AWS resource have no check', async () => {
  const objects = [
    { ...group(undefined), apiVersion: 'services.k8s.aws/v1alpha1', kind: 'FieldExport' },
    { ...group(observed(stalled)), apiVersion: 'wafv2.services.k8s.aws/v1alpha1', kind: 'WebACL' },
    { ...group(undefined), apiVersion: 'services.k8s.aws/v1alpha1', kind: 'IAMRoleSelector' },
  ];
  expect((await assessHealth(objects)).map((health) => health?.status)).toEqual([undefined, 'Degraded', undefined]);
});

test('an object being deleted is Progressing whatever its status', async () => {
  const [health] = await assessHealth([group(observed(stalled), { deletionTimestamp: '2026-01-01T00:00:00Z' })]);
  expect(health).toEqual({ status: 'Progressing', message: 'Pending deletion' });
});

test.for(['string.upper("a")', '("a"):upper()', 'math.max(1, 2) .. ""', 'os.date()'])(
  'a script that calls %s fails here as it would in argocd-cm',
  async (expression, { onTestFinished }) => {
    const directory = temporaryDirectory();
    onTestFinished(() => directory.remove());
    const script = directory.write('health.lua', `return { status = "Healthy", message = ${expression} }`);
    await expect(runHealthScript([group(undefined)], script)).rejects.toThrow('attempt to index');
  },
);
