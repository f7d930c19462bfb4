import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  application,
  applicationSet,
  changesOf,
  chartOf,
  checkoutOf,
  FINALIZER,
  network,
} from '../sandbox/checkout.ts';
import { toYaml } from '../sandbox/manifests.ts';
import { messageOf, risksOf } from '../sandbox/previewing.ts';
import { repositoryOf } from '../sandbox/rendering.ts';

// Changes that reach AWS by a way that is easy to overlook. None may pass for one without effect.

const OPEN = '0.0.0.0/0';
const OFFICE = '192.0.2.0/24';
const OPENED = ['warning opened-to-internet'];
const GAP = ['error source-not-previewed'];
const ELSEWHERE = 'https://git.example.com/acme/elsewhere';
const app = (...args: Parameters<typeof application>) => toYaml(application(...args));
const fromValues = network('{{ .Values.block }}');

afterEach(() => void vi.unstubAllEnvs());

describe('a file is an input', () => {
  const READ = '{{ .Files.Get "rules/block" }}';
  const library = {
    'library/Chart.yaml': '{apiVersion: v2, name: library, version: 1.0.0, type: library}',
    'library/templates/_block.tpl': `{{ define "block" }}${READ}{{ end }}`,
  };
  const fromTemplate = chartOf('chart', network('{{ tpl .Values.block . }}'));

  test.each([
    [
      'a library',
      {
        ...library,
        ...chartOf('chart', network('{{ include `block` . }}')),
        'chart/Chart.yaml':
          '{apiVersion: v2, name: chart, version: 1.0.0, dependencies: [{name: library, version: 1.0.0, repository: "file://../library"}]}',
      },
      {},
    ],
    ['a values file', { ...fromTemplate, 'chart/prod.yaml': `block: '${READ}'` }, { valueFiles: ['prod.yaml'] }],
    ['the values of an Application', fromTemplate, { valuesObject: { block: READ } }],
  ])('when %s reads it from the chart', async (_, files, helm) => {
    const { write, previewApps } = checkoutOf({
      ...files,
      'apps/a.yaml': app('a', { path: 'chart', helm }),
      'chart/rules/block': OFFICE,
    });
    write('chart/rules/block', OPEN);
    expect(risksOf(await previewApps())).toEqual(OPENED);
  });

  test('when the path of its base has an equals sign', async () => {
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': app('a', { path: 'prod' }),
      'prod/kustomization.yaml': 'resources: [../region=eu]',
      'region=eu/kustomization.yaml': 'resources: [a.yaml]',
      'region=eu/a.yaml': network(),
    });
    write('region=eu/a.yaml', network(OPEN));
    expect(risksOf(await previewApps())).toEqual(OPENED);
  });

  test.each([
    ['components', { path: 'net', kustomize: { components: ['../parts/{{name}}'] } }, {}, 'parts/one/patch.yaml'],
    [
      'values files',
      { path: 'chart', helm: {} },
      { templatePatch: 'spec: {source: {helm: {valueFiles: [/env/{{.name}}.yaml]}}}' },
      'env/one.yaml',
    ],
  ])('of a set that cannot be expanded, when its %s depend on the cluster', async (_, source, more, file) => {
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': toYaml(applicationSet([{ clusters: {} }], application('{{name}}', source), more)),
      ...chartOf('chart', fromValues),
      'net/kustomization.yaml': 'resources: [a.yaml]',
      'net/a.yaml': network(),
      'parts/one/kustomization.yaml': '{kind: Component, patches: [{path: patch.yaml}]}',
      [file]: `block: ${OFFICE}`,
    });
    write(file, `block: ${OPEN}`);
    expect(risksOf(await previewApps())).toEqual(GAP);
  });
});

test('a promotion of $values in a repository that is not at hand is a gap', async () => {
  const at = (targetRevision) =>
    app('a', [
      { path: 'chart', helm: { valueFiles: ['$values/prod.yaml'] } },
      { ref: 'values', repoURL: ELSEWHERE, targetRevision },
    ]);
  const { write, previewApps } = checkoutOf({ 'apps/a.yaml': at('v1'), ...chartOf('chart', fromValues) });
  expect(risksOf(await previewApps())).toEqual([]);
  write('apps/a.yaml', at('v2'));
  expect(risksOf(await previewApps())).toEqual(GAP);
});

