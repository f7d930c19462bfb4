import { posix } from 'node:path';
import { sameValue } from '../../core/values.ts';
import { annotationList, ARGO } from '../../plugin/annotations.ts';
import type { RenderedObject } from '../../plugin/objects.ts';
import { listAt, stringAt } from '../../plugin/values.ts';
import { applicationSources } from './application-source.ts';
import { isPackageFile } from './inputs.ts';
import { setSource } from './sets/source.ts';
import type { Side } from './side.ts';
import { IN_CLUSTER, isDeclaration, lineOf, type Source, type Unit } from './unit.ts';

export interface Roots {
  files: Unit[];
  /** Each counts only if nothing else reads it. */
  packages: Unit[];
}

/** The manifests that stand for a source, which may be older ones if it does not render. */
export type Take = (source: Source, unit: Unit) => Promise<RenderedObject[]>;

/** All the units of a side, parents first. Only sources that could hold Applications are rendered for this. */
export async function discover(roots: Roots, side: Side, take: Take): Promise<Map<string, Unit>> {
  const first = await new Walk(side, take, new Set()).from(roots);
  return (first.overruled.size > 0 ? await new Walk(side, take, first.overruled).from(roots) : first).units;
}

class Walk {
  readonly units = new Map<string, Unit>();
  /** Applications that are given in a file, and that Argo CD gets from a parent, which may patch or pin them. */
  readonly overruled = new Set<string>();
  readonly #side: Side;
  readonly #take: Take;
  readonly #notFromFiles: ReadonlySet<string>;

  constructor(side: Side, take: Take, notFromFiles: ReadonlySet<string>) {
    this.#side = side;
    this.#take = take;
    this.#notFromFiles = notFromFiles;
  }

  async from({ files, packages }: Roots): Promise<this> {
    await this.#descend(files);
    const readers = packages.length > 0 ? [...this.units.values()] : [];
    const read = new Set(readers.flatMap(filesOf));
    const isPartOf = (unit: Unit, other: Unit): boolean => isWithin(unit, new Set(filesOf(other)));
    const unread = packages.filter(
      (unit) => !isWithin(unit, read) && !packages.some((other) => isPartOf(unit, other) && !isPartOf(other, unit)),
    );
    await this.#descend(unread);
    for (const { declaration, parent, key } of this.#side.earlier?.values() ?? []) {
      if (!declaration || !parent || this.units.has(key) || !this.#outlives(declaration, parent)) continue;
      await this.#descend([await this.#declare(declaration, key, this.units.get(parent.key) ?? parent)]);
    }
    return this;
  }

  async #descend(top: Unit[]): Promise<void> {
    for (let level = top; level.length > 0;) {
      for (const unit of level) this.units.set(unit.key, unit);
      const claimed = new Map<string, Pick<Unit, 'declaration' | 'parent'>>();
      const children = await Promise.all(level.map((unit) => this.#childrenOf(unit)));
      const declared = level.flatMap((parent, index) =>
        (children[index] ?? []).flatMap((declaration) => {
          const key = this.#keyFor(declaration, parent, claimed);
          if (key === undefined) return [];
          claimed.set(key, { declaration, parent });
          const frozen = policyOf(parent) === 'create-only' ? this.#side.earlier?.get(key)?.declaration : undefined;
          return this.#declare(frozen ?? declaration, key, parent);
        }),
      );
      level = await Promise.all(declared);
    }
  }

  async #childrenOf(unit: Unit): Promise<RenderedObject[]> {
    const earlier = this.#side.earlier?.get(unit.key)?.sources ?? [];
    // A source that has broken may no longer look like the parent that it was.
    const isParent = (source: Source): boolean =>
      unit.kind === 'ApplicationSet' || [source, ...earlier].some(({ contents }) => contents.applications);
    const taken = await Promise.all(unit.sources.filter(isParent).map((source) => this.#take(source, unit)));
    return taken.flat().filter(isDeclaration);
  }

  /** Undefined for one that is known already, as a parent that manages itself is. */
  #keyFor(
    declaration: RenderedObject,
    parent: Unit,
    claimed: Map<string, Pick<Unit, 'declaration' | 'parent'>>,
  ): string | undefined {
    const key = `${declaration.kind} ${declaration.name} ${destinationOf(declaration)}`;
    if (parent.kind === 'path' && this.#notFromFiles.has(key)) return undefined;
    const known = this.units.get(key) ?? claimed.get(key);
    if (!known) return key;
    if ([...lineOf(parent)].some((ancestor) => ancestor.key === key)) return undefined;
    if (known.parent?.kind === 'path' && parent.kind !== 'path') return void this.overruled.add(key);
    if (sameValue(known.declaration?.manifest.spec, declaration.manifest.spec)) return undefined;
    // Two instances of Argo CD can each have an Application of one name.
    const namesake = `${key} from ${parent.key}`;
    return this.units.has(namesake) || claimed.has(namesake) ? undefined : namesake;
  }

  /** Whether Argo CD keeps an Application that Git no longer declares, which then goes on syncing. */
  #outlives(declaration: RenderedObject, formerParent: Unit): boolean {
    if (formerParent.kind === 'path') return false;
    const parent = this.units.get(formerParent.key);
    if (!parent) return !cascades(formerParent);
    if (parent.kind === 'ApplicationSet') return /^create-(only|update)$/.test(policyOf(parent) ?? '');
    return annotationList(declaration.manifest, ARGO.syncOptions).includes('Prune=false');
  }

  async #declare(declaration: RenderedObject, key: string, parent: Unit): Promise<Unit> {
    const { manifest, name } = declaration;
    const isSet = declaration.kind === 'ApplicationSet';
    const sources = isSet
      ? [await setSource(declaration, this.#side, this.#side.earlier?.get(key)?.sources[0])]
      : await applicationSources(manifest, this.#side);
    for (const { contents } of sources) contents.applications ||= this.#side.parents.has(key);
    const namespace = stringAt(manifest, 'spec', 'destination', 'namespace');
    const kind = isSet ? 'ApplicationSet' : 'Application';
    return { kind, key, name, cluster: destinationOf(declaration), namespace, declaration, parent, sources };
  }
}

/** Whether deleting the unit deletes what it made. */
export function cascades({ kind, declaration }: Unit): boolean {
  const finalizers = listAt(declaration?.manifest, 'metadata', 'finalizers');
  return kind !== 'Application' || finalizers.some((name) => String(name).startsWith('resources-finalizer.'));
}

function policyOf({ declaration }: Unit): string | undefined {
  return stringAt(declaration?.manifest, 'spec', 'syncPolicy', 'applicationsSync');
}

function destinationOf({ manifest }: RenderedObject): string {
  const server = stringAt(manifest, 'spec', 'destination', 'server');
  const name = stringAt(manifest, 'spec', 'destination', 'name') ?? server ?? IN_CLUSTER;
  return name === 'https://kubernetes.default.svc' ? IN_CLUSTER : name;
}

function filesOf({ sources }: Unit): string[] {
  return sources.flatMap(({ inputs }) => inputs().flatMap(({ files }) => files));
}

/** Whether the file that makes a package what it is, is among these. */
function isWithin(unit: Unit, files: ReadonlySet<string>): boolean {
  const directory = unit.sources[0]?.path;
  return filesOf(unit).some((file) => posix.dirname(file) === directory && isPackageFile(file) && files.has(file));
}
