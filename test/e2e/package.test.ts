import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { isolatedEnvironment, runCli } from '../sandbox/cli.ts';
import { outputOf } from '../sandbox/installs.ts';
import { projectPath } from '../sandbox/paths.ts';
import { temporaryDirectory } from '../sandbox/process.ts';

test('the packed CLI installs with no dependency, and renders and previews outside the checkout', async () => {
  const scratch = temporaryDirectory();
  onTestFinished(() => scratch.remove());
  const at = (name: string) => join(scratch.path, name);
  const options = { cwd: scratch.path, env: isolatedEnvironment({ HOME: scratch.path }) };
  // Packing the checkout itself would rebuild the dist/ that other tests are running.
  for (const name of manifest.files) cpSync(projectPath(name), at(`source/${name}`), { recursive: true });
  scratch.write('source/package.json', JSON.stringify({ ...manifest, scripts: {} }));
  const tarball = (await outputOf('npm', ['pack', '--silent', './source'], options)).trim();
  await outputOf('npm', ['install', '--global', '--offline', '--prefix', at('prefix'), `./${tarball}`], options);

  cpSync(projectPath('examples/three-tier'), at('network'), { recursive: true });
  mkdirSync(at('empty'));
  const ackord = (...args: string[]) => outputOf(at('prefix/bin/ackord'), args, options);
  expect(await ackord('render', 'network')).toContain('argocd.argoproj.io/sync-wave');
  expect(await ackord('preview', 'network', '--base', 'empty')).toContain('CreateSecurityGroup');
  const shipped = ['schemas/ackord.json', 'argocd/.helmignore', 'argocd/crds/Kustomization'];
  expect(shipped.filter((name) => !existsSync(at(`prefix/lib/node_modules/ackord/${name}`)))).toEqual([]);
  const notices = readFileSync(at('prefix/lib/node_modules/ackord/dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const library of ['js-yaml', 'commander', '@aws-sdk/client-ec2', '@kubernetes/client-node', 'jq-wasm'])
    expect(notices).toContain(`${library} ${manifest.devDependencies[library]}`);
  expect(notices).toContain(readFileSync(projectPath('node_modules/js-yaml/LICENSE'), 'utf8').trim());
  expect(notices).toContain('Oniguruma LICENSE');
  expect(notices).not.toContain('vitest');
});

test('every command has help with an example', async () => {
  const { stdout } = await runCli(['--help']);
  const commands = [...stdout.split('Commands:')[1]!.matchAll(/^ {2}(?!help|ackord)([a-z-]+) /gm)].map(
    ([, name]) => name!,
  );
  expect(commands).toEqual(expect.arrayContaining(['render', 'preview', 'controller']));
  for (const command of commands)
    expect((await runCli([command, '--help'])).stdout).toMatch(new RegExp(`Examples?:\\n.*ackord ${command} `));
});
