import { describe, expect, test } from 'vitest';
import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import { kinds } from '../../core/kinds.ts';
import { kindNamed } from './clusters.ts';
import { gapsIn } from './coverage.ts';
import { fixtures } from './fixtures.ts';
import { covers, nestedGapsIn } from './nested-fields.ts';
import { leavesOf } from './variants.ts';

test('every kind has one fixture', () => {
  expect(fixtures.map(({ kind }) => kind).sort()).toEqual(kinds.map(({ name }) => name).sort());
});

describe.for(fixtures)('the fixture of $kind', (fixture) => {
  const kind = kindNamed(fixture.kind);

  test('adds, changes and removes every spec field, refuses it, or says why not', () => {
    expect(gapsIn(kind, fixture)).toEqual([]);
  });

  test('plans a call or a refusal for every move of a nested field, or says why not', () => {
    expect(nestedGapsIn(kind, fixture)).toEqual([]);
  });

  test('excuses only fields that exist', () => {
    const fields = leavesOf(kind.spec).map(({ path }) => path.join('.'));
    const excuses = Object.keys(fixture.uncovered ?? {});
    expect(excuses.filter((excuse) => !fields.some((field) => covers(excuse, field)))).toEqual([]);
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

test('a nested field that the planner overlooks is a gap', () => {
  const spec = { name: 'a', addressFamily: 'IPv4', maxEntries: 1, entries: [{ cidr: '192.0.2.0/24' }] };
  const bare = (list) => ({ ...list, entries: list.entries.map(({ cidr }) => ({ cidr })) });
  const update = (wanted, live, context) =>
    managedPrefixList.update!(bare(wanted), { ...live, spec: bare(live.spec) }, context);
  expect(nestedGapsIn({ ...managedPrefixList, update }, { stories: [{ name: 'list', spec, aws: {} }] })).toEqual([
    'entries.description: add, change, remove',
  ]);
});
