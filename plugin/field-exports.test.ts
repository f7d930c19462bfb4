import { expect, test } from 'vitest';
import { vpc } from '../test/sandbox/manifests.ts';
import { manifestsOf, renderOf } from '../test/sandbox/rendering.ts';
import { markEarlyExports } from './field-exports.ts';

const inWave = (wave: number) => ({ 'argocd.argoproj.io/sync-wave': String(wave) });
const target = (kind: string, annotations = {}) => ({ apiVersion: 'v1', kind, metadata: { name: 'ids', annotations } });
const exportTo = (kind: string, annotations = {}) => ({
  apiVersion: 'services.k8s.aws/v1alpha1',
  kind: 'FieldExport',
  metadata: { name: 'vpc', annotations },
  spec: {
    from: { path: '.status.vpcID', resource: { group: 'ec2.services.k8s.aws', kind: 'VPC', name: 'main' } },
    to: { kind, name: 'ids' },
  },
});

test.for([
  ['neither end comes later', [exportTo('configmap'), vpc(), target('ConfigMap')], undefined],
  ['neither end is in the render', [exportTo('configmap')], undefined],
  ['it is ahead of its target', [exportTo('secret', inWave(-1)), vpc(), target('Secret')], 'target'],
  ['a namesake of its target comes later', [exportTo('secret'), target('ConfigMap', inWave(1))], undefined],
  [
    'its target is a late hook',
    [exportTo('secret'), target('Secret', { 'argocd.argoproj.io/hook': 'PostSync' })],
    'target',
  ],
  [
    'both ends come later',
    [exportTo('configmap'), vpc({}, inWave(1)), target('ConfigMap', inWave(2))],
    'source,target',
  ],
] as const)('an export is marked by its waves when %s', ([, objects, mark]) => {
  const result = renderOf([...objects]);
  markEarlyExports(result.objects);
  expect(manifestsOf(result)[0].metadata.annotations['ackord/waits-for-later-wave']).toBe(mark);
});
