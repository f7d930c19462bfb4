import type { Report, WafRule } from '../../report.ts';
import { resource, withoutRepeats, type Cell, type Section } from '../section.ts';

export function wafSection({ waf }: Report): Section {
  const linesOf = ({ field, before, after }: WafRule['fields'][number]): Cell[] => {
    if (before === undefined || after === undefined || before === after) {
      return [[field, ...(after === undefined ? ['was'] : []), { code: before ?? after ?? '' }]];
    }
    if (before.length + after.length <= 60) return [[field, { code: before }, '→', { code: after }]];
    return [
      [field, 'was', { code: before }],
      [field, 'now', { code: after }],
    ];
  };
  const rows = waf.flatMap((row) => {
    const rule: Cell = row.rule === undefined ? [] : [{ word: row.change, tone: row.change }, { code: row.rule }];
    return row.fields.flatMap(linesOf).map((line) => [resource(row), rule, line]);
  });
  return { title: 'WAF rules', columns: ['Resource', 'Rule', 'Change'], rows: withoutRepeats(rows, 2) };
}
