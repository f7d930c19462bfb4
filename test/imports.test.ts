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
  const allowed = /^(core\/|node:(crypto|buffer)$|ipaddr\.js$|fastest-levenshtein$|js-yaml$)/;
  expect(edges(/^core\//, /^core\//).length).toBeGreaterThan(100);
  expect(graph.filter(({ from, to }) => from.startsWith('core/') && !allowed.test(to))).toEqual([]);
});

test('the controller never imports the plugin', () => {
  expect(edges(/^controller\//, /^plugin\//)).toEqual([]);
});

test('the plugin reaches the controller through one door, which only a live preview opens', () => {
  const doors = graph.filter(
    ({ from, to }) => from.startsWith('plugin/') && /^(controller\/|@aws-sdk|@kubernetes)/.test(to),
  );
  expect(new Set(doors.map(({ from }) => from.split('/')[1]))).toEqual(new Set(['preview']));
  expect(new Set(doors.map(({ to }) => to)).size).toBe(1);
});
