import type { Family } from '../../core/cidr.ts';
import type { Shift } from '../../core/network/changes.ts';
import { describeAddresses } from '../../core/network/describe.ts';
import { describeServices } from '../../core/network/ports.ts';
import { sameRanges } from '../../core/traffic/ranges.ts';
import { asSet, compact, groupedBy } from '../../core/values.ts';

/** Paths that one change gains or loses: from each end in `from` to each other end in `to`. */
export interface PathChange {
  effect: 'gained' | 'lost';
  /** False when the manifests leave the answer unknown before or after. */
  certain: boolean;
  from: string[];
  to: string[];
  ports: string;
  family: Family;
  /** The rule or route that decides now. */
  cause: string;
  file?: string;
  line?: number;
  cluster?: string;
}

export interface Grouped {
  row: PathChange;
  shifts: Shift[];
}

/** Alike paths as one row. Losses come first, then what the internet gains. */
export function rowsOf(all: readonly Shift[], cluster: string | undefined): Grouped[] {
  const alike = groupedBy(all, (shift) =>
    [
      shift.effect,
      shift.certain,
      shift.family,
      shift.services.join(),
      causeOf(shift),
      shift.from.type === 'internet',
    ].join('\n'),
  );
  const rank = ({ row, shifts: [first] }: Grouped): number =>
    (row.certain ? 0 : 4) +
    (row.effect === 'gained' && first?.from.type === 'internet' ? 0 : row.effect === 'lost' ? 1 : 2);
  return [...alike.values()]
    .flatMap(inBlocks)
    .map((shifts): Grouped => {
      const [first] = shifts as [Shift];
      const { effect, certain, family, services, cause } = first;
      const [from = [], to = []] = (['from', 'to'] as const).map((side) =>
        asSet(shifts.map((shift) => nameOf(shift, side))),
      );
      const facts = { effect, certain, from, to, ports: describeServices(services), family, cause: causeOf(first) };
      return { row: compact({ ...facts, ...cause?.resource?.origin?.(), cluster }), shifts };
    })
    .sort((a, b) => rank(a) - rank(b));
}

/** Puts together the clients that have the same servers. One that is a server too counts as its own. */
function inBlocks(shifts: Shift[]): Shift[][] {
  const servers = new Set(shifts.map((shift) => nameOf(shift, 'to')));
  const byClient = groupedBy(shifts, (shift) => nameOf(shift, 'from'));
  const blocks = groupedBy(byClient, ([client, own]) =>
    asSet([...own.map((shift) => nameOf(shift, 'to')), ...(servers.has(client) ? [client] : [])]).join('\n'),
  );
  return Array.from(blocks.values(), (block) => block.flatMap(([, own]) => own));
}

function nameOf(shift: Shift, side: 'from' | 'to'): string {
  const { [side]: site, family, addresses } = shift;
  const whole = site.after.addresses[family];
  if (site.type !== 'internet' || sameRanges(addresses, whole)) return site.title;
  return `${site.title} (${describeAddresses(addresses, whole)})`;
}

function causeOf({ cause, from, to }: Shift): string {
  if (cause) return cause.leg === 'reply' ? `for the reply, ${cause.text}` : cause.text;
  const fresh = [to, from].find(({ before }) => !before);
  return fresh ? 'an end is new' : 'it takes another way';
}
