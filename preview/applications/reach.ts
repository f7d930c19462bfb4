import { posix } from 'node:path';
import { asSet, compact, groupedBy, sortedBy } from '../../core/values.ts';
import type { ApplicationReach, Change } from '../report.ts';
import { declarerOf } from './blame.ts';
import { couldMatter } from './contents.ts';
import type { Member, Renders } from './side-render.ts';
import type { Unit } from './unit.ts';

/** The Applications of ours that the change reaches, and those that it would reach if they were not pinned. */
export function reachOf(
  renders: Renders,
  changed: ReadonlySet<string>,
  changes: readonly Change[],
): ApplicationReach[] {
  const { base, head } = renders;
  const declarer = declarerOf(renders);
  const changesByUnit = groupedBy(changes, (change) => declarer(change)?.unit.key ?? '');
  const editedDirectories = new Set(Array.from(changed, (file) => posix.dirname(file)));
  const isBehind = ({ sources }: Unit): boolean =>
    sources
      .flatMap(({ inputs }) => inputs())
      .some(
        ({ tree, isHere, files }) =>
          isHere && tree !== head.side.tree && files.some((file) => editedDirectories.has(posix.dirname(file))),
      );

  const rows = [...new Map([...base.units, ...head.units]).values()].flatMap((unit): ApplicationReach[] => {
    if (unit.kind !== 'Application' || head.isExcluded(unit)) return [];
    const [earlier, later] = [base.units.get(unit.key), head.units.get(unit.key)];
    const gone = membersOf(earlier).filter((member) => !head.shares(member));
    const come = membersOf(later).filter((member) => !base.shares(member));
    const failed = [
      ...come.filter((one) => head.outcomeOf(one)?.failure),
      ...gone.filter((one) => later && base.outcomeOf(one)?.failure === 'unavailable'),
    ];
    const isUnknown = failed.some(({ source }) => couldMatter(source.contents));
    const count = changesByUnit.get(unit.key)?.length ?? 0;
    const isReached = gone.length + come.length + count > 0;
    const isOurs =
      isUnknown || count > 0 || unit.sources.some(({ contents }) => contents.ours && !contents.applications);
    if (!isOurs || !(isReached || isBehind(unit))) return [];
    const state = isUnknown ? 'unknown' : isReached ? presenceOf(earlier, later) : 'pinned';
    const { name = '', cluster, namespace = 'default' } = unit;
    return [
      compact({
        name,
        cluster,
        namespace,
        state,
        before: revisionsOf(earlier),
        after: revisionsOf(later),
        changes: count,
      }),
    ];
  });
  return sortedBy(rows, ({ state, name, cluster }) => `${Number(state === 'pinned')} ${name} ${cluster}`);
}

function presenceOf(earlier: Unit | undefined, later: Unit | undefined): ApplicationReach['state'] {
  if (!earlier) return 'added';
  return later ? 'changed' : 'removed';
}

function membersOf(unit: Unit | undefined): Member[] {
  return unit?.sources.map((source) => ({ source, unit })) ?? [];
}

function revisionsOf(unit: Unit | undefined): string | undefined {
  return unit && asSet(unit.sources.map(({ revision = 'HEAD' }) => revision)).join(', ');
}
