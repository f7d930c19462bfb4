import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'vitest';
import { parse } from 'yaml';
import { CODES } from '../../preview/codes.ts';
import { CLI, isolatedEnvironment, runCli } from '../sandbox/cli.ts';
import { cidrs, securityGroup, subnet, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { projectPath } from '../sandbox/paths.ts';
import { callsOf, messageOf, parseReport, risksOf } from '../sandbox/previewing.ts';
import { runProgram } from '../sandbox/process.ts';
import { repositoryOf } from '../sandbox/rendering.ts';
import { useTools } from '../sandbox/tools.ts';

const network = (...blocks) =>
  toYaml(vpc(), securityGroup('web', { ingressRules: [tcp(22, cidrs('10.0.0.0/8', ...blocks))] }));

/** A Git repository with these files committed on main. */
function checkoutOf(files, onFinished) {
  const directory = repositoryOf(files, onFinished);
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], {
      cwd: directory.path,
      env: isolatedEnvironment(),
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const commit = () => [git('add', '--all'), git('commit', '--message=Change')];
  git('init', '--initial-branch=main');
  commit();
  const run = (...args) => runCli(['preview', ...args], { cwd: directory.path });
  const report = async (...args) => parseReport((await run(...args, '--format=json')).stdout);
  const write = (name, text, mode?) => directory.write(name, text, mode);
  return { path: directory.path, write, git, commit, run, report };
}

test('a revision is compared with the working tree, which is left alone', async ({ expect, onTestFinished }) => {
  const repository = checkoutOf({ 'net/app.yaml': network(), '.gitattributes': 'net export-ignore' }, onTestFinished);
  repository.write('net/app.yaml', network('192.0.2.0/24'));
  repository.git('add', '--all');
  repository.write('net/new.yaml', toYaml(subnet('new')));
  const state = () => [
    repository.git('status', '--porcelain'),
    repository.git('ls-files', '--stage'),
    repository.git('worktree', 'list'),
  ];
  const before = state();
  expect(callsOf(await repository.report('net', '--base=main'))).toEqual([
    'update web AuthorizeSecurityGroupIngress',
    'create new CreateSubnet',
  ]);
  expect(state()).toEqual(before);
});

test('the exit code tells errors, raised findings and changes apart, and the report is always printed', async ({
  expect,
  onTestFinished,
}) => {
  const { run, write } = checkoutOf({ 'app.yaml': network() }, onTestFinished);
  const outcomeOf = async (...flags) => {
    const { code, stdout } = await run('--base=HEAD', ...flags);
    return `${code} ${stdout.split('\n')[0]}`;
  };
  expect(await outcomeOf('--detailed-exitcode')).toBe('0 ackord preview: no effect in AWS');
  write('app.yaml', network('0.0.0.0/0'));
  expect(await outcomeOf()).toBe('0 ackord preview: 1 warning');
  expect(await outcomeOf('--detailed-exitcode')).toBe('2 ackord preview: 1 warning');
  expect(await outcomeOf('--detailed-exitcode', '--fail-on=drift,opened-to-internet')).toBe(
    '1 ackord preview: 1 error',
  );
  expect(await run('--base=HEAD', '--fail-on=opened')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('opened-to-internet'),
  });
  write('app.yaml', network('nowhere'));
  expect(await outcomeOf()).toBe('1 ackord preview: no preview could be made');
});

test('a base that is missing, ambiguous or ahead gets a message with the fix', async ({ expect, onTestFinished }) => {
  const { git, commit, write, run, report, path } = checkoutOf({ 'app.yaml': network() }, onTestFinished);
  write('app.yaml', network('192.0.2.0/24'));
  commit();
  git('clone', '--depth=1', `file://${path}`, 'shallow');
  expect(await run('shallow', '--base=HEAD^')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/shallow clone.*fetch-depth: 0/),
  });
  git('switch', '--create', 'shallow', 'HEAD^');
  expect((await run('--base=shallow')).stderr).toContain('both a directory and a Git revision');
  expect(risksOf(await report('--base=main'))).toEqual(['warning traffic-lost', 'warning stale-base']);
});

