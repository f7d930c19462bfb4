import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { toYaml, vpc } from '../../test/sandbox/manifests.ts';
import { configMap, errorsOf, manifestsOf, repositoryOf } from '../../test/sandbox/rendering.ts';
import { render } from '../render.ts';
import { versionsOf } from './versions.ts';

const chart = (name: string, extra = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${extra}`;
const dependency = (repository: string) =>
  `dependencies:\n- {name: common, version: 1.0.0, repository: "${repository}"}\n`;

const FILES = {
  'repo/web/Chart.yaml': chart('web'),
  'repo/web/values.yaml': 'a: default\nb: default\nc: default\nd: default\n',
  'repo/web/templates/facts.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}", namespace: "{{ .Release.Namespace }}"}
values: {{ toJson .Values }}
cluster: ["{{ .Capabilities.KubeVersion.Minor }}", {{ .Capabilities.APIVersions.Has "example.com/v1" }}]
`,
  'repo/web/prod, eu.yaml': 'b: file\nc: file\nd: file\n',
  'repo/shared/values.yaml': 'e: shared\n',
  'repo/common/Chart.yaml': chart('common'),
  'repo/common/templates/vpc.yaml': toYaml(vpc()),
  'outside.yaml': 'secret: value\n',
};

function chartIn(files = {}) {
  const root = join(repositoryOf({ ...FILES, ...files }).path, 'repo');
  const directory = join(root, 'web');
  const app = {
    name: 'team_shop',
    namespace: 'prod',
    variables: { KUBE_VERSION: '1.31.0', KUBE_API_VERSIONS: 'v1,example.com/v1' },
  };
  return { root, directory, run: (parameters = {}, refs?) => render({ directory, root, parameters, app, refs }) };
}

it("gives the chart the application's name, namespace and cluster, and prints its CRDs", async () => {
  const { run } = chartIn({ 'repo/web/crds/crd.yaml': toYaml(configMap('crd')) });
  expect(manifestsOf(await run())).toMatchObject([
    { metadata: { name: 'crd' } },
    { metadata: { name: 'shop', namespace: 'prod' }, cluster: ['31', true] },
  ]);
  const parameters = {
    'helm-release-name': 'web',
    'helm-namespace': 'edge',
    'helm-skip-crds': true,
    'helm-kube-version': '1.30.0',
  };
  expect(manifestsOf(await run(parameters))).toMatchObject([
    { metadata: { name: 'web', namespace: 'edge' }, cluster: ['30', true] },
  ]);
});

it('layers values files, inline values and settings as Argo CD does', async () => {
  const [facts] = manifestsOf(
    await chartIn().run({
      'helm-value-files': ['prod, eu.yaml', '/shared/values.yaml', 'absent.yaml'],
      'helm-ignore-missing-value-files': true,
      'helm-values': 'c: inline\nd: inline\n',
      'helm-set': { d: 'set', count: '3', commas: 'x,y', list: '{x,y}', app: '$ARGOCD_APP_NAME $$ $PATH;`id`' },
      'helm-set-string': { account: '123' },
      'helm-set-file': { text: '../shared/values.yaml' },
    }),
  );
  expect(facts.values).toEqual({
    a: 'default',
    b: 'file',
    c: 'inline',
    d: 'set',
    e: 'shared',
    count: 3,
    commas: 'x,y',
    list: ['x', 'y'],
    app: 'team_shop $ ;`id`',
    account: '123',
    text: 'e: shared\n',
  });
});

it("reads another source's files when it is given that checkout", async () => {
  const values = repositoryOf({ 'envs/prod.yaml': 'a: glob', 'note.txt': 'text' }).path;
  const parameters = { 'helm-value-files': ['$values/envs/*.yaml'], 'helm-set-file': { b: '$values/note.txt' } };
  expect(manifestsOf(await chartIn().run(parameters, { values }))[0].values).toMatchObject({ a: 'glob', b: 'text' });
});

it("follows paths from the repository's top when Argo CD copied only a subtree", async () => {
  const { root, directory } = chartIn();
  const app = { variables: { ARGOCD_APP_SOURCE_PATH: 'teams/repo/web' } };
  const run = (path: string) =>
    render({
      root,
      directory,
      app,
      parameters: { 'helm-value-files': [path], 'helm-ignore-missing-value-files': true },
    });
  expect(manifestsOf(await run('/teams/repo/shared/values.yaml'))[0].values.e).toBe('shared');
  expect(errorsOf(await run('/envs/prod.yaml'))).toEqual([expect.stringContaining('outside the repository')]);
});

