import { chmod, copyFile, readFile, rm, writeFile } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, type BuildOptions, type Metafile, type Plugin } from 'esbuild';
import { noticesFor } from './notices.ts';

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  // The AWS SDK's ES modules can be tree-shaken; its CommonJS build cannot.
  mainFields: ['module', 'main'],
  logLevel: 'warning',
  metafile: true,
} satisfies BuildOptions;

/**
 * Of the Kubernetes client only `KubeConfig` is used. The rest, its generated API and fetch above all, would be loaded
 * and kept in memory for nothing.
 */
const kubeConfigOnly: Plugin = {
  name: 'kube-config-only',
  setup(bundler) {
    bundler.onResolve({ filter: /^@kubernetes\/client-node$/ }, ({ path, kind, resolveDir }) =>
      bundler.resolve(`${path}/dist/config.js`, { kind, resolveDir }),
    );
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ path, importer }) =>
      importer.includes('@kubernetes') ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export let createConfiguration, ServerConfiguration, Headers;',
    }));
  },
};

/**
 * The AWS SDK describes all of a service's calls in one file. To esbuild a computed key or an `|` may have side effects,
 * so it would keep them all: a megabyte for EC2, and many more to compile. Spelt as literals, the unused ones go.
 */
const usedSchemasOnly: Plugin = {
  name: 'used-schemas-only',
  setup(bundler) {
    bundler.onLoad({ filter: /@aws-sdk.client-\w+.dist-es.schemas.schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const strings = new Map(
        Array.from(source.matchAll(/^const (_\w+) = ("\w+");$/gm), ([, name, text]) => [name, text]),
      );
      const contents = source
        .replace(/\[(_\w+)\]:/g, (key, name: string) => (strings.has(name) ? `${strings.get(name)}:` : key))
        .replace(/\b(\d+) \| (\d+)\b/g, (_, a: string, b: string) => String(Number(a) | Number(b)));
      return { contents };
    });
  },
};

async function buildAllCommands(): Promise<Metafile> {
  const { metafile } = await build({
    ...common,
    entryPoints: { main: 'cli.ts', 'jq-worker': 'controller/field-export/jq-worker.ts' },
    outdir: 'dist',
    outExtension: { '.js': '.mjs' },
    // Each command is a chunk of its own, so none loads another's clients.
    splitting: true,
    plugins: [kubeConfigOnly, usedSchemasOnly],
    // V8 keeps a module's source for as long as it runs.
    minifyWhitespace: true,
    lineLimit: 200,
    format: 'esm',
    banner: {
      js: "import { createRequire as createRequireForBundle } from 'node:module'; const require = createRequireForBundle(import.meta.url);",
    },
  });
  return metafile;
}

/** The analysis and its regex engine would slow every render, so only one that has tests loads them. */
const testsApart: Plugin = {
  name: 'tests-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/run\.ts$/ }, ({ importer }) =>
      importer.endsWith('in-render.ts') ? { path: './render-tests.js', external: true } : undefined,
    );
  },
};

/** What the scripts load only when they need it. */
async function buildExtras(): Promise<Metafile> {
  const { metafile } = await build({
    ...common,
    entryPoints: { 'render-tests': 'plugin/tests/run.ts', re2js: 're2js' },
    outdir: 'dist',
    format: 'cjs',
    minifyWhitespace: true,
    lineLimit: 200,
  });
  return metafile;
}

/**
 * The launcher runs a preview with `--live` or `--waf-logs` from the modules, so its script needs neither. Few previews
 * run one of WAF's regular expressions, so their engine is loaded on use.
 */
const offlineOnly: Plugin = {
  name: 'offline-only',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(live-clusters|replay\/replay)\.ts$/ }, ({ path }) => ({ path, external: true }));
    bundler.onResolve({ filter: /^re2js$/ }, () => ({ path: './re2js.js', external: true }));
  },
};

/** A command once more, as the function and bytecode that the launcher runs. */
async function buildScript(name: 'render' | 'preview', plugin: Plugin): Promise<Metafile> {
  const contents = `
    import { Command } from 'commander';
    import { ${name}Command } from './cli/${name}.ts';
    new Command('ackord').addCommand(${name}Command()).parseAsync();`;
  const { metafile } = await build({
    ...common,
    stdin: { contents, resolveDir: '.' },
    outfile: `dist/${name}.js`,
    plugins: [plugin],
    // A script cannot import, but the launcher hands it `require`.
    supported: { 'dynamic-import': false },
    format: 'cjs',
    minifyWhitespace: true,
    lineLimit: 200,
    banner: { js: "(function (require) { 'use strict';" },
    footer: { js: '})' },
  });
  // esbuild leaves regular expressions as they are, and one wide character would double the script's size in memory.
  const source = (await readFile(`dist/${name}.js`, 'utf8')).replace(
    /[\u0080-\uffff]/g,
    (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  await writeFile(`dist/${name}.js`, source);
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: `${name}.js` });
  // The cache is valid only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  await writeFile(`dist/${name}.cache`, script.createCachedData());
  return metafile;
}

await rm('dist', { recursive: true, force: true });
const bundles = await Promise.all([
  buildAllCommands(),
  buildScript('render', testsApart),
  buildScript('preview', offlineOnly),
  buildExtras(),
]);
await writeFile('dist/THIRD-PARTY-NOTICES.txt', noticesFor(bundles));
await copyFile('scripts/launcher.cjs', 'dist/cli.js');
await chmod('dist/cli.js', 0o755);
await writeFile('dist/package.json', '{ "type": "commonjs" }\n');
