import type { Report } from '../../report.ts';
import type { Section } from '../section.ts';

export function findingsSection({ findings }: Report): Section {
  const rows = findings.map(({ severity, code, message }) => [
    [{ word: severity, tone: severity }, { word: code }],
    [message],
  ]);
  return { title: 'Findings', rows };
}
