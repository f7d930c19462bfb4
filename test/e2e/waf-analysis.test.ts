import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { runCli } from '../sandbox/cli.ts';
import { projectPath } from '../sandbox/paths.ts';
import { parseReport, risksOf } from '../sandbox/previewing.ts';
import { temporaryDirectory } from '../sandbox/process.ts';

const EXAMPLE = projectPath('examples/waf');
const scratch = temporaryDirectory();
afterAll(() => scratch.remove());

function edited(name: string, from: string, to: string): string {
  cpSync(EXAMPLE, `${scratch.path}/${name}`, { recursive: true });
  scratch.write(`${name}/storefront.yaml`, readFileSync(`${EXAMPLE}/storefront.yaml`, 'utf8').replace(from, to));
  return `${scratch.path}/${name}`;
}

test("the example's tests pass, and its render leaves them out", async () => {
  const [tested, rendered] = await Promise.all([
    runCli(['test', EXAMPLE, '--format=json']),
    runCli(['render', EXAMPLE]),
  ]);
  expect(JSON.parse(tested.stdout).results.map(({ result }) => result)).toEqual(['pass', 'pass', 'pass']);
  expect([tested.code, rendered.code, rendered.stderr]).toEqual([0, 0, '']);
  expect(rendered.stdout).not.toContain('WebACLTest');
});

test('an edit that opens /admin fails the test, the render and the preview', async () => {
  const head = edited('opened', 'type: LOWERCASE', 'type: NONE');
  const [tested, rendered, previewed] = await Promise.all([
    runCli(['test', head]),
    runCli(['render', head]),
    runCli(['preview', head, '--base', EXAMPLE, '--format=json']),
  ]);
  expect([tested.code, rendered.code, rendered.stdout, previewed.code]).toEqual([1, 1, '', 1]);
  expect(tested.stdout).toContain('admin-from-office-only: no match');
  expect(risksOf(parseReport(previewed.stdout))).toEqual(
    expect.arrayContaining(['error test-failed', 'warning waf-weakened']),
  );
});

test('a preview replays a gzipped log, and says what a managed rule would newly block', async () => {
  const head = edited('enforced', 'actionToUse: { count', 'actionToUse: { block');
  const log = `${scratch.path}/waf.log.gz`;
  writeFileSync(log, gzipSync(readFileSync(`${EXAMPLE}/logs/made-up.jsonl`)));
  const { code, stdout } = await runCli(['preview', head, '--base', EXAMPLE, '--format=json', '--waf-logs', log]);
  const report = parseReport(stdout);
  expect([code, risksOf(report)]).toEqual([0, ['warning waf-newly-blocked']]);
  expect(report.replays).toMatchObject([{ records: 10, newlyBlocked: 4, unchanged: 6, agreement: 1 }]);
});
