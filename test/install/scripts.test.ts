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
  expect(await offered(bare)).toEqual(['pause', 'reconcile-now']);
  const paused = await act('pause', bare);
  expect(directivesOf(paused)).toMatchObject({ directives: { paused: true }, problems: [] });
  expect(await offered(paused)).toEqual(['resume']);
  const resumed = await act('resume', paused);
  expect(resumed).toEqual({ ...bare, metadata: { name: 'main', annotations: { 'ackord/paused': 'false' } } });
  expect(await offered(resumed)).toEqual(['pause', 'reconcile-now']);
});

test('an unreadable pause can be resumed', async () => {
  expect(await offered({ metadata: { annotations: { 'ackord/paused': 'yes' } } })).toEqual(['resume']);
});

test('reconcile now stamps the time and keeps other annotations', async () => {
  const before = Math.floor(Date.now() / 1000) * 1000 - 1000;
  const stamped = await act('reconcile-now', { metadata: { annotations: { team: 'a' } } });
  expect(stamped.metadata.annotations.team).toBe('a');
  expect(Date.parse(directivesOf(stamped).directives.reconcileAt!)).toBeGreaterThanOrEqual(before);
});

const spec = { syncPolicy: { automated: { prune: true } } };
const state = (sync: string, health: string, phase?: string) => ({
  sync: { status: sync },
  health: { status: health },
  operationState: phase && { phase, message: 'from the sync' },
});

test.for([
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
