import type { Facts } from '../../plan/context.ts';
import { isCidr, mayOverlap, type Entry } from './entries.ts';
import { FAMILIES, usageOf } from './quota.ts';

export type Move =
  { type: 'revoke' | 'authorize'; entries: Entry[] } | { type: 'modify'; pairs: { from: Entry; to: Entry }[] };

/**
 * Orders the changes to one direction of a group so that no traffic allowed before and after is dropped between: an
 * entry leaves only once every wanted entry that may share traffic with it is in.
 */
export class Schedule {
  readonly moves: Move[] = [];
  readonly present: Set<Entry>;
  readonly missing: Set<Entry>;
  /** Each entry still to be removed, with the missing entries that may share traffic with it. */
  readonly #successors: Map<Entry, Entry[]>;
  readonly #facts: Facts;

  constructor(change: { present: Entry[]; missing: Entry[]; unwanted: Entry[] }, facts: Facts) {
    this.present = new Set(change.present);
    this.missing = new Set(change.missing);
    this.#successors = new Map(
      change.unwanted.map((old) => [old, change.missing.filter((entry) => mayOverlap(old, entry))]),
    );
    this.#facts = facts;
    this.#revokeUnneeded();
  }

  get unwanted(): Entry[] {
    return [...this.#successors.keys()];
  }

  /** Whether the group stays within the quota, or at least gets no fuller, in each family. */
  fits(quota: number, added: Iterable<Entry>, removed: Iterable<Entry> = []): boolean {
    const [now, adding, removing] = [this.present, added, removed].map((entries) => usageOf(entries, this.#facts));
    return FAMILIES.every((family) => {
      const growth = (adding?.[family] ?? 0) - (removing?.[family] ?? 0);
      return adding?.[family] === 0 || (now?.[family] ?? 0) + growth <= quota;
    });
  }

  /** Schedules all that is left without passing the quota. False when that cannot be done without a gap. */
  complete(quota: number): boolean {
    while (!this.fits(quota, this.missing)) {
      if (!this.#modifyOne(quota) && !this.#makeWayForOne(quota)) return false;
    }
    // CIDRs go in a call of their own, so they never wait for a reference or fall with a costly list.
    this.#authorize([...this.missing].filter(isCidr));
    this.#authorize([...this.missing]);
    return true;
  }

  #waitingFor(old: Entry): Entry[] {
    return (this.#successors.get(old) ?? []).filter((entry) => this.missing.has(entry));
  }

  #revokeUnneeded(): void {
    const entries = this.unwanted.filter((old) => this.#waitingFor(old).length === 0);
    for (const old of entries) this.#drop(old);
    if (entries.length > 0) this.moves.push({ type: 'revoke', entries });
  }

  #drop(old: Entry): void {
    this.present.delete(old);
    this.#successors.delete(old);
  }

  #take(entry: Entry): void {
    this.missing.delete(entry);
    this.present.add(entry);
  }

  #authorize(entries: Entry[]): void {
    if (entries.length === 0) return;
    for (const entry of entries) this.#take(entry);
    this.moves.push({ type: 'authorize', entries });
    this.#revokeUnneeded();
  }

  /** Turns an entry into its only successor under the same rule id, which needs no spare slot. */
  #modifyOne(quota: number): boolean {
    for (const from of this.unwanted) {
      const [to, ...others] = this.#waitingFor(from);
      if (!to || others.length > 0 || !canBecome(from, to) || !this.fits(quota, [to], [from])) continue;
      this.#drop(from);
      this.#take(to);
      const last = this.moves.at(-1);
      if (last?.type === 'modify') last.pairs.push({ from, to });
      else this.moves.push({ type: 'modify', pairs: [{ from, to }] });
      this.#revokeUnneeded();
      return true;
    }
    return false;
  }

  /** Adds the successors of one entry, or all but one that it can then become. */
  #makeWayForOne(quota: number): boolean {
    for (const old of this.unwanted) {
      const successors = this.#waitingFor(old);
      const last = successors.findLast((entry) => canBecome(old, entry));
      const options = [successors, successors.filter((entry) => entry !== last)];
      const entries = options.find((option) => option.length > 0 && this.fits(quota, option));
      if (!entries) continue;
      this.#authorize(entries);
      return true;
    }
    return false;
  }
}

/** AWS cannot change a rule's kind of peer, and the call has no field for another account. */
function canBecome(from: Entry, to: Entry): boolean {
  return from.peerType === to.peerType && (!to.account || to.peer === from.peer);
}
