import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { projectPath } from './paths.ts';
import { runProgram, startProgram, temporaryDirectory } from './process.ts';
import { until } from './wait.ts';

const script = (source: string) => ['--import=tsx', '--input-type=module', '--eval', source];
const cwd = projectPath('test/sandbox');

test('servers and directories go even when the process that made them is killed', async () => {
  const server = `http.createServer((_, reply) => reply.end()).listen(process.argv[1], '127.0.0.1')`;
  const source = `
    import { freePort, startProgram, temporaryDirectory } from './process.ts';
    const port = await freePort();
    startProgram(process.execPath, ['--eval', ${JSON.stringify(server)}, String(port)]);
    console.log(JSON.stringify({ url: 'http://127.0.0.1:' + port, path: temporaryDirectory().path }));`;
  const parent = startProgram(process.execPath, script(source), { cwd });
  const { url, path } = await parent.until('its report', () => JSON.parse(parent.output.stdout));
  await until('the server to answer', () => fetch(url));
  expect(existsSync(path)).toBe(true);

  await parent.kill();
  await until('the server to go', () => fetch(url).then(() => false, Boolean));
  await until('the directory to go', () => !existsSync(path));
});

test('programs on PATH serve, and without them or micromamba the error says how to get them', async ({
  onTestFinished,
}) => {
  const home = temporaryDirectory();
  onTestFinished(() => home.remove());
  const source = `
    import { useTools } from './tools.ts';
    useTools({ name: 'example', packages: ['example=1.2.3'], programs: ['example'] });`;
  const run = () =>
    runProgram(process.execPath, script(source), { cwd, env: { PATH: home.path, XDG_CACHE_HOME: home.path } });

  expect(await run()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not on PATH: example.*Install micromamba.*example=1\.2\.3/s),
  });
  home.write('example', '', 0o755);
  expect(await run()).toMatchObject({ code: 0 });
});
