import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'vitest';
import { parse } from 'yaml';
import { CODES } from '../../preview/codes.ts';
import { checkoutOf, network, ORIGIN } from '../sandbox/checkout.ts';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import { environmentsExample, GROUPS, withOpenSsh } from '../sandbox/environments.ts';
import { subnet, toYaml } from '../sandbox/manifests.ts';
import { projectPath } from '../sandbox/paths.ts';
import { callsOf, risksOf } from '../sandbox/previewing.ts';
import { runProgram } from '../sandbox/process.ts';
import { useTools } from '../sandbox/tools.ts';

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

/** examples/environments, with a commit that promotes prod to a tag which opens SSH. Runs a line of a CI script there. */
function promotionIn(onFinished) {
  const files = environmentsExample(ORIGIN);
  const { write, commit, git, path } = checkoutOf(files, onFinished);
  git('tag', 'v1');
  write(GROUPS, withOpenSsh(files[GROUPS]!));
  commit();
  git('tag', 'v2');
  write('releases/prod.yaml', files['releases/prod.yaml']!.replace('v1', 'v2'));
  commit();
  git('switch', '--detach');
  git('branch', '--delete', 'main');
  write('bin/ackord', `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, 0o755);
  const run = (script, variables) =>
    runProgram('sh', ['-ec', script], {
      cwd: path,
      env: isolatedEnvironment({ PATH: `${path}/bin:${process.env.PATH}`, ...variables }),
    });
  return { run, read: (name) => readFileSync(`${path}/${name}`, 'utf8') };
}

test('the GitHub example passes actionlint, and works for a fork, with no variables and no write access', async ({
  expect,
  onTestFinished,
}) => {
  const file = projectPath('examples/ci/github-actions.yaml');
  useTools({ name: 'actionlint', packages: ['actionlint=1.7.12'], programs: ['actionlint'] });
  expect(await runProgram('actionlint', [file])).toMatchObject({ code: 0, stdout: '' });
  const workflow = readFileSync(file, 'utf8');
  expect(workflow).not.toMatch(/\$\{\{ *(vars|secrets)\./);

  const readOnly = createServer((request, response) =>
    response.writeHead(request.method === 'GET' ? 200 : 403).end('[]'),
  );
  await once(readOnly.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void readOnly.close());
  const { run, read } = promotionIn(onTestFinished);
  const { code, stderr } = await run(parse(workflow).jobs.preview.steps.at(-1).run, {
    GITHUB_API_URL: `http://127.0.0.1:${readOnly.address().port}`,
    GITHUB_REPOSITORY: 'acme/infra',
    GITHUB_REF: 'refs/pull/7/merge',
    GITHUB_BASE_REF: 'main',
    GITHUB_TOKEN: 'read-only',
    GITHUB_STEP_SUMMARY: 'summary.md',
  });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^::error title=ackord%3A opened-to-internet,file=releases\/prod.yaml,line=2::/m);
  expect(stderr).toContain('warning: no comment was posted');
  expect(read('summary.md')).toContain('`v1` → `v2`');
});

test('the GitLab example writes its code quality report without a token', async ({ expect, onTestFinished }) => {
  const { script, artifacts } = parse(readFileSync(projectPath('examples/ci/gitlab-ci.yaml'), 'utf8'))['aws-preview'];
  const { run, read } = promotionIn(onTestFinished);
  const variables = { CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD^', CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main' };
  expect(await run(script.at(-1), variables)).toMatchObject({ code: 1, stderr: '' });
  expect(JSON.parse(read(artifacts.reports.codequality))[0]).toMatchObject({
    check_name: 'opened-to-internet',
    severity: 'critical',
    location: { path: 'releases/prod.yaml', lines: { begin: 2 } },
  });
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
