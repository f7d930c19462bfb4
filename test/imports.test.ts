import { build } from 'esbuild';
import { expect, test } from 'vitest';

/** Each source file with what it imports at run time, and with the packages that it names. */
async function importGraph() {
  const { metafile } = await build({
    entryPoints: ['cli.ts'],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    metafile: true,
  });
  return Object.entries(metafile.inputs).flatMap(([from, { imports }]) =>
    imports.map(({ path: to }) => ({ from, to })),
  );
}

const graph = await importGraph();
const edges = (from: RegExp, to: RegExp) =>
  graph.filter((edge) => from.test(edge.from) && to.test(edge.to)).map((edge) => `${edge.from} -> ${edge.to}`);

test('core imports nothing but itself and libraries that do no I/O', () => {
  const allowed = /^(core\/|node:(crypto|buffer)$|ipaddr\.js$|fastest-levenshtein$|js-yaml$|re2js$)/;
  expect(edges(/^core\//, /^core\//).length).toBeGreaterThan(100);
  expect(graph.filter(({ from, to }) => from.startsWith('core/') && !allowed.test(to))).toEqual([]);
});

test.each([
  ['aws', ['core']],
  ['kube', ['core']],
  ['plugin', ['core']],
  ['preview', ['aws', 'core', 'kube', 'plugin']],
  ['controller', ['aws', 'core', 'kube']],
  ['status', ['core', 'kube']],
])('%s imports only %j of the project', (folder, below) => {
  const imported = graph
    .filter(({ from, to }) => from.startsWith(`${folder}/`) && /^[a-z]+\/.*\.ts$/.test(to))
    .map(({ to }) => to.split('/')[0]);
  expect([...new Set(imported)].filter((top) => top !== folder).sort()).toEqual(below);
});

test('a render loads no client of AWS or Kubernetes', () => {
  expect(edges(/^plugin\//, /^(@aws-sdk|@kubernetes)/)).toEqual([]);
});
