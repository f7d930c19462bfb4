import type { Kind } from '../../core/kind.ts';
import { planContext } from '../../core/plan/context.ts';
import { ledgerOf } from '../../core/plan/ledger.ts';
import { assumeLive, planUpdate } from '../../core/plan/planner.ts';
import { resolveReferences } from '../../core/references.ts';
import { readSpec } from '../../core/spec.ts';
import { sameValue } from '../../core/values.ts';
import type { Fixture } from './fixture.ts';
import { mapText, mergePatch, stagesOf } from './matching.ts';
import { leavesOf, valuePairsFor, variantsOf, type Leaf } from './variants.ts';

const MOVES = ['add', 'change', 'remove'];

function specsIn({ stories, otherForms = [] }: Pick<Fixture, 'stories' | 'otherForms'>): object[] {
  return [
    ...otherForms.map((patch) => mergePatch(stories[0]!.spec, patch)),
    ...stories.flatMap((story) => [story.spec, ...stagesOf(story).map(({ after }) => after)]),
  ];
}

function canonical(kind: Kind, written: object) {
  const filled = mapText(written, (text) => text.replace(/^\{\{arn:/, 'arn:aws:').replaceAll(/\{\{|\}\}/g, ''));
  const { spec } = readSpec(kind, filled);
  return spec && resolveReferences(kind, spec, 'default', ({ name }) => `id-${name}`);
}

/** Two valid specs that differ in nothing but the leaf's value, and the same without the leaf if that is valid too. */
function* specsAround(kind: Kind, bases: object[], { path, schema }: Leaf) {
  for (const [base, values] of bases.flatMap((one) => valuePairsFor(schema).map((pair) => [one, pair] as const))) {
    const [firsts, seconds, withouts] = [...values, undefined].map((one) => variantsOf(kind.spec, base, path, one));
    for (const [index, written] of firsts!.entries()) {
      const first = canonical(kind, written);
      const second = first && canonical(kind, seconds![index]);
      if (second) yield { first, second, without: canonical(kind, withouts![index] ?? base) };
    }
  }
}

function isActedOn(kind: Kind, from, to): boolean {
  const context = planContext({ ledger: ledgerOf(kind, from) });
  const { steps, blocks } = planUpdate(kind, to, assumeLive(from, '<id>', context), context);
  return steps.length + blocks.length > 0;
}

/** Of the two values one may be the default, which there is no need to add or remove. */
function movesActedOn(kind: Kind, { first, second, without }): string[] {
  const acts = (from, to) => isActedOn(kind, from, to);
  const moves = {
    change: sameValue(first, second) || (acts(first, second) && acts(second, first)),
    add: !without || acts(without, first) || acts(without, second),
    remove: !without || acts(first, without) || acts(second, without),
  };
  return MOVES.filter((move) => moves[move]);
}

function gapAt(kind: Kind, bases: object[], leaf: Leaf, due: string[]): string | undefined {
  let missing: string[] | undefined;
  for (const specs of specsAround(kind, bases, leaf)) {
    const made = movesActedOn(kind, specs);
    const left = due.filter((move) => !made.includes(move));
    if (left.length === 0) return undefined;
    if (!missing || left.length < missing.length) missing = left;
  }
  return missing?.join(', ') ?? 'no valid value';
}

/**
 * Like `gapsIn`, for the fields inside other fields, which are too many for stories. It lists those with a move that is
 * planned as neither a call nor a refusal, and those for which no valid value was found.
 */
export function nestedGapsIn(
  kind: Kind,
  fixture: Pick<Fixture, 'stories' | 'otherForms' | 'uncovered' | 'keptWhenRemoved'>,
): string[] {
  const bases = specsIn(fixture);
  const excuses = Object.keys(fixture.uncovered ?? {}).filter((name) => name.includes('.'));
  return leavesOf(kind.spec).flatMap((leaf) => {
    const name = leaf.path.join('.');
    if (leaf.path.length === 1 || leaf.path[0] === 'tags' || excuses.some((one) => covers(one, name))) return [];
    const isKept = fixture.keptWhenRemoved?.some((one) => covers(one, name));
    const gap = gapAt(kind, bases, leaf, isKept ? ['add', 'change'] : MOVES);
    return gap ? `${name}: ${gap}` : [];
  });
}

/** In an excuse, `*` stands for any one name. */
export function covers(excuse: string, field: string): boolean {
  const names = field.split('.');
  return excuse.split('.').every((name, index) => name === '*' || name === names[index]);
}