test('Applications give paths, parameters, namespaces and clusters on each side', async ({
  expect,
  onTestFinished,
}) => {
  const application = (name, source, destination = {}, finalizers = []) =>
    toYaml({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name, finalizers },
      spec: { source, destination: { name: 'prod', namespace: name, ...destination } },
    });
  const chart = (block) => ({ path: 'chart', helm: { parameters: [{ name: 'block', value: block }] } });
  const { write, report, path } = checkoutOf(
    {
      'chart/Chart.yaml': '{apiVersion: v2, name: network, version: 1.0.0}',
      'chart/templates/app.yaml': network('{{ .Values.block }}'),
      'plain/vpc.yaml': toYaml(vpc()),
      'apps/prod.yaml': application('shop', chart('192.0.2.0/24')),
      'apps/test.yaml': application('shop', chart('192.0.2.0/24'), { name: 'test' }),
      'apps/cascades.yaml': application('old', { path: 'plain' }, {}, ['resources-finalizer.argocd.argoproj.io']),
      'apps/orphans.yaml': application('kept', { path: 'plain' }),
    },
    onTestFinished,
  );
  write('apps/test.yaml', application('shop', chart('0.0.0.0/0'), { name: 'test' }));
  write('apps/new.yaml', application('new', { path: 'added' }));
  write('apps/elsewhere.yaml', application('elsewhere', { path: 'not/here' }));
  write('added/vpc.yaml', toYaml(vpc({ cidrBlocks: ['10.9.0.0/16'] })));
  for (const name of ['cascades', 'orphans']) rmSync(`${path}/apps/${name}.yaml`);

  const result = await report('--base=main', '--app', 'apps');
  expect(
    result.changes.map(({ cluster, action, namespace, name }) => `${cluster} ${action} ${namespace}/${name}`),
  ).toEqual(['prod create new/main', 'prod retain kept/main', 'prod delete old/main', 'test update shop/web']);
  expect(messageOf(result, 'manifest-warning')).toContain('not/here is not in this repository');
  expect(messageOf(await report('--base=main', '--app', 'apps/typo.yaml'), 'preview-failed')).toContain(
    'does not exist',
  );
});

test('the example workflow passes actionlint, and its step works without write access', async ({
  expect,
  onTestFinished,
}) => {
  const file = projectPath('examples/ci/github-actions.yaml');
  useTools({ name: 'actionlint', packages: ['actionlint=1.7.12'], programs: ['actionlint'] });
  expect(await runProgram('actionlint', [file])).toMatchObject({ code: 0, stdout: '' });

  const readOnly = createServer((request, response) =>
    response.writeHead(request.method === 'GET' ? 200 : 403).end('[]'),
  );
  await once(readOnly.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void readOnly.close());
  const { write, commit, path } = checkoutOf({ 'network/app.yaml': network() }, onTestFinished);
  write('network/app.yaml', network('0.0.0.0/0'));
  commit();
  write('bin/ackord', `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, 0o755);
  const env = isolatedEnvironment({
    PATH: `${path}/bin:${process.env.PATH}`,
    GITHUB_API_URL: `http://127.0.0.1:${readOnly.address().port}`,
    GITHUB_REPOSITORY: 'acme/infra',
    GITHUB_REF: 'refs/pull/7/merge',
    GITHUB_TOKEN: 'read-only',
    GITHUB_STEP_SUMMARY: `${path}/summary.md`,
  });
  const step = parse(readFileSync(file, 'utf8')).jobs.preview.steps.at(-1).run;
  expect(await runProgram('sh', ['-ec', step], { cwd: path, env })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no comment was posted'),
  });
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8')).toContain('opened-to-internet');
});

test('the manual lists every code, and shows what its example really prints', async ({ expect, onTestFinished }) => {
  const manual = readFileSync(projectPath('docs/preview.md'), 'utf8');
  expect(CODES.filter((code) => !manual.includes(`| \`${code}\``))).toEqual([]);
  const files = ['three-tier/vpc.yaml', 'three-tier/security-groups.yaml', 'waf/office.yaml', 'waf/storefront.yaml'];
  const read = (name) => readFileSync(projectPath(`examples/${name}`), 'utf8');
  const { write, run } = checkoutOf(
    Object.fromEntries(files.map((name) => [`network/${name.split('/')[1]}`, read(name)])),
    onTestFinished,
  );
  const ssh = '    - { ipProtocol: tcp, fromPort: 22, toPort: 22, ipRanges: [{ cidrIP: 0.0.0.0/0 }] }\n';
  write('network/security-groups.yaml', read(files[1]).replace(/(?<=shop-db.*?ingressRules:\n)/s, ssh));
  write('network/storefront.yaml', read(files[3]).replace(/(?<=rate-limit-abroad.*?)block/s, 'count'));
  expect(manual).toContain((await run('network', '--base=main', '--namespace=shop')).stdout);
});
