import { expect, it } from 'vitest';
import { parametersOfSource } from './application.ts';
import type { Problem } from './problems.ts';

it.each([
  [{}, {}],
  [{ plugin: { name: 'ackord', parameters: [{ name: 'gate', string: 'false' }] } }, { gate: false }],
  [
    { directory: { recurse: true, exclude: 'test/*', jsonnet: {} } },
    { source: 'directory', recurse: true, exclude: 'test/*' },
  ],
  [
    {
      helm: {
        releaseName: 'web',
        valueFiles: ['prod.yaml'],
        values: 'lost: true',
        valuesObject: { a: 1 },
        parameters: [
          { name: 'b', value: '2' },
          { name: 'c', value: '3', forceString: true },
        ],
        fileParameters: [{ name: 'd', path: 'd.txt' }],
        skipCrds: true,
      },
    },
    {
      source: 'helm',
      'helm-release-name': 'web',
      'helm-value-files': ['prod.yaml'],
      'helm-values': '{"a":1}',
      'helm-set': { b: '2' },
      'helm-set-string': { c: '3' },
      'helm-set-file': { d: 'd.txt' },
      'helm-skip-crds': true,
    },
  ],
  [
    {
      kustomize: {
        namePrefix: 'a-',
        commonLabels: { b: 'c' },
        replicas: [{ name: 'web', count: 0 }],
        patches: [{ path: 'p.yaml' }],
      },
    },
    {
      source: 'kustomize',
      'kustomize-name-prefix': 'a-',
      'kustomize-common-labels': { b: 'c' },
      'kustomize-replicas': { web: '0' },
      'kustomize-patches': '[{"path":"p.yaml"}]',
    },
  ],
])('maps source %#', (source, parameters) => {
  const problems: Problem[] = [];
  expect(parametersOfSource(source, problems)).toEqual(parameters);
  expect(problems).toEqual([]);
});
