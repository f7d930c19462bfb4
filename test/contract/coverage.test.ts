import { describe, expect, test } from 'vitest';
import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import { kinds } from '../../core/kinds.ts';
import { kindNamed } from './clusters.ts';
import { gapsIn } from './coverage.ts';
import { fixtures } from './fixtures.ts';

test('every kind has one fixture', () => {
  expect(fixtures.map(({ kind }) => kind).sort()).toEqual(kinds.map(({ name }) => name).sort());
});

describe.for(fixtures)('the fixture of $kind', (fixture) => {
  const kind = kindNamed(fixture.kind);

  test('adds, changes and removes every spec field, refuses it, or says why not', () => {
    expect(gapsIn(kind, fixture)).toEqual([]);
  });

  test('excuses only fields that exist', () => {
    expect(Object.keys(fixture.uncovered ?? {}).filter((name) => !kind.spec.fields[name.split('.')[0]])).toEqual([]);
  });

  test('expects something of AWS at every step', () => {
    const steps = fixture.stories.flatMap((story) => [story, ...(story.edits ?? [])]);
    expect(steps.filter(({ aws }) => Object.keys(aws).length === 0)).toEqual([]);
  });
});

test('a move that no story makes is a gap', () => {
  const story = {
    name: 'list',
    spec: { name: 'a', addressFamily: 'IPv4', maxEntries: 1 },
    aws: {},
    refused: [{ addressFamily: 'IPv6', entries: null }],
    edits: [{ set: { maxEntries: 2, entries: [{ cidr: '192.0.2.0/24' }] }, aws: {} }],
  };
  expect(gapsIn(managedPrefixList, { stories: [story] })).toEqual(['name: change', 'entries: change, remove']);
});
