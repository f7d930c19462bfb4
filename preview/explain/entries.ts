import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import type { Kind, TaggedSpec } from '../../core/kind.ts';
import { ipSet } from '../../core/wafv2/ip-set.ts';
import { regexPatternSet } from '../../core/wafv2/regex-pattern-set.ts';
import type { Effects, Entries } from '../report.ts';
import type { ChangeSet } from '../change-set.ts';

/** What enters and leaves each prefix list, IP set and regex set that stays or is new. */
export function explainEntries(changeSet: ChangeSet): Partial<Effects> {
  const rowsOf = <Spec extends TaggedSpec, Raw>(
    kind: Kind<Spec, Raw>,
    entriesOf: (spec: Spec) => string[],
  ): Entries[] =>
    changeSet.changed(kind).flatMap(({ named, before, after }) => {
      if (!after) return [];
      const [earlier, later] = [new Set(before && entriesOf(before)), new Set(entriesOf(after))];
      const added = [...later].filter((entry) => !earlier.has(entry));
      const removed = [...earlier].filter((entry) => !later.has(entry));
      return added.length + removed.length > 0 ? { ...named, added, removed } : [];
    });
  return {
    entries: [
      ...rowsOf(managedPrefixList, ({ entries = [] }) => entries.map(({ cidr }) => cidr)),
      ...rowsOf(ipSet, ({ addresses }) => addresses),
      ...rowsOf(regexPatternSet, ({ regularExpressionList = [] }) =>
        (regularExpressionList as { regexString: string }[]).map(({ regexString }) => regexString),
      ),
    ],
  };
}
