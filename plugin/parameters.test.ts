import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { DEFAULTS, PARAMETERS, parametersFromFlags, parametersFromPlugin } from './parameters.ts';
import { formatProblem, type Problem } from './problems.ts';
import { readValue } from './yaml/documents.ts';

const types: [string, string][] = Object.values(PARAMETERS).flatMap((table) => Object.entries(table));

it('reads the same parameters from flags and from an Application', () => {
  const problems: Problem[] = [];
  const flags = [
    'waves=false',
    'helm-value-files=a',
    'helm-value-files=b',
    'helm-set=x=1=2',
    'helm-set=y=',
    'helm-values=a: 1',
  ];
  const entries = [
    { name: 'waves', string: 'False' },
    { name: 'helm-value-files', array: ['a', 'b'] },
    { name: 'helm-set', map: { x: '1=2', y: '' } },
    { name: 'helm-values', string: 'a: 1' },
    { name: 'recurse', string: '' },
  ];
  const expected = {
    waves: false,
    'helm-value-files': ['a', 'b'],
    'helm-set': { x: '1=2', y: '' },
    'helm-values': 'a: 1',
  };
  expect(parametersFromFlags(flags, problems)).toEqual(expected);
  expect(parametersFromPlugin(entries, problems)).toEqual(expected);
  expect(problems).toEqual([]);
});

it('reports each parameter that it cannot honour', () => {
  const problems: Problem[] = [];
  parametersFromFlags(['recursive=true', 'gate=no', 'source=jsonnet', 'recurse', 'helm-set=x'], problems);
  parametersFromPlugin(
    [
      { name: 'helm-value-files', string: 'a' },
      { name: 'waves', string: false },
    ],
    problems,
  );
  expect(problems.map(formatProblem)).toEqual(
    [
      'did you mean recurse?',
      'must be true or false',
      'one of directory, helm, kustomize',
      '--param name=value',
      '--param helm-set=key=value',
      'must be given as "array"',
      'with quoted values',
    ].map((text) => expect.stringContaining(text)),
  );
});

it('announces every parameter to Argo CD, with its type and default', () => {
  const announced = (readValue(readFileSync('argocd/plugin.yaml', 'utf8')) as any).spec.parameters.static;
  const found = announced.map((entry: any) => [
    entry.name,
    [entry.itemType ?? entry.collectionType ?? 'string', entry.string],
  ]);
  const defaultOf = (name: string, type: string) =>
    type === 'boolean' ? String((DEFAULTS as any)[name] ?? false) : undefined;
  expect(Object.fromEntries(found)).toEqual(
    Object.fromEntries(types.map(([name, type]) => [name, [type, defaultOf(name, type)]])),
  );
});

it('documents every parameter', () => {
  const page = readFileSync('docs/render.md', 'utf8');
  expect(types.filter(([name]) => !page.includes(`\`${name}\``))).toEqual([]);
});
