import { join } from 'node:path';
import { expect, it } from 'vitest';
import { repositoryOf } from '../test/sandbox/rendering.ts';
import { parametersOfSource, requestsFor } from './application.ts';
import { formatProblem, type Problem } from './problems.ts';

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

it('gives a request for each source with a path, with the overrides in its directory', () => {
  const { path: root } = repositoryOf({
    'web/.argocd-source.yaml': 'helm: {releaseName: all, namespace: null}',
    'web/.argocd-source-shop.yaml': 'helm: {releaseName: mine}',
  });
  const sources = [
    { path: 'web', repoURL: 'https://git.example.com/a.git', helm: { namespace: 'old', skipTests: true } },
    { chart: 'redis' },
    { ref: 'values' },
    { path: 'both', helm: {}, plugin: {} },
  ];
  const problems: Problem[] = [];
  const requests = requestsFor(
    { metadata: { name: 'shop' }, spec: { destination: { namespace: 'prod' }, sources } },
    root,
    problems,
  );
  expect(requests).toMatchObject([{ directory: join(root, 'web'), root, app: { name: 'shop', namespace: 'prod' } }]);
  expect(requests[0].parameters).toEqual({ source: 'helm', 'helm-release-name': 'mine', 'helm-skip-tests': true });
  expect(problems.map(formatProblem)).toEqual([
    'warning: Application shop: a source that has no path is left out',
    'error: Application shop: a source cannot have both a plugin and a helm block',
  ]);
});
