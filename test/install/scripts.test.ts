import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readDirectives } from '../../core/directives.ts';
import { vpc } from '../../core/ec2/vpc/kind.ts';
import { runHealthScript, toLua } from '../sandbox/argo/health.ts';
import { outputOf } from '../sandbox/installs.ts';
import { parseManifests, type KubeObject } from '../sandbox/kube.ts';
import { projectPath } from '../sandbox/paths.ts';

const [{ data }] = parseManifests(readFileSync(projectPath('argocd/components/plugin/argocd-cm.yaml'), 'utf8'));
const [actions] = parseManifests(data['resource.customizations.actions.ec2.services.k8s.aws_VPC']);

async function run(script: string, object: KubeObject) {
  const input = `return ${toLua(script)}, ${toLua(object)}`;
  return JSON.parse(await outputOf('lua', [projectPath('test/install/action.lua')], { input }));
}

function act(name: string, object: KubeObject) {
  return run(actions.definitions.find((action: KubeObject) => action.name === name)['action.lua'], object);
}

async function offered(object: KubeObject) {
  const found: KubeObject = await run(actions['discovery.lua'], object);
  return Object.keys(found)
    .filter((name) => !found[name].disabled)
    .sort();
}

const bare = { metadata: { name: 'main' }, spec: { instanceTenancy: 'default' } };
const directivesOf = ({ metadata }: KubeObject) => readDirectives(vpc, metadata.annotations);

test('pause and resume set what the controller reads, and only the one that applies is offered', async () => {
  expect(await offered(bare)).toEqual(['keep-drift', 'pause', 'reconcile-now']);
  const paused = await act('pause', bare);
  expect(directivesOf(paused)).toMatchObject({ directives: { paused: true }, problems: [] });
  expect(await offered(paused)).toEqual(['keep-drift', 'resume']);
  const resumed = await act('resume', paused);
  expect(resumed).toEqual({ ...bare, metadata: { name: 'main', annotations: { 'ackord/paused': 'false' } } });
  expect(await offered(resumed)).toEqual(['keep-drift', 'pause', 'reconcile-now']);
});

test('retain is offered only during a deletion, and sets what the controller reads', async () => {
  const deleting = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
  expect(await offered(deleting)).toContain('retain');
  expect(directivesOf(await act('retain', deleting)).directives.deletionPolicy).toBe('retain');
});

test('an unreadable pause can be resumed', async () => {
  expect(await offered({ metadata: { annotations: { 'ackord/paused': 'yes' } } })).toEqual(['keep-drift', 'resume']);
});

test('reconcile now stamps the time and keeps other annotations', async () => {
  const before = Math.floor(Date.now() / 1000) * 1000 - 1000;
  const stamped = await act('reconcile-now', { metadata: { annotations: { team: 'a' } } });
  expect(stamped.metadata.annotations.team).toBe('a');
  expect(Date.parse(directivesOf(stamped).directives.reconcileAt!)).toBeGreaterThanOrEqual(before);
});

test('keep-drift asks for four hours, and can be stopped once the controller keeps changes', async () => {
  const { directives, problems } = directivesOf(await act('keep-drift', bare));
  expect(problems).toEqual([]);
  expect((Date.parse(directives.keepDriftUntil!) - Date.now()) / 3_600_000).toBeCloseTo(4, 1);
  const keeping = { ...bare, status: { ackord: { keptDrift: { until: directives.keepDriftUntil } } } };
  expect(await offered(keeping)).toContain('stop-keeping-drift');
  expect(directivesOf(await act('stop-keeping-drift', keeping))).toEqual(directivesOf(bare));
});

test('keep-drift lengthens a window, and never shortens one', async () => {
  const hoursAfterAction = async (hours: number) => {
    const until = new Date(Date.now() + hours * 3_600_000).toISOString();
    const metadata = { annotations: { 'ackord/keep-drift-until': until } };
    const { directives } = directivesOf(
      await act('keep-drift', { metadata, status: { ackord: { keptDrift: { until } } } }),
    );
    return Math.round((Date.parse(directives.keepDriftUntil!) - Date.now()) / 3_600_000);
  };
  expect([await hoursAfterAction(1), await hoursAfterAction(12)]).toEqual([4, 12]);
});

