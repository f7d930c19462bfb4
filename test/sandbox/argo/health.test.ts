import { expect, test } from 'vitest';
import { temporaryDirectory } from '../process.ts';
import { runHealthScript } from './health.ts';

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
const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, '');
const remembering = (ackord, ...conditions) => ({ ...observed(...conditions), ackord });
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
  ['a pause with no edit', remembering({ syncedGeneration: 2 }, ...unsynced('Paused', 'paused')), 'Healthy', 'paused'],
  ['a paused edit', remembering({ syncedGeneration: 1 }, ...unsynced('Paused', 'paused')), 'Suspended', 'paused'],
  ['a new object that is paused', observed(...unsynced('Paused')), 'Suspended', 'Paused'],
  [
    'a wait just past its deadline',
    remembering({ waitingUntil: minutesAgo(1) }, ...unsynced('Waiting')),
    'Progressing',
    'Waiting',
  ],
  [
    'a wait that no controller ends',
    remembering({ waitingUntil: minutesAgo(6) }, ...unsynced('Waiting')),
    'Degraded',
    expect.stringMatching(/controller runs.*Waiting$/),
  ],
  [
    'a hand-over',
    remembering({ handedOverAt: minutesAgo(9) }, ...synced),
    'Progressing',
    expect.stringContaining('shard default'),
  ],
  [
    'a hand-over to a shard that is down',
    remembering({ shard: 'edge', handedOverAt: minutesAgo(11) }, ...synced),
    'Degraded',
    expect.stringContaining('shard edge'),
  ],
  [
    'a wait that its shard does not end',
    remembering({ shard: 'edge', waitingUntil: minutesAgo(6) }, ...unsynced('Waiting')),
    'Degraded',
    expect.stringContaining('its controller, shard edge, runs'),
  ],
  ['a wait', observed(...unsynced('Waiting', awkward)), 'Progressing', awkward],
  ['a wait without a message', observed(...unsynced('Throttled', null)), 'Progressing', 'Throttled'],
  ['a stall listed last', observed(...unsynced('QuotaExceeded'), stalled), 'Degraded', stalled.message],
  ['a terminal error listed after a success', observed(...synced, terminal), 'Degraded', terminal.message],
])('%s is reported as the health table says', async (_, status, health, message) => {
  expect(await runHealthScript([group(status)])).toEqual([{ status: health, message }]);
});

test.each([
  [[30, 8], 'Progressing'],
  [[30, 11], 'Degraded'],
])('an edit that no controller has seen, written %j minutes ago, is %s', async (ages, status) => {
  const managedFields = ages.map((minutes) => ({ time: minutesAgo(minutes) }));
  const edited = group({ observedGeneration: 1, conditions: synced }, { managedFields });
  expect(await runHealthScript([edited])).toMatchObject([{ status }]);
});

test("a render's warnings follow the message", async () => {
  const warned = (status) => group(status, { annotations: { 'render.ackord/warnings': 'warning: a' } });
  expect(await runHealthScript([warned(observed(...synced)), warned(observed(stalled))])).toEqual([
    { status: 'Healthy', message: 'warning: a' },
    { status: 'Degraded', message: `${stalled.message}\nwarning: a` },
  ]);
});

const seen = (generation: number) => ({ type: 'Observed', status: 'True', message: String(generation) });
const deadline = (minutes: number) => ({ type: 'Deadline', status: 'True', message: minutesAgo(minutes) });

test.each([
  ['is new', 'ec2', [], 'Progressing'],
  ['was written for an earlier generation', 'ec2', [...synced, seen(1)], 'Progressing'],
  ['failed for an earlier generation', 'wafv2', [stalled, seen(1)], 'Progressing'],
  ['is written', 'ec2', [...synced, seen(2)], 'Healthy'],
  ['waits', 'ec2', [...unsynced('ReferenceNotFound'), seen(2)], 'Progressing'],
  [
    'waits for a later wave',
    'ec2',
    [...unsynced('ReferenceNotFound'), { type: 'Deferred', status: 'True' }, seen(2)],
    'Healthy',
  ],
  ['has just passed its deadline', 'ec2', [...unsynced('ReferenceNotFound'), deadline(1), seen(2)], 'Progressing'],
  ['lost its controller as it waited', 'ec2', [...unsynced('ReferenceNotFound'), deadline(6), seen(2)], 'Degraded'],
  ['needs a person', 'ec2', [stalled, seen(2)], 'Degraded'],
  ["is another controller's", 's3', [], 'Healthy'],
])('a FieldExport that %s', async (_, service, conditions, status) => {
  const spec = { from: { resource: { group: `${service}.services.k8s.aws` } } };
  expect(await runHealthScript([{ ...group({ conditions }), kind: 'FieldExport', spec }])).toMatchObject([{ status }]);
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

test('kept changes leave an object Healthy, and its message says how long they stay', async () => {
  const [until, yaml] = [minutesAgo(-60), 'spec:\n  ingressRules: null\n'];
  const asking = (time: string) => ({ annotations: { 'ackord/keep-drift-until': time } });
  const limit = { type: 'ACK.Advisory', status: 'True', message: 'Too long.' };
  const healths = await runHealthScript([
    group(observed(...synced), asking(until)),
    group(remembering({ keptDrift: { until, changes: ['removed a', 'removed b'], yaml } }, ...synced), asking(until)),
    group(remembering({ keepWindow: { asked: until } }, ...synced, limit), asking(until)),
    group(observed(...synced), asking(minutesAgo(1))),
    group(observed(...synced), asking('')),
  ]);
  const messages = [
    `Asked to keep changes made by hand until ${until}. Refresh to see ackord's answer.`,
    `Changes made by hand stay until ${until}: removed a, removed b. To keep them, replace these fields in Git:\n${yaml}`,
    'Too long.',
    '',
    '',
  ];
  expect(healths).toEqual(messages.map((message) => ({ status: 'Healthy', message })));
});
