import type { RenderedObject } from '../../plugin/objects.ts';
import { compileGlob } from '../../plugin/sources/glob.ts';
import { discover, type Roots } from './discover.ts';
import type { Side } from './side.ts';
import { lineOf, type Reading, type Source, type Unit } from './unit.ts';

/** A source, with its unit. */
export interface Member {
  source: Source;
  unit: Unit;
}

export interface Renders {
  base: SideRender;
  head: SideRender;
}

/** What a source renders. If it fails, `objects` are what the cluster still has from it. */
export interface Outcome extends Reading {
  /** The earlier commit that those are from. */
  lastGood?: string;
}

export type StandIn = (member: Member, failed: Reading) => Promise<Pick<Outcome, 'objects' | 'lastGood'> | undefined>;

/** The units of one side, and those of their sources that have been rendered so far. */
export class SideRender {
  readonly side: Side;
  units: ReadonlyMap<string, Unit> = new Map();
  members: readonly Member[] = [];
  readonly #outcomes = new Map<Source, Outcome>();
  readonly #pending = new Map<Source, Promise<RenderedObject[]>>();
  readonly #excluded: RegExp[];
  readonly #standIn?: StandIn;
  readonly #inBase: ReadonlySet<string>;
  #fingerprints = new Set<string>();

  private constructor(side: Side, excluded: readonly string[], standIn?: StandIn) {
    this.side = side;
    this.#excluded = excluded.map((pattern) => compileGlob(pattern));
    this.#standIn = standIn;
    this.#inBase = fingerprintsOf(side.earlier ?? new Map());
  }

  static async open(roots: Roots, side: Side, excluded: readonly string[], standIn?: StandIn): Promise<SideRender> {
    const opened = new SideRender(side, excluded, standIn);
    opened.units = await discover(roots, side, (source, unit) => opened.take({ source, unit }));
    opened.members = [...opened.units.values()].flatMap((unit) => unit.sources.map((source) => ({ source, unit })));
    opened.#fingerprints = fingerprintsOf(opened.units);
    return opened;
  }

  /** Whether this side has the source, with the same inputs. */
  shares({ source }: Member): boolean {
    return this.#fingerprints.has(source.fingerprint);
  }

  /** This side's version of a source of another side. */
  counterpartOf({ source, unit: { key, sources } }: Member): Member | undefined {
    const unit = this.units.get(key);
    const own =
      unit?.sources.find(({ fingerprint }) => fingerprint === source.fingerprint) ??
      unit?.sources.find(({ path }) => path === source.path) ??
      unit?.sources.find(({ path }) => !sources.some((other) => other.path === path));
    return unit && own && { source: own, unit };
  }

  isExcluded(unit: Unit): boolean {
    return [...lineOf(unit)].some(
      ({ kind, name = '' }) => kind !== 'path' && this.#excluded.some((glob) => glob.test(name)),
    );
  }

  /** Undefined for a source that has not been rendered. */
  outcomeOf(member: Member | undefined): Outcome | undefined {
    return member && this.#outcomes.get(member.source);
  }

  take(member: Member): Promise<RenderedObject[]> {
    const objects = this.#pending.get(member.source) ?? this.#render(member);
    this.#pending.set(member.source, objects);
    return objects;
  }

  async takeAll(members: readonly Member[]): Promise<RenderedObject[]> {
    return (await Promise.all(members.map((member) => this.take(member)))).flat();
  }

  /** Renders every source that names our kinds. */
  async takeOurs(): Promise<void> {
    await this.takeAll(this.members.filter(({ source }) => source.contents.ours));
  }

  async #render(member: Member): Promise<RenderedObject[]> {
    const { source, unit } = member;
    if (this.isExcluded(unit)) return [];
    const reading = await source.read(this.side.isMerged || this.#inBase.has(source.fingerprint));
    const outcome = { ...reading, ...(reading.failure && (await this.#standIn?.(member, reading))) };
    this.#outcomes.set(source, outcome);
    return outcome.objects;
  }
}

function fingerprintsOf(units: ReadonlyMap<string, Unit>): Set<string> {
  return new Set([...units.values()].flatMap(({ sources }) => sources.map(({ fingerprint }) => fingerprint)));
}
