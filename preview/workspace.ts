import { availableParallelism } from 'node:os';
import { relative } from 'node:path';
import type { Fields } from '../core/values.ts';
import { KnownFiles } from '../plugin/known-files.ts';
import { parametersFromFlags, type Parameters } from '../plugin/parameters.ts';
import { Refusal, type Problem } from '../plugin/problems.ts';
import { findRoot, locate, type Place } from '../plugin/sources/repository.ts';
import type { Roots } from './applications/discover.ts';
import { applicationUnits, directoryUnit, findGiven, type GivenPath } from './applications/given.ts';
import { applicationsIn } from './applications/sets/generated.ts';
import { SideRender, type StandIn } from './applications/side-render.ts';
import { takingTurns, type Shared, type Side } from './applications/side.ts';
import { once } from './applications/unit.ts';
import { findBase } from './base.ts';
import type { SelectionFlags } from './options.ts';
import type { Finding } from './report.ts';
import { Clone } from './repository/clone.ts';
import { Repositories } from './repository/repositories.ts';
import { Tree } from './repository/tree.ts';

const MOST_RENDERS_AT_ONCE = 8;

/** The repository at one moment, and the directory in it that is rendered when there is no `--app`. */
export interface Snapshot {
  tree: Tree;
  path: string;
}

export interface Opening {
  standIn?: StandIn;
  earlier?: Side['earlier'];
  /** Lists the Applications that Argo CD has now. */
  fromCluster?: () => Promise<Fields[]>;
}

/** What the command line selects, ready to be rendered at any commit. */
export class Workspace {
  readonly clone: Clone;
  readonly head: Snapshot;
  /** The head, where there is no `--base`. */
  readonly base: Snapshot;
  readonly findings: Finding[];
  readonly #flags: SelectionFlags;
  readonly #parameters: Parameters;
  readonly #shared: Shared;
  readonly #applications: GivenPath[];
  readonly #generated: GivenPath[];

  constructor(given: string | undefined, flags: SelectionFlags & { base?: string }, scratch: string) {
    const problems: Problem[] = [];
    this.#flags = flags;
    this.#parameters = parametersFromFlags(flags.param ?? [], problems);
    if (problems[0]) throw new Refusal(problems[0].message, problems[0]);

    // An Application's paths start at the top of the repository.
    const topOf = ({ root, directory }: Place): string => (flags.app ? directory : root);
    const pathIn = (place: Place): string => relative(topOf(place), place.directory) || '.';
    const directory = given ?? (flags.app ? findRoot('.') : '.');
    const place = locate(directory, findRoot(directory));
    this.clone = new Clone(topOf(place), scratch);
    this.base = this.head = { tree: this.clone.working, path: pathIn(place) };

    const { commit, findings } =
      flags.base === undefined ? { commit: undefined, findings: [] } : findBase(flags.base, place.root);
    this.findings = findings;
    if (commit) this.base = this.at(commit);
    else if (flags.base !== undefined) {
      const earlier = locate(flags.base, findRoot(flags.base));
      this.base = { tree: new Tree(topOf(earlier)), path: pathIn(earlier) };
    }

    const find = (path: string): GivenPath => findGiven(path, [this.head.tree, this.base.tree]);
    this.#applications = flags.app?.map(find) ?? [];
    this.#generated = flags.generated?.map(find) ?? [];
    this.#shared = {
      repositories: new Repositories(
        this.clone,
        { branch: flags.branch, base: flags.base, commit },
        flags.repo ?? {},
        scratch,
      ),
      scratch,
      readings: new Map(),
      parents: new Set(),
      knownFiles: new KnownFiles(),
      templates: new Map(),
      inTurn: takingTurns(Math.min(availableParallelism(), MOST_RENDERS_AT_ONCE)),
    };
  }

  at(commit: string): Snapshot {
    return { tree: this.clone.treeAt(commit), path: this.head.path };
  }

  open(snapshot: Snapshot, { standIn, earlier, fromCluster }: Opening = {}): Promise<SideRender> {
    // A file can say what the change will generate. The cluster says what has been generated.
    const prefersFile = this.#generated.length > 0 && snapshot === this.head;
    const generated: Side['generated'] = async () =>
      fromCluster && !prefersFile
        ? { applications: await fromCluster(), from: 'cluster' }
        : { applications: this.#generatedAt(snapshot), from: 'file' };
    const side = {
      ...this.#shared,
      tree: snapshot.tree,
      isMerged: snapshot !== this.head,
      generated: once(generated),
      earlier,
    };
    return SideRender.open(this.#rootsAt(snapshot), side, this.#flags.excludeApp ?? [], standIn);
  }

  #rootsAt({ tree, path }: Snapshot): Roots {
    const { app, appName: name, namespace } = this.#flags;
    const settings = { parameters: this.#parameters, app: { name, namespace }, knownFiles: this.#shared.knownFiles };
    if (!app) return { files: [directoryUnit(tree, path, settings)], packages: [] };
    const found = this.#applications.map((one) => applicationUnits(one, tree));
    return { files: found.flatMap(({ files }) => files), packages: found.flatMap(({ packages }) => packages) };
  }

  #generatedAt(snapshot: Snapshot): Fields[] {
    return this.#generated.flatMap(({ path, outside }) => {
      // A file that the change adds describes the base too, unless the set changes with it.
      const tree = outside ?? (snapshot.tree.filesAt(path).length > 0 ? snapshot.tree : this.head.tree);
      return tree.filesAt(path).flatMap((file) => applicationsIn(file, tree.bytesOf(file)));
    });
  }
}
