import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCli } from '../sandbox/cli.ts';
import { projectPath } from '../sandbox/paths.ts';
import { parseReport, risksOf } from '../sandbox/previewing.ts';
import { repositoryOf } from '../sandbox/rendering.ts';

const EXAMPLE = projectPath('examples/three-tier');

test('an ACL edit that cuts the app off from its database fails the tests, the preview and the render', async () => {
  const names = ['vpc', 'subnets', 'security-groups', 'prefix-lists', 'acl', 'tests'].map((name) => `${name}.yaml`);
  const edited = (name: string) => readFileSync(`${EXAMPLE}/${name}`, 'utf8').replace('from: 1024', 'from: 49152');
  const { path } = repositoryOf(Object.fromEntries(names.map((name) => [name, edited(name)])));
  const blocker = 'NetworkACL default/db: no egress entry allows tcp 32768-49151 (acl.yaml:1)';

  const [before, after, asked, previewed, refused, forced] = await Promise.all([
    runCli(['test', EXAMPLE]),
    runCli(['test', path, '--format', 'json']),
    runCli(['reach', path, '--from', 'app', '--to', 'db']),
    runCli(['preview', path, '--base', EXAMPLE, '--format', 'json']),
    runCli(['render', path]),
    runCli(['render', path, '--param', 'tests=false']),
  ]);

  expect(before).toMatchObject({ code: 0, stdout: expect.stringContaining('5 passed, 0 failed, 0 unknown') });
  expect(after.code).toBe(1);
  expect(JSON.parse(after.stdout).results.filter(({ result }) => result !== 'pass')).toMatchObject([
    { name: 'the app reaches its database', file: 'tests.yaml', line: 13, detail: expect.stringContaining(blocker) },
  ]);
  expect(asked).toMatchObject({ code: 0, stdout: expect.stringContaining(`reply   BLOCKED ${blocker}`) });
  expect(previewed.code).toBe(1);
  expect(risksOf(parseReport(previewed.stdout))).toEqual(
    expect.arrayContaining(['error test-failed', 'warning path-lost']),
  );
  expect(refused).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^tests\.yaml:13: error: NetworkTest shop/),
  });
  expect(forced).toMatchObject({ code: 0, stdout: expect.not.stringContaining('NetworkTest') });
});
