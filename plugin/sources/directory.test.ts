import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { toYaml } from '../../test/sandbox/manifests.ts';
import { configMap, errorsOf, manifestsOf, messagesOf, repositoryOf } from '../../test/sandbox/rendering.ts';
import { LIMITS } from '../limits.ts';
import { render } from '../render.ts';
import { compileGlob } from './glob.ts';
import { findRoot, rootAbove } from './repository.ts';

const file = (name: string) => toYaml(configMap(name));
const renderApp = (root: string, parameters = {}) => render({ directory: join(root, 'app'), root, parameters });
const namesIn = async (root: string, parameters = {}) =>
  manifestsOf(await renderApp(root, parameters)).map(({ metadata }) => metadata.name);

describe('choosing files', () => {
  const files = {
    'app/b.yml': file('b'),
    'app/a.yaml': file('a'),
    'app/.hidden.yaml': file('hidden'),
    'app/c.json': JSON.stringify(configMap('c'), null, '\t'),
    'app/aa/deep/d.yaml': file('d'),
    'app/notes.txt': file('notes'),
    'app/upper.YAML': file('upper'),
    'app/skipped.yaml': `# +argocd:skip-file-rendering\n${file('skipped')}`,
  };

  it.each([
    [{}, ['hidden', 'a', 'b', 'c']],
    [{ recurse: true }, ['hidden', 'a', 'd', 'b', 'c']],
    [{ recurse: true, include: '*.yaml' }, ['hidden', 'a', 'd']],
    [{ recurse: true, include: '{*.yaml,c.*}', exclude: 'aa/*' }, ['hidden', 'a', 'c']],
  ])('with %j reads %j', async (parameters, names) => {
    expect(await namesIn(repositoryOf(files).path, parameters)).toEqual(names);
  });

  it('refuses Jsonnet unless it is excluded', async () => {
    const { path } = repositoryOf({ 'app/a.yaml': file('a'), 'app/b.jsonnet': '{}' });
    expect(errorsOf(await renderApp(path))).toEqual([expect.stringMatching(/^app\/b.jsonnet: error: Jsonnet is not/)]);
    expect(await namesIn(path, { exclude: '*.jsonnet' })).toEqual(['a']);
  });

  it('reads a link to a file in the repository, skips other links, and refuses one that leaves', async () => {
    const { path } = repositoryOf({
      'repo/app/a.yaml': file('a'),
      'repo/shared/b.yaml': file('b'),
      'repo-2/c.yaml': file('c'),
    });
    const root = join(path, 'repo');
    symlinkSync('../shared/b.yaml', join(root, 'app/b.yaml'));
    symlinkSync('../shared', join(root, 'app/directory.yaml'));
    symlinkSync('nowhere', join(root, 'app/dangling.yaml'));
    expect(await namesIn(root, { recurse: true })).toEqual(['a', 'b']);
    symlinkSync('../../repo-2/c.yaml', join(root, 'app/c.yaml'));
    expect(errorsOf(await renderApp(root))).toEqual(['app/c.yaml: error: is a link to a file outside the repository']);
  });

  it('refuses a directory that is missing, or parameters for two kinds of source', async () => {
    expect(errorsOf(await renderApp(repositoryOf({}).path))[0]).toContain('app does not exist');
    const both = { recurse: true, 'helm-values': 'a: 1' };
    expect(errorsOf(await renderApp(repositoryOf(files).path, both))[0]).toContain(
      'both a directory and a helm source',
    );
  });
});

describe('bytes', () => {
  it('reads past a byte order mark', async () => {
    const { path } = repositoryOf({
      'app/a.yaml': `\ufeff${file('a')}`,
      'app/b.json': `\ufeff${JSON.stringify(configMap('b'))}`,
    });
    expect(await namesIn(path)).toEqual(['a', 'b']);
  });

  it.each([
    ['UTF-16', Buffer.from(`\ufeff${file('a')}`, 'utf16le')],
    ['UTF-16 with no mark', Buffer.from(file('a'), 'utf16le')],
    ['Latin-1', Buffer.from(`# café\n${file('a')}`, 'latin1')],
  ])('refuses %s, and never ignores it', async (_, bytes) => {
    const repository = repositoryOf({});
    writeFileSync(repository.write('app/a.yaml', ''), bytes);
    expect(messagesOf(await renderApp(repository.path))).toEqual([
      'app/a.yaml: error: not UTF-8 text\n    fix: save it as UTF-8',
    ]);
  });

  it('refuses a comment in JSON, and warns of an empty file', async () => {
    const { path } = repositoryOf({ 'app/a.json': '{\n// note\n"kind": "ConfigMap"}', 'app/b.yaml': '\n' });
    expect(messagesOf(await renderApp(path))).toEqual([
      expect.stringContaining('app/a.json:2: error: not valid JSON'),
      'app/b.yaml: warning: is empty',
    ]);
  });

  it('refuses input past the size limit', async () => {
    const repository = repositoryOf({});
    truncateSync(repository.write('app/a.yaml', ''), LIMITS.input + 1);
    expect(errorsOf(await renderApp(repository.path))[0]).toContain('limit of 64 MiB');
  });
});

describe('patterns', () => {
  it.each([
    ['*.yaml', 'deep/er/a.yaml', true],
    ['a.yaml', 'deep/a.yaml', false],
    ['a.yaml', 'axyaml', false],
    ['env-?/**', 'env-1/a/b.yaml', true],
    ['{a,{b,c}d}.yaml', 'cd.yaml', true],
    ['a,b.yaml', 'a,b.yaml', true],
    ['[a-c].yaml', 'b.yaml', true],
    ['[!a-c].yaml', 'b.yaml', false],
    ['\\*(1).yaml', '*(1).yaml', true],
  ])('%s against %s is %s', (pattern, path, matches) => expect(compileGlob(pattern).test(path)).toBe(matches));

  it.each(['{a,b', '[a'])('refuses %s', (pattern) => expect(() => compileGlob(pattern)).toThrow('not a valid pattern'));
});

describe("the repository's top", () => {
  it('is the Git checkout on a workstation', () => {
    const { path } = repositoryOf({ '.git': 'gitdir: elsewhere', 'apps/web/a.yaml': '' });
    expect(findRoot(join(path, 'apps/web'))).toBe(path);
  });

  it.each([
    ['/tmp/copy/apps/web', 'apps/web/', '/tmp/copy'],
    ['/tmp/copy', '.', '/tmp/copy'],
    ['/tmp/narrowed/web', 'apps/web', '/tmp/narrowed'],
  ])('in the sidecar at %s for the path %s is %s', (directory, path, root) =>
    expect(rootAbove(directory, path)).toBe(root),
  );
});
