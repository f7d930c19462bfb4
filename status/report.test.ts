import { expect, test } from 'vitest';
import { KubeError } from '../kube/api.ts';
import { ec2Object, groups, ref, securityGroup, subnet, tcp, vpc } from '../test/sandbox/manifests.ts';
import { listingsFor, reportOn } from './report.ts';
import { scopeOf } from './scope.ts';
import { textOf } from './text.ts';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const minutesAgo = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();

/** The object as a controller leaves it. */
function stored(manifest, reason?: string, { metadata, conditions = [], message = 'why', ...ackord }: any = {}) {
  const synced = { type: 'ACK.ResourceSynced', status: reason === 'Synced' ? 'True' : 'False', reason, message };
  return {
    ...manifest,
    metadata: { namespace: 'net', generation: 1, creationTimestamp: minutesAgo(1), ...manifest.metadata, ...metadata },
    status: reason && { observedGeneration: 1, conditions: [synced, ...conditions], ackord },
  };
}

const STALLED = { type: 'Stalled', status: 'True' };
const UNRESOLVED = { type: 'ACK.ReferencesResolved', status: 'False' };
const waiting = (name: string, ...others: string[]) =>
  stored(securityGroup(name), 'AwaitingTakeover', { waitsFor: others.map((other) => `SecurityGroup/net/${other}`) });
const terminating = (kind: string) => ({
  metadata: { deletionTimestamp: minutesAgo(1), finalizers: [`finalizers.ec2.services.k8s.aws/${kind}`] },
});

/** `refused` gives the HTTP status for a plural. */
async function look(objects: any[], words: string[] = [], refused: Record<string, number> = {}) {
  const ofType = ({ plural }) => {
    if (refused[plural]) throw new KubeError(refused[plural], 'refused');
    return objects.filter(({ kind }) => `${kind.toLowerCase()}s` === plural);
  };
  const kube: any = {
    list: async (resource, { namespace }, onItem) =>
      ofType(resource)
        .filter(({ metadata }) => metadata.namespace === namespace)
        .forEach((one) => onItem(one)),
    get: async (resource, { namespace, name }) =>
      ofType(resource).find(({ metadata }) => metadata.name === name && metadata.namespace === namespace),
    read: async () => ({ resources: [{ name: 'vpcs' }] }),
  };
  const scope = scopeOf(words, {}, 'net');
  const listings = listingsFor(kube, scope);
  for (const listing of listings) await listing.load();
  const report = await reportOn(kube, scope, listings, NOW);
  const causes = report.causes.map(
    ({ name, state, reason, waiters }) => `${name} ${state} ${reason} <- ${waiters.map((one) => one.name).join()}`,
  );
  return { ...report, report, causes, text: textOf(report, NOW) };
}

test('a cycle is one cause, unless something else holds it', async () => {
  const cycle = [waiting('a', 'b'), waiting('c', 'b'), waiting('b', 'a')];
  const alone = await look(cycle);
  expect(alone.causes).toEqual(['a waiting AwaitingTakeover <- b,c']);
  expect(alone.text).toContain('These wait for each other: SecurityGroup net/a, SecurityGroup net/b\n');
  const held = [waiting('a', 'b'), waiting('b', 'a', 'full'), stored(securityGroup('full'), 'QuotaExceeded')];
  expect(await look(held)).toMatchObject({ result: 'stuck', causes: ['full stalled QuotaExceeded <- b,a'] });
});

test('a wait for what is synced by now, or for the former version of an object, is its own cause', async () => {
  const early = stored(securityGroup('early'), 'AwaitingCommit', { waitsFor: ['VPC/net/main'] });
  const objects = [waiting('a', 'b'), stored(securityGroup('b'), 'Synced'), early, stored(vpc(), 'InvalidSpec')];
  expect((await look(objects)).causes).toEqual([
    'main terminal InvalidSpec <- ',
    'a waiting AwaitingTakeover <- ',
    'early waiting AwaitingCommit <- ',
  ]);
});

test('a wait is followed beyond what was asked about, even to what is unreadable or missing', async () => {
  const shared = stored(vpc(), 'Paused', { metadata: { namespace: 'shared' } });
  const user = stored(subnet('a', { vpcRef: ref('main', 'shared') }), 'ReferenceNotReady', {
    waitsFor: ['VPC/shared/main'],
  });
  expect(await look([shared, user])).toMatchObject({ total: 1, causes: ['main paused Paused <- a'] });
  expect((await look([shared, user], ['subnets'], { vpcs: 403 })).causes).toEqual(['main unknown Unreadable <- a']);

  const overdue = stored(
    securityGroup('e', { vpcRef: undefined, vpcID: 'vpc-0123abcd', ingressRules: [tcp(22, groups('gone'))] }),
    'ProgressDeadlineExceeded',
    {
      conditions: [STALLED, UNRESOLVED],
    },
  );
  expect((await look([overdue])).causes).toEqual(['gone stalled Missing <- e']);
  const orphan = stored(subnet('a'), 'ReferenceNotFound', { conditions: [UNRESOLVED] });
  expect((await look([orphan], [], { vpcs: 404 })).text).toContain('as the CRD vpcs.ec2');
});

