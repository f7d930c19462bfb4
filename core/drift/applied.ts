import { hash } from 'node:crypto';
import type { Kind, Live, TaggedSpec } from '../kind.ts';
import { stableJson } from '../values.ts';
import { isSamePart, partsOf, type Parts } from './parts.ts';

/**
 * What Git last applied to a resource, which tells a change in Git from one made by hand. It is a line of words: a
 * digest of the resource's id, then for each part a digest of its name, followed by one of its content if it has any.
 * A list that is set has a word of its own too.
 */
export type Applied = string;

const DIGEST_LENGTH = 8;
/** In place of a part's content, or of all parts: Git has begun a change, and AWS may hold either side of it. */
const UNDER_WAY = '*';

function shortDigest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, DIGEST_LENGTH);
}

function digestsOf(parts: Parts): Map<string, string> {
  const lists = new Set([...parts.values()].flatMap(({ field, key }) => (key ? field : [])));
  const digests = new Map(Array.from(lists, (field) => [shortDigest(field), '']));
  for (const [name, { content }] of parts)
    digests.set(shortDigest(name), content === undefined ? '' : shortDigest(stableJson(content)));
  return digests;
}

function digestsIn(applied: Applied): Map<string, string> {
  const words = applied.split(' ').slice(1);
  return new Map(words.map((word) => [word.slice(0, DIGEST_LENGTH), word.slice(DIGEST_LENGTH)]));
}

function lineOf(live: Live, digests: ReadonlyMap<string, string>): Applied {
  return [shortDigest(live.id), ...Array.from(digests, ([name, content]) => name + content).sort()].join(' ');
}

/** For a resource that has converged on this resolved spec. */
export function appliedOf(kind: Kind, spec: TaggedSpec, live: Live): Applied {
  return lineOf(live, digestsOf(partsOf(kind, spec, live)));
}

/** For a resource that has just been made. What it lacks has not been removed by hand, but has yet to be sent. */
export function appliedToNew(live: Live): Applied {
  return `${shortDigest(live.id)} ${UNDER_WAY}`;
}

export function isAppliedTo(applied: Applied | undefined, live: Live): applied is Applied {
  return applied?.startsWith(shortDigest(live.id)) ?? false;
}

/** For a resource on its way to a spec. Without it, what a half-applied commit added would outlive that commit's revert. */
export function appliedTowards(applied: Applied, kind: Kind, spec: TaggedSpec, live: Live): Applied {
  const earlier = digestsIn(applied);
  if (earlier.has(UNDER_WAY)) return applied;
  const later = digestsOf(partsOf(kind, spec, live));
  for (const name of [...earlier.keys(), ...later.keys()])
    if (earlier.get(name) !== later.get(name)) earlier.set(name, UNDER_WAY);
  return lineOf(live, earlier);
}

/**
 * For a resource that has stopped short of a spec. The parts that it has reached count as applied, or a person could not
 * put back a rule that a stuck commit took away.
 */
export function appliedSoFar(applied: Applied, declared: Parts, actual: Parts, live: Live): Applied {
  const [digests, later] = [digestsIn(applied), digestsOf(declared)];
  const isNew = digests.delete(UNDER_WAY);
  const unreached = new Set<string>();
  for (const [name, { field }] of [...declared, ...actual])
    if (!isSamePart(declared.get(name), actual.get(name))) unreached.add(shortDigest(name)).add(shortDigest(field));
  for (const word of [...digests.keys(), ...later.keys(), ...unreached]) {
    const digest = later.get(word);
    if (unreached.has(word)) {
      if (isNew) digests.set(word, UNDER_WAY);
    } else if (digest === undefined) digests.delete(word);
    else digests.set(word, digest);
  }
  return lineOf(live, digests);
}

/** Tells whether Git has added, changed or removed the part of a name, or has set or unset the list of that name. */
export function editedSince(applied: Applied, declared: Parts): (name: string) => boolean {
  const [earlier, later] = [digestsIn(applied), digestsOf(declared)];
  return (name) => {
    const word = shortDigest(name);
    return earlier.has(UNDER_WAY) || earlier.get(word) !== later.get(word);
  };
}

/** Tells whether Git has neither applied a part of that name nor begun to. */
export function absentFrom(applied: Applied): (name: string) => boolean {
  const digests = digestsIn(applied);
  return (name) => !digests.has(UNDER_WAY) && !digests.has(shortDigest(name));
}
