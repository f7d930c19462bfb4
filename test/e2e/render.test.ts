import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CLI, isolatedEnvironment, runCli } from '../sandbox/cli.ts';
import { test } from '../sandbox/fixture.ts';
import { parseManifests } from '../sandbox/kube.ts';
import { cidrs, groups, securityGroup, subnet, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { projectPath } from '../sandbox/paths.ts';
import { runProgram } from '../sandbox/process.ts';
import { configMap, repositoryOf } from '../sandbox/rendering.ts';

const NETWORK = {
  'vpc.yaml': toYaml(vpc(), subnet('private')),
  'groups/web.yaml': toYaml(
    securityGroup('web', { egressRules: [tcp(5432, groups('db'))] }),
    securityGroup('db', { ingressRules: [tcp(5432, groups('web'))] }),
  ),
};

const wavesOf = (objects: any[]) =>
  objects.map(({ kind, metadata }) => `${kind} ${metadata.annotations['argocd.argoproj.io/sync-wave']}`);

test('prints the same objects as YAML and as JSON, and its own output unchanged', async ({ onTestFinished }) => {
  const { path } = repositoryOf(NETWORK, onTestFinished);
  const yaml = await runCli(['render', '--param', 'recurse=true'], { cwd: path });
  const json = await runCli(['render', path, '--param', 'recurse=true', '--output', 'json']);
  expect(yaml).toMatchObject({ code: 0, stderr: '' });
  expect(JSON.parse(json.stdout).items).toEqual(parseManifests(yaml.stdout));
  expect(wavesOf(parseManifests(yaml.stdout))).toEqual([
    'SecurityGroup -100',
    'SecurityGroup -100',
    'VPC -100',
    'Subnet -100',
    'ConfigMap -99',
  ]);
  expect((await runCli(['render', '-'], { input: json.stdout })).stdout).toBe(yaml.stdout);
});

test.for([
  [
    'one of three files is malformed',
    { 'a.yaml': toYaml(vpc()), 'b.yaml': `${toYaml(subnet('b'))}  - [\n`, 'c.yaml': toYaml(subnet('c')) },
    [],
    'b.yaml:3: error',
  ],
  ['Helm fails', { 'Chart.yaml': 'name: [' }, [], 'helm template failed'],
  ['Kustomize fails', { 'kustomization.yaml': 'resources: [absent.yaml]' }, [], 'kustomize build failed'],
  ['a parameter is unknown', NETWORK, ['--param', 'recursive=true'], 'did you mean recurse?'],
  ['a file is given for a directory', NETWORK, ['vpc.yaml'], 'ackord render - < vpc.yaml'],
  ['nothing comes down the pipe', {}, ['-'], '<stdin>: error: is empty'],
] as const)('exits 1 with empty stdout when %s', async ([, files, args, message], { onTestFinished }) => {
  const result = await runCli(['render', ...args], { cwd: repositoryOf(files, onTestFinished).path });
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
});

test('keeps warnings out of stdout', async () => {
  const input = toYaml(securityGroup('web', { ingressRules: [tcp(443, cidrs('10.0.0.7/8'))] }));
  const { code, stdout, stderr } = await runCli(['render', '-', '--output', 'json'], { input });
  expect(code).toBe(0);
  expect(JSON.parse(stdout).items[0].spec.ingressRules).toEqual([tcp(443, cidrs('10.0.0.0/8'))]);
  expect(stderr).toMatch(/^<stdin>:2: warning: SecurityGroup web: .*host bits/);
});

test('sends several megabytes through a pipe whole, and stops quietly when the reader leaves', async () => {
  const objects = Array.from({ length: 400 }, (_, index) => configMap(`map-${index}`, { text: 'é'.repeat(8000) }));
  const piped = (reader: string) =>
    runProgram('sh', ['-c', `"$0" "$1" render - --output json | ${reader}`, process.execPath, CLI], {
      input: toYaml(...objects),
      env: isolatedEnvironment(),
    });
  expect(JSON.parse((await piped('cat')).stdout).items).toEqual(objects);
  expect(await piped('head -c 1')).toMatchObject({ stdout: '{', stderr: '' });
});

test('leaves no temporary files when Argo CD cancels it', async ({ onTestFinished }) => {
  const repository = repositoryOf({ 'chart/Chart.yaml': '', 'tmp/kept': '' }, onTestFinished);
  repository.write('bin/helm', '#!/bin/sh\nkill -TERM "$PPID"\nexec sleep 5\n', 0o755);
  const env = { TMPDIR: join(repository.path, 'tmp'), PATH: `${repository.path}/bin:${process.env.PATH}` };
  const result = await runCli(['render', 'chart', '--param', 'helm-values=a: 1'], { cwd: repository.path, env });
  expect(result).toMatchObject({ signal: 'SIGTERM', stdout: '' });
  expect(readdirSync(env.TMPDIR)).toEqual(['kept']);
});

test('loads no AWS or Kubernetes client', () => {
  const modules = [
    ...readFileSync(projectPath('dist/render.js'), 'utf8').matchAll(/node_modules\/((?:@[\w-]+\/)?[\w.-]+)/g),
  ].map(([, name]) => name);
  expect(modules).toContain('commander');
  expect(modules.filter((name) => /^@(aws|smithy|kubernetes)/.test(name))).toEqual([]);
});