const spec = { syncPolicy: { automated: { prune: true } } };
const state = (sync: string, health: string, phase?: string) => ({
  sync: { status: sync },
  health: { status: health },
  operationState: phase && { phase, message: 'from the sync' },
});

/** Synced and Healthy as of `compared`. */
const child = (wanted: object, compared: object, more = {}) => ({
  spec: { ...spec, ...wanted },
  status: { ...state('Synced', 'Healthy', 'Succeeded'), sync: { status: 'Synced', comparedTo: compared }, ...more },
});
const source = { repoURL: 'file:///a', targetRevision: 'v1' };
const promoted = { ...source, targetRevision: 'v2' };
const withParameter = (string: string) => ({ ...source, plugin: { parameters: [{ name: 'include', string }] } });
const failing = (type: string) => ({ conditions: [{ type, message: 'no' }] });

test.for([
  ['was compared with its source', child({ source }, { source }), 'Healthy'],
  ['has a new revision', child({ source: promoted }, { source }), 'Progressing'],
  ['has a new parameter value', child({ source: withParameter('b') }, { source: withParameter('a') }), 'Progressing'],
  ['lost a parameter', child({ source }, { source: withParameter('a') }), 'Progressing'],
  ['has a new second source', child({ sources: [source, promoted] }, { sources: [source, source] }), 'Progressing'],
  [
    'was compared with its sources',
    child({ sources: [source] }, { source: { repoURL: '' }, sources: [source] }),
    'Healthy',
  ],
  [
    'has a new namespace',
    child({ destination: { namespace: 'b' } }, { destination: { namespace: 'a' } }),
    'Progressing',
  ],
  [
    'spells out empty fields',
    child({ source: { ...source, path: '', directory: { recurse: false } } }, { source }),
    'Healthy',
  ],
  [
    'has a new source after an error',
    child({ source: promoted }, { source }, failing('ComparisonError')),
    'Progressing',
  ],
  [
    'has a spec that is never compared',
    child({ source: promoted }, { source }, failing('InvalidSpecError')),
    'Degraded',
  ],
  [
    'was not compared since its sync',
    child(
      { source },
      { source },
      { reconciledAt: '2026-01-01T00:00:00Z', operationState: { finishedAt: '2026-01-01T00:00:09Z' } },
    ),
    'Progressing',
  ],
  ['is new', { spec }, 'Progressing'],
  ['is synced and healthy', { spec, status: state('Synced', 'Healthy', 'Succeeded') }, 'Healthy'],
  ['looks healthy between two waves', { spec, status: state('OutOfSync', 'Healthy', 'Running') }, 'Progressing'],
  ['is degraded but still retrying', { spec, status: state('Synced', 'Degraded', 'Running') }, 'Progressing'],
  ['has a sync waiting to start', { spec, operation: { sync: {} }, status: state('Synced', 'Healthy') }, 'Progressing'],
  ['awaits its automated sync', { spec, status: state('OutOfSync', 'Healthy', 'Succeeded') }, 'Progressing'],
  ['is out of sync and synced by hand', { status: state('OutOfSync', 'Healthy', 'Succeeded') }, 'Healthy'],
  ['gave up its sync', { spec, status: state('OutOfSync', 'Missing', 'Failed') }, 'Degraded'],
  ['recovered after a failed sync', { spec, status: state('Synced', 'Healthy', 'Failed') }, 'Healthy'],
  ['is degraded', { spec, status: state('Synced', 'Degraded', 'Succeeded') }, 'Degraded'],
  ['cannot be rendered', { spec, status: { conditions: [{ type: 'ComparisonError', message: 'no' }] } }, 'Degraded'],
] as const)('a child Application that %s', async ([, application, status]) => {
  const script = projectPath('argocd/components/application-health/health.lua');
  expect(await runHealthScript([application], script)).toMatchObject([{ status }]);
});
