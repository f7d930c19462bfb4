import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { OUTCOMES } from '../../controller/ingress/record.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { projectPath } from '../sandbox/paths.ts';
import { productSources } from './sources.ts';

/** The names that head the rows under a heading. A row counts only if each of its cells says something. */
function documented(heading: string, page = 'conditions'): string[] {
  const sections = readFileSync(projectPath(`docs/${page}.md`), 'utf8').split(/^## /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`)) ?? '';
  return [...section.matchAll(/^\| `(\w+)` +(\| +[^|\s][^|]*){2,}\|$/gm)].map(([, name]) => name!).sort();
}

test.for([
  ['waiting', 'Waiting'],
  ['stalled', 'Stalled'],
  ['terminal', 'Terminal'],
  ['paused', 'Paused'],
])('docs/conditions.md explains exactly the %s reasons', ([severity, heading]) => {
  const reasons = Object.entries(SEVERITY_OF).flatMap(([reason, its]) => (its === severity ? reason : []));
  expect(documented(heading!)).toEqual(reasons.sort());
});

test('docs/conditions.md explains exactly the other reasons that the code gives', () => {
  const given = [...productSources().matchAll(/\breason: (?:\w+ \? '(\w+)' : )?'([A-Z]\w+)'/g)].flatMap((match) =>
    match.slice(1),
  );
  const others = new Set(given.filter((reason) => reason && !(reason in SEVERITY_OF)));
  expect(new Set([...documented('Events'), ...documented('Other reasons')])).toEqual(others);
});

test('docs/ingress-health.md explains exactly the outcomes', () => {
  expect(documented('Outcomes', 'ingress-health')).toEqual([...OUTCOMES].sort());
});
