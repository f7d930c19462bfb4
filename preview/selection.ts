import { problemOf, type Problem } from '../plugin/problems.ts';
import { withScratch } from '../plugin/sources/scratch.ts';
import { titleOfUnit } from './applications/unit.ts';
import type { Member, SideRender } from './applications/side-render.ts';
import type { SelectionFlags } from './options.ts';
import type { SideObject } from './pairs.ts';
import { clustersOf, refuseNothing } from './sides.ts';
import { Workspace } from './workspace.ts';

export interface Selected {
  /** The objects that go to each destination. `cluster` is set only when there are several. */
  clusters: { cluster?: string; objects: SideObject[] }[];
  /** With an error among them, `clusters` may lack objects, and nothing can be concluded from it. */
  problems: Problem[];
}

/** What Argo CD would apply from the working tree, for a command that has no base to compare with. */
export function renderSelection(given: string | undefined, flags: SelectionFlags): Promise<Selected> {
  return withScratch(async (scratch) => {
    const workspace = new Workspace(given, flags, scratch);
    const head = await workspace.open(workspace.head);
    await head.takeOurs();
    if (flags.app) refuseNothing({ base: head, head });
    const clusters = clustersOf({ base: head, head }).map(({ cluster, head: objects }) => ({ cluster, objects }));
    return { clusters, problems: head.members.flatMap((member) => problemsOf(member, head)) };
  }).catch((error: unknown) => ({ clusters: [], problems: [problemOf(error)] }));
}

function problemsOf(member: Member, side: SideRender): Problem[] {
  const { unit, source } = member;
  const outcome = side.outcomeOf(member);
  if (unit.kind === 'path') return outcome?.problems ?? [];
  const object = titleOfUnit(unit);
  if (outcome) return outcome.problems.map((problem) => ({ object, ...problem }));
  if (!source.contents.unknown || side.isExcluded(unit)) return [];
  return [
    {
      severity: 'warning',
      object,
      message: `${source.path} is left out: what is at hand of it names none of our kinds`,
    },
  ];
}
