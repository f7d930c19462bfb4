import { expect, test, vi } from 'vitest';
import { elasticIpAdapter } from '../../aws/ec2/routing/gateways.ts';
import { ReleaseSchedule, releaseWhenDue } from './delayed-releases.ts';
import { DEFAULT_SETTINGS } from './settings.ts';

const owner = 'prod/default/ElasticIPAddress/old';

/** One sweep, when the release of this address is due. */
async function sweep(address) {
  const object = { kind: 'ElasticIPAddress', metadata: { namespace: 'default', name: 'old' } };
  const release = { object, scope: { region: 'us-east-1' }, owner, dueAt: '2020-01-01T00:00:00Z' };
  const stored = { data: { 'eipalloc-1': JSON.stringify(release) } };
  const kube: any = {
    get: async ({ plural }) => (plural === 'configmaps' ? stored : undefined),
    patch: async () => {},
  };
  const releases = new ReleaseSchedule(kube, 'ackord');
  await releases.load();
  const raw = { AllocationId: 'eipalloc-1', Tags: [{ Key: 'ackord/owner', Value: owner }], ...address };
  const adapter = { ...elasticIpAdapter, get: async () => raw };
  const [write, record, stop] = [vi.fn(), vi.fn(), new AbortController()];
  const runtime: any = {
    catalog: { kinds: new Map([[object.kind, { adapter }]]), movedFrom: () => [] },
    settings: { ...DEFAULT_SETTINGS, cluster: { id: 'prod', holder: 'blue' } },
    clock: { now: Date.now, sleep: async () => stop.abort() },
    signal: stop.signal,
    gateways: () => ({ write }),
    events: { record },
    log: { info() {}, warn() {} },
    kube,
  };
  await releaseWhenDue(runtime, releases);
  return {
    sent: write.mock.calls.map(([step]) => step.operation),
    events: record.mock.calls.map(([, event]) => event),
    waiting: releases.entries().length,
  };
}

test('an idle address is released when due', async () => {
  expect(await sweep({})).toEqual({ sent: ['ReleaseAddress'], events: [], waiting: 0 });
});

test('an address that came into use during the delay is not released, and an Event says why', async () => {
  expect(await sweep({ InstanceId: 'i-1' })).toMatchObject({
    sent: [],
    events: [{ reason: 'ReleaseFailed', message: expect.stringContaining('used by instance i-1') }],
    waiting: 1,
  });
});