test('of two sources that declare one object, the later wins', async () => {
  const inOrder = (...paths: string[]) =>
    app(
      'a',
      paths.map((path) => ({ path })),
    );
  const { write, previewApps } = checkoutOf({
    'apps/a.yaml': inOrder('defaults', 'override'),
    'defaults/a.yaml': network(),
    'override/a.yaml': network(),
  });
  write('defaults/a.yaml', network(OPEN));
  expect(changesOf(await previewApps())).toEqual([]);
  write('apps/a.yaml', inOrder('override', 'defaults'));
  expect(risksOf(await previewApps())).toEqual(OPENED);
});

test('the Applications that a pulled chart makes are followed', async () => {
  const charts = repositoryOf(chartOf('chart', app('a', { path: '{{ .Values.path }}' })));
  execFileSync('sh', ['-c', 'helm package chart && helm repo index .'], { cwd: charts.path });
  const server = createServer(({ url = '' }, response) => response.end(readFileSync(charts.path + url)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const chart = { repoURL: `http://127.0.0.1:${server.address().port}`, chart: 'chart', targetRevision: '1.0.0' };
  const root = (path) => app('root', { ...chart, helm: { valuesObject: { path } } });
  const { write, previewApps } = checkoutOf({
    'apps/root.yaml': root('one'),
    'one/a.yaml': network(),
    'two/a.yaml': network(OPEN),
  });
  write('apps/root.yaml', root('two'));
  expect(risksOf(await previewApps())).toEqual(OPENED);
  write('apps/root.yaml', root('one'));
  write('one/a.yaml', network(OPEN));
  expect(risksOf(await previewApps())).toEqual(OPENED);
});

test.each([
  ['a values file', 'env/prod.yaml', `block: ${OPEN}`, GAP],
  ['a manifest that is also pinned', 'net/a.yaml', network(OPEN), GAP],
  ['a workflow', '.github/workflows/ci.yaml', 'on: push', []],
])('under a parent that is out of reach, a change to %s', async (_, file, text, risks) => {
  const { git, write, previewApps } = checkoutOf({
    'apps/root.yaml': app('root', { repoURL: ELSEWHERE, path: 'root' }, { destination: { namespace: 'argocd' } }),
    'apps/prod.yaml': app('prod', { path: 'net', targetRevision: 'v1' }),
    'net/a.yaml': network(),
  });
  git('tag', 'v1');
  write(file, text);
  expect(risksOf(await previewApps())).toEqual(risks);
});

test('a changed Application that --app does not lead to is named', async () => {
  const { write, previewApps } = checkoutOf({ 'apps/a.yaml': app('a', { path: 'net' }), 'net/a.yaml': network() });
  write('prod/b.yaml', app('b', { path: 'net' }));
  expect(messageOf(await previewApps(), 'left-out')).toContain('prod/b.yaml');
});

describe('removing an Application is a gap', () => {
  const removal = (files: Record<string, string>) => {
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': app('a', { path: 'chart' }, { finalizers: [FINALIZER] }),
      ...chartOf('chart', network()),
      ...files,
    });
    write('apps/a.yaml', '');
    return previewApps;
  };

  test('when Helm is missing', async () => {
    const previewApps = removal({});
    const bin = repositoryOf({}).path;
    symlinkSync(execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim(), `${bin}/git`);
    vi.stubEnv('PATH', bin);
    expect(messageOf(await previewApps(), 'source-not-previewed')).toContain('helm is not on PATH');
  });

  test('when a dependency cannot be fetched', async () => {
    const dependencies = [{ name: 'rules', version: '1.0.0', repository: '@private' }];
    const chart = JSON.stringify({ apiVersion: 'v2', name: 'chart', version: '1.0.0', dependencies });
    expect(risksOf(await removal({ 'chart/Chart.yaml': chart })())).toContain(GAP[0]);
  });
});

test("a gap's message makes no command of an Application's text, and leaves out its password", async () => {
  const { write, run } = checkoutOf({ 'apps/a.yaml': '' });
  const source = { repoURL: 'https://bob:secret@git.example.com/$(id)', path: 'net' };
  write('apps/a.yaml', app('::error::a\n::error::b ##[error]c', source, { destination: { namespace: 'net' } }));
  const { stdout, stderr } = await run('--app=apps', '--base=main');
  expect(stdout).toContain("--repo 'https://git.example.com/$(id)'=DIR");
  expect(stdout).toContain("--exclude-app '::error::a");
  expect(stdout + stderr).not.toMatch(/^\s*::|##\[|secret/m);
});
