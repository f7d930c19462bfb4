import { FAMILIES } from '../../cidr.ts';
import type { Facts } from '../../plan/context.ts';
import { remembered } from '../../remembered.ts';
import { packetsOverlap, unitePackets, type Packets } from '../../traffic/packets.ts';
import { isCidr, packetsAtMost, type Entry } from './entries.ts';
import { usageOf, type Usage } from './quota.ts';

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
  readonly #unwanted: Set<Entry>;
  readonly #facts: Facts;
  readonly #usage: Usage;
  readonly #packets = new Map<Entry, Packets>();
  /** The missing entries that may share traffic with each unwanted one. Only a full group needs these pairs. */
  readonly #successors = new Map<Entry, Entry[]>();

  constructor(change: { present: Entry[]; missing: Entry[]; unwanted: Entry[] }, facts: Facts) {
    this.present = new Set(change.present);
    this.missing = new Set(change.missing);
    this.#unwanted = new Set(change.unwanted);
    this.#facts = facts;
    this.#usage = usageOf(this.present, facts);
    this.#revokeUnneeded();
  }

  get unwanted(): Entry[] {
    return [...this.#unwanted];
  }

  /** Whether the group stays within the quota, or at least gets no fuller, in each family. */
  fits(quota: number, added: Iterable<Entry>, removed: Iterable<Entry> = []): boolean {
    const [adding, removing] = [usageOf(added, this.#facts), usageOf(removed, this.#facts)];
    return FAMILIES.every(
      (family) => adding[family] === 0 || this.#usage[family] + adding[family] - removing[family] <= quota,
    );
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

  #packetsOf(entry: Entry): Packets {
    return remembered(this.#packets, entry, packetsAtMost);
  }

  #successorsOf(old: Entry): Entry[] {
    return remembered(this.#successors, old, () => {
      const packets = this.#packetsOf(old);
      return [...this.missing].filter((entry) => packetsOverlap(packets, this.#packetsOf(entry)));
    });
  }

  #waitingFor(old: Entry): Entry[] {
    return this.#successorsOf(old).filter((entry) => this.missing.has(entry));
  }

  #revokeUnneeded(): void {
    if (this.#unwanted.size === 0) return;
    const entries = this.#successors.size > 0 ? this.#withoutSuccessors() : this.#apartFromMissing();
    for (const old of entries) this.#drop(old);
    if (entries.length > 0) this.moves.push({ type: 'revoke', entries });
  }

  #withoutSuccessors(): Entry[] {
    return this.unwanted.filter((old) => !this.#successorsOf(old).some((entry) => this.missing.has(entry)));
  }

  /** The same entries as `#withoutSuccessors` gives, found without comparing pairs. */
  #apartFromMissing(): Entry[] {
    const coming = unitePackets(Array.from(this.missing, (entry) => this.#packetsOf(entry)));
    return this.unwanted.filter((old) => !packetsOverlap(this.#packetsOf(old), coming));
  }

  #drop(old: Entry): void {
    this.#unwanted.delete(old);
    if (this.present.delete(old)) this.#count(old, -1);
  }

  #take(entry: Entry): void {
    this.missing.delete(entry);
    this.present.add(entry);
    this.#count(entry, 1);
  }

  #count(entry: Entry, sign: 1 | -1): void {
    const usage = usageOf([entry], this.#facts);
    for (const family of FAMILIES) this.#usage[family] += sign * usage[family];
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