test('an old status counts for nothing, and a silent controller becomes a stall', async () => {
  const edited = { generation: 2, managedFields: [{ time: minutesAgo(2) }], creationTimestamp: minutesAgo(99) };
  const objects = [
    stored(securityGroup('edited'), 'Synced', { metadata: edited }),
    stored(securityGroup('fixed'), 'InvalidSpec', { metadata: edited }),
    stored(securityGroup('unwatched'), undefined, { metadata: { creationTimestamp: minutesAgo(11) } }),
    stored(securityGroup('overdue'), 'Provisioning', { waitingUntil: minutesAgo(6) }),
  ];
  expect((await look(objects)).causes).toEqual([
    'overdue stalled ControllerSilent <- ',
    'unwatched stalled NotObserved <- ',
    'edited waiting NotObserved <- ',
    'fixed waiting NotObserved <- ',
  ]);
});

test('a silent shard is named, also for a synced object that it has been handed', async () => {
  const objects = [
    stored(securityGroup('edited'), 'Synced', { metadata: { generation: 2 }, shard: 'blue' }),
    stored(securityGroup('new'), undefined, { metadata: { labels: { 'ackord/shard': 'green' } } }),
    stored(securityGroup('moved'), 'Synced', { shard: 'red', handedOverAt: minutesAgo(11) }),
  ];
  const { result, text } = await look(objects);
  expect(result).toBe('stuck');
  expect(text).toMatch(/moved: stalled \(NotObserved\).*shard red.*shard is blue.*shard is green/s);
  expect((await look(objects, ['securitygroup/edited'])).text).toContain('Shard:       blue');
});

test('a deletion waits for the deletions of what uses it', async () => {
  const rules = { ingressRules: [tcp(22, groups('web'))] };
  const objects = [
    stored(vpc(), 'InUse', terminating('VPC')),
    stored(securityGroup('web', rules), 'InUse', terminating('SecurityGroup')),
    stored(subnet('a'), 'Synced', terminating('other')),
  ];
  const { causes, text } = await look(objects);
  expect(causes).toEqual(['web waiting InUse <- main', 'a waiting HeldByFinalizer <- ']);
  expect(text).toContain('SecurityGroup net/web: terminating, waiting (InUse)');
  expect((await look([...objects, stored(subnet('stays'), 'Synced')])).causes).toContain('main waiting InUse <- ');
});

test('a fleet with one trouble is one paragraph', async () => {
  const { text, causes } = await look(Array.from({ length: 1000 }, (_, n) => stored(securityGroup(`g${n}`), 'Paused')));
  expect(causes).toHaveLength(1000);
  expect(text).toMatch(/^1000 objects: paused \(Paused\)\n.* and 990 more;/s);
  expect(text.split('\n').length).toBeLessThan(20);
  expect(text).toContain('. 1 root cause;');
});

test('a mistyped name gets the nearest of its kind', async () => {
  const objects = [stored(vpc(), 'Synced'), stored(securityGroup('mien'), 'Synced')];
  expect(await look(objects, ['vpc/mian'])).toMatchObject({
    result: 'unknown',
    text: 'VPC net/mian: It does not exist. Did you mean main?\n',
  });
});

test("a missing CRD and another controller's export hide nothing, but a failed list does", async () => {
  const from = { resource: { group: 's3.services.k8s.aws', kind: 'Bucket', name: 'logs' } };
  const objects = [stored(vpc(), 'Synced'), stored({ kind: 'FieldExport', metadata: { name: 'x' }, spec: { from } })];
  const partial = await look(objects, [], { webacls: 404, ipsets: 403 });
  expect(partial).toMatchObject({ result: 'synced', total: 1 });
  expect(partial.text).toMatch(/No CRD is installed for: (IPSet, WebACL|WebACL, IPSet)\n/);
  expect((await look(objects, [], { subnets: 500 })).result).toBe('unknown');
});

test('kept drift is mentioned in the list, and printed for one object as it is to be pasted', async () => {
  const keptDrift = { until: '2030-01-01T16:00:00Z', yaml: 'spec:\n  ingressRules: []\n' };
  const objects = [stored(securityGroup('web'), 'Synced', { keptDrift })];
  expect((await look(objects)).text).toContain('SecurityGroup net/web, until 2030-01-01T16:00:00Z');
  expect((await look(objects, ['securitygroup/web'])).text).toMatch(/\n\nspec:\n {2}ingressRules: \[\]\n$/);
});

test('a message can neither steer the terminal nor add a line', async () => {
  const { text } = await look([stored(vpc(), 'AwsRejected', { message: '\x1b[2J\x9b\u202e\nall synced' })]);
  expect(text).toContain('  \\u001b[2J\\u009b\\u202e\\u000aall synced\n');
});

test.for([
  [['vpc/'], {}, 'is not the name of an object'],
  [['vpc/net/main'], {}, 'its namespace with -n'],
  [['vpc', 'main'], { allNamespaces: true }, 'take no name'],
] as const)('%j %j is refused', ([words, flags, message]) => {
  expect(() => scopeOf(words, flags, 'net')).toThrow(message);
});

test("another ACK controller's object is a cause too, in its own words", async () => {
  const spec = { resourceID: 'vpc-0123abcd', resourceType: 'VPC', trafficType: 'ALL', logGroupName: 'flows' };
  const log = ec2Object('FlowLog', 'all', { ...spec, deliverLogsPermissionRef: ref('flows') });
  const conditions = [{ type: 'ACK.Terminal', status: 'True', message: 'MalformedPolicyDocument' }];
  const role = { kind: 'Role', metadata: { name: 'flows', namespace: 'net' }, status: { conditions } };
  const { causes, text } = await look([stored(log, 'ReferenceNotReady', { waitsFor: ['Role/net/flows'] }), role]);
  expect(causes).toEqual(['flows terminal OtherController <- all']);
  expect(text).toContain('MalformedPolicyDocument');
});
