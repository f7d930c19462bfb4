import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { kinds } from '../../core/kinds.ts';
import { projectPath } from '../sandbox/paths.ts';

function crdsIn(directory: string): any[] {
  const files = readdirSync(directory).filter((file) => file.endsWith('.yaml'));
  const documents = files.map((file) => load(readFileSync(join(directory, file), 'utf8')) as any);
  return documents.filter(({ kind }) => kind === 'CustomResourceDefinition');
}

const theirs = crdsIn(projectPath('../shared/ack-crds'));
const ours = crdsIn(projectPath('argocd/crds'));
const rootOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema;

function childrenOf(node): Map<string, any> {
  const children = new Map(Object.entries(node.properties ?? {}).map(([name, child]) => [`.${name}`, child]));
  if (node.items) children.set('[]', node.items);
  if (node.additionalProperties) children.set('{}', node.additionalProperties);
  return children;
}

const WALKED = new Set(['description', 'properties', 'items', 'additionalProperties', 'required']);

/** Every way in which our schema would refuse, change or prune a value that theirs keeps. */
function narrowings(their, our, path = ''): string[] {
  if (!our) return [`${path} is missing`];
  const keywords = [...new Set(['type', ...Object.keys(our)])].filter((keyword) => !WALKED.has(keyword));
  const ourChildren = childrenOf(our);
  return [
    ...keywords.filter((key) => !isDeepStrictEqual(our[key], their[key])).map((key) => `${path} has another ${key}`),
    ...(our.required ?? []).filter((name) => !their.required?.includes(name)).map((name) => `${path} requires ${name}`),
    ...[...childrenOf(their)].flatMap(([step, child]) => narrowings(child, ourChildren.get(step), path + step)),
  ];
}

/** The outermost paths that only our schema has. */
function extras(their, our, path: string): string[] {
  const theirChildren = childrenOf(their);
  return [...childrenOf(our)].flatMap(([step, child]) =>
    theirChildren.has(step) ? extras(theirChildren.get(step), child, path + step) : [path + step],
  );
}

/** The outermost paths that a kind's schema marks as an addition. */
function marked(schema, path: string): string[] {
  if (schema.addition) return [path];
  if (schema.type === 'custom') return marked(schema.stored, path);
  if (schema.type === 'list') return marked(schema.item, `${path}[]`);
  if (schema.type === 'map') return marked(schema.value, `${path}{}`);
  return Object.entries(schema.fields ?? {}).flatMap(([name, field]) => marked(field, `${path}.${name}`));
}

test("all 25 of ACK's CRDs are compared", () => {
  expect(theirs).toHaveLength(25);
});

test('the comparison notices a lost field, another type, a new constraint and a new requirement', () => {
  const text = { type: 'string' };
  const their = { type: 'object', properties: { a: text, b: text, c: { type: 'array', items: text } } };
  const properties = { b: { type: 'integer' }, c: { type: 'array', items: { ...text, maxLength: 3 } } };
  expect(narrowings(their, { type: 'object', required: ['b'], properties }, 'spec')).toEqual([
    'spec requires b',
    'spec.a is missing',
    'spec.b has another type',
    'spec.c[] has another maxLength',
  ]);
});

describe.each(theirs.map((crd) => [crd.spec.names.kind, crd]))('%s', (name, their) => {
  function our() {
    const crd = ours.find(({ metadata }) => metadata.name === their.metadata.name);
    if (!crd) throw new Error(`argocd/crds has no ${their.metadata.name}`);
    return crd;
  }

  test("has ACK's names, scope, version and subresources", () => {
    const identity = ({ spec: { group, names, scope, versions } }) => ({
      group,
      names,
      scope,
      versions: versions.map(({ name, served, storage, subresources }) => ({ name, served, storage, subresources })),
    });
    expect(identity(our())).toEqual(identity(their));
  });

  test("starts with ACK's columns", () => {
    const columns = (crd) =>
      (crd.spec.versions[0].additionalPrinterColumns ?? []).map(({ name, type, jsonPath, priority = 0 }) => ({
        name,
        type,
        jsonPath,
        priority,
      }));
    expect(columns(our()).slice(0, columns(their).length)).toEqual(columns(their));
  });

  test("accepts and keeps every spec and status that ACK's does", () => {
    expect(narrowings(rootOf(their), rootOf(our()))).toEqual([]);
  });

  test('marks as additions exactly the spec fields that ACK lacks', () => {
    const kind = kinds.find((each) => each.name === name);
    const added = extras(rootOf(their).properties.spec, rootOf(our()).properties.spec, 'spec');
    expect(kind ? marked(kind.spec, 'spec').sort() : []).toEqual(added.sort());
  });
});

test('a kind that ACK lacks is marked as an addition as a whole', () => {
  const onlyOurs = kinds.filter(({ name }) => !theirs.some((crd) => crd.spec.names.kind === name));
  expect(kinds.filter(({ spec }) => spec.addition).map(({ name }) => name)).toEqual(onlyOurs.map(({ name }) => name));
});
