import { posix } from 'node:path';
import { asSet, groupedBy, listed } from '../core/values.ts';
import { Refusal } from '../plugin/problems.ts';
import { renderAffected } from './applications/context.ts';
import { cascades } from './applications/discover.ts';
import type { Member, Renders, SideRender, StandIn } from './applications/side-render.ts';
import { isDeclaration, lineOf, type Unit } from './applications/unit.ts';
import { hasStrays } from './applications/unread.ts';
import type { SideObject, Sides } from './pairs.ts';
import type { Opening, Workspace } from './workspace.ts';

/** How many edits of a source's files are gone back over, to find a commit at which it renders. */
const MOST_EDITS = 10;

/** `cluster` is set only when there are several, and `destination` always. */
export interface ClusterSides extends Sides {
  destination: string;
}

/**
 * Renders what the change affects on both sides, or with `isWhole` all that could hold our kinds. Argo CD leaves the
 * cluster as it is when a source does not render, so such a source stands for what it last gave.
 */
export async function renderSides(
  workspace: Workspace,
  isWhole: boolean,
  fromCluster?: Opening['fromCluster'],
): Promise<Renders> {
  const base = await workspace.open(workspace.base, { standIn: lastGoodIn(workspace, fromCluster), fromCluster });
  const asInBase: StandIn = async (member) => {
    const earlier = base.counterpartOf(member);
    return earlier && { objects: await base.take(earlier) };
  };
  const head = await workspace.open(workspace.head, { standIn: asInBase, earlier: base.units, fromCluster });
  await renderAffected({ base, head });
  if (isWhole) await head.takeOurs();
  if (hasStrays({ base, head })) await head.takeAll(head.members.filter(({ source }) => source.contents.unknown));
  const unfollowed = [base, head].flatMap(unfollowedParents);
  for (const { key } of unfollowed) head.side.parents.add(key);
  if (unfollowed.length > 0) return renderSides(workspace, isWhole, fromCluster);
  refuseNothing({ base, head });
  return { base, head };
}

/** Only a render tells whether a pulled chart or a remote base makes Applications. */
function unfollowedParents(side: SideRender): Unit[] {
  return side.members
    .filter((member) => member.unit.kind === 'Application' && !member.source.contents.applications)
    .filter((member) => !side.outcomeOf(member)?.failure && side.outcomeOf(member)?.objects.some(isDeclaration))
    .map(({ unit }) => unit);
}

function lastGoodIn(workspace: Workspace, fromCluster: Opening['fromCluster']): StandIn {
  const { commit: start } = workspace.base.tree;
  const opened = new Map<string, Promise<SideRender>>();
  return async (member, { failure }) => {
    const isNew = failure === 'absent' && member.unit.kind === 'path';
    if (!start || isNew || failure === 'unavailable') return undefined;
    const sources = [member.source, ...[...lineOf(member.unit.parent)].flatMap((parent) => parent.sources)];
    const files = sources.flatMap(({ inputs }) => inputs().flatMap((input) => (input.isHere ? input.files : [])));
    const directories = asSet([member.source.path ?? '.', ...files.map((file) => posix.dirname(file))]);
    const range = ['--first-parent', `--max-count=${MOST_EDITS}`, start, '--', ...directories];
    for (const edit of workspace.clone.ask('rev-list', ...range)) {
      const [commit] = workspace.clone.ask('rev-parse', '--verify', '--quiet', `${edit}^`);
      if (!commit) break;
      const side = await (opened.get(commit) ??
        opened.set(commit, workspace.open(workspace.at(commit), { fromCluster })).get(commit));
      const earlier = side?.counterpartOf(member);
      if (!side || !earlier) break;
      const objects = await side.take(earlier);
      if (!side.outcomeOf(earlier)?.failure) return { objects, lastGood: commit };
    }
    return undefined;
  };
}

/** A selection that holds nothing is a slip on the command line, and must not pass for a change without effect. */
export function refuseNothing({ base, head }: Renders): void {
  const isEmpty = (side: SideRender): boolean =>
    side.members.every((member) => member.unit.kind === 'path' && !side.outcomeOf(member)?.objects.length);
  if (!isEmpty(base) || !isEmpty(head) || head.members.some((member) => head.outcomeOf(member)?.failure)) return;
  if (!head.units.has('directory'))
    throw new Refusal('no Argo CD Application or ApplicationSet was found in what --app names');
  const paths = listed(head.members.map(({ source }) => source.path ?? '.'));
  const fix = 'name the directory of the manifests, or pass --param recurse=true, or --app with your Applications';
  throw new Refusal(`${paths} renders no objects, in the base or after the change`, { fix });
}

/** Sorts the rendered objects by the cluster that they go to. */
export function clustersOf(renders: Renders): ClusterSides[] {
  const { base, head } = renders;
  const rendered = head.members.filter((member) => head.outcomeOf(member));
  // A change that cannot be told from its base would pass for creates.
  const comparable = rendered.filter((member) => base.outcomeOf(base.counterpartOf(member))?.failure !== 'unavailable');
  const shared = comparable.filter((member) => base.shares(member));
  const objectsOf = (side: SideRender, members: Member[]): [string, SideObject][] =>
    members.flatMap((member) => {
      const { cluster, name: app } = member.unit;
      const orphaned = side === base && isOrphaned(member.unit, renders);
      const objects = side.outcomeOf(member)?.objects.filter((object) => !isDeclaration(object)) ?? [];
      return objects.map((object): [string, SideObject] => [cluster, { ...object, app, orphaned }]);
    });
  const context = objectsOf(head, shared);
  const [before, after] = [
    [
      ...context,
      ...objectsOf(
        base,
        base.members.filter((member) => !head.shares(member)),
      ),
    ],
    [
      ...context,
      ...objectsOf(
        head,
        comparable.filter((member) => !base.shares(member)),
      ),
    ],
  ].map((side) => groupedBy(side, ([cluster]) => cluster));

  const present = asSet([...(before?.keys() ?? []), ...(after?.keys() ?? [])]);
  const ours = [...base.members, ...head.members].filter(
    ({ unit, source }) => unit.kind === 'Application' && source.contents.ours,
  );
  const areSeveral = new Set([...present, ...ours.map(({ unit }) => unit.cluster)]).size > 1;
  return present.map((destination) => ({
    destination,
    cluster: areSeveral ? destination : undefined,
    base: before?.get(destination)?.map(([, object]) => object) ?? [],
    head: after?.get(destination)?.map(([, object]) => object) ?? [],
  }));
}

/** Argo CD leaves objects behind when their Application goes without a finalizer, or turns to another cluster. */
function isOrphaned(unit: Unit, { base, head }: Renders): boolean {
  if (head.units.has(unit.key)) return false;
  return (
    !cascades(unit) ||
    [...head.units.values()].some(
      ({ kind, name, key }) => kind === unit.kind && name === unit.name && !base.units.has(key),
    )
  );
}