it('tells which Helm it ran', async () => {
  const { programs } = (await chartIn().run()) as any;
  const helm = execFileSync('helm', ['version', '--short'], { encoding: 'utf8' }).trim().replace(/\+.*/, '');
  expect(await versionsOf(programs)).toEqual({ helm });
});

it("fails with Helm's own words, and names the template of an invalid object", async () => {
  const failing = chartIn({ 'repo/web/templates/bad.yaml': '{{ required "set a region" .Values.region }}' });
  expect(errorsOf(await failing.run())).toEqual([expect.stringMatching(/helm template failed.*set a region/s)]);
  const invalid = chartIn({ 'repo/web/templates/vpc.yaml': toYaml(vpc({ cidrBlocks: ['nonsense'] })) });
  expect(errorsOf(await invalid.run())).toEqual([expect.stringMatching(/^web\/templates\/vpc.yaml: error: VPC main/)]);
});

describe('staying inside the repository', () => {
  it.each([
    [{ 'helm-value-files': ['../../outside.yaml'] }, 'outside the repository'],
    [{ 'helm-value-files': ['/../outside.yaml'] }, 'outside the repository'],
    [{ 'helm-value-files': ['https://values.invalid/values.yaml'] }, 'not in this repository'],
    [{ 'helm-value-files': ['$values/prod.yaml'] }, 'write /prod.yaml'],
    [{ 'helm-value-files': ['../../*.yaml'] }, 'outside the repository'],
    [{ 'helm-value-files': ['envs/*.yaml'] }, 'matches no file'],
    [{ 'helm-value-files': ['absent.yaml'] }, 'does not exist'],
    [{ 'helm-set-file': { a: '../../outside.yaml' } }, 'outside the repository'],
    [{ 'helm-set-file': { 'a=../../outside.yaml,b': 'values.yaml' } }, 'not the name of a Helm value'],
    [{ 'helm-release-name': '{{ .Values }}' }, 'not a Helm release name'],
  ])('refuses %j', async (parameters, message) => {
    expect(errorsOf(await chartIn().run(parameters))).toEqual([expect.stringContaining(message)]);
  });

  it.each([
    ['../../outside.yaml', 'link.yaml', 'outside the repository'],
    ['../..', 'up', 'outside the repository'],
    ['.', 'loop', 'in a loop'],
  ])('refuses a glob that meets a link to %s', async (target, name, message) => {
    const { root, run } = chartIn();
    symlinkSync(target, join(root, 'shared', name));
    expect(errorsOf(await run({ 'helm-value-files': ['/shared/**/*.yaml'] }))).toEqual([
      expect.stringContaining(message),
    ]);
  });

  it('refuses a chart that links out of it', async () => {
    const { directory, run } = chartIn();
    symlinkSync('../../outside.yaml', join(directory, 'notes.txt'));
    expect(errorsOf(await run())).toEqual(['web/notes.txt: error: is a link to a file outside the repository']);
  });
});

describe('dependencies', () => {
  const kindsOf = (result: any) => manifestsOf(result).map(({ kind }) => kind);

  it('builds a local one without writing in the repository', async () => {
    const { root, run } = chartIn({ 'repo/web/Chart.yaml': chart('web', dependency('file://../common')) });
    const before = readdirSync(root, { recursive: true });
    expect(kindsOf(await run())).toEqual(['ConfigMap', 'VPC']);
    expect(readdirSync(root, { recursive: true })).toEqual(before);
  });

  it('refuses a local one outside the repository', async () => {
    const { run } = chartIn({ 'repo/web/Chart.yaml': chart('web', dependency('file://../../common')) });
    expect(errorsOf(await run())).toEqual([expect.stringContaining('outside the repository')]);
  });

  it('fetches one from a chart repository', async () => {
    const served = repositoryOf({}).path;
    const server = createServer((request, response) => response.end(readFileSync(join(served, request.url!))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as any).port}`;
    const { root, run } = chartIn({ 'repo/web/Chart.yaml': chart('web', dependency(url)) });
    execFileSync('helm', ['package', join(root, 'common'), '--destination', served]);
    execFileSync('helm', ['repo', 'index', served, '--url', url]);
    expect(kindsOf(await run())).toEqual(['ConfigMap', 'VPC']);
  });
});
