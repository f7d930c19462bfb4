import { parametersFromFlags } from '../plugin/parameters.ts';
import { hasErrors, problemOf, type Problem } from '../plugin/problems.ts';
import { findRoot, locate } from '../plugin/sources/repository.ts';
import type { SelectionFlags } from './options.ts';
import type { SideObject } from './pairs.ts';
import { renderSides } from './sides.ts';

export interface Selected {
  /** The objects that go to each destination. `cluster` is set only when there are several. */
  clusters: { cluster?: string; objects: SideObject[] }[];
  /** With an error among them, `clusters` may lack objects, and nothing can be concluded from it. */
  problems: Problem[];
}

/** What Argo CD would apply from the working tree, for a command that has no base to compare with. */
export async function renderSelection(given: string | undefined, flags: SelectionFlags): Promise<Selected> {
  const { app: applications = [], appName: name, namespace } = flags;
  const problems: Problem[] = [];
  const parameters = parametersFromFlags(flags.param ?? [], problems);
  if (hasErrors(problems)) return { clusters: [], problems };
  try {
    const directory = given ?? (applications.length > 0 ? findRoot('.') : '.');
    const head = locate(directory, findRoot(directory));
    const rendered = await renderSides({ base: head, head }, { applications, parameters, app: { name, namespace } });
    const clusters = rendered.clusters.map(({ cluster, head: objects }) => ({ cluster, objects }));
    return { clusters, problems: rendered.problems.head };
  } catch (error) {
    return { clusters: [], problems: [problemOf(error)] };
  }
}
