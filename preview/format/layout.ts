import { count } from '../../core/ec2/security-group/tally.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { groupedBy } from '../../core/values.ts';
import { preventsPreview } from '../codes.ts';
import { hasChanges, type Report } from '../report.ts';
import { acrossEnvironments } from './environments.ts';
import type { Cell, Section, Tone } from './section.ts';
import { SECTIONS } from './sections/all.ts';

/** A report as people read it, risks first, whatever it is then written in. */
export interface Layout {
  verdict: string;
  tone?: Tone;
  summary?: string;
  mode: Cell;
  sections: Section[];
  legend?: Cell;
}

export function layOut(report: Report): Layout {
  const shown = acrossEnvironments(report);
  const sections = SECTIONS.flatMap((section) => section(shown)).filter(({ rows }) => rows.length > 0);
  const hasStandIns = /<[A-Z]\w+ [\w./-]+>/.test(JSON.stringify(sections));
  const legend = [{ code: '<Kind namespace/name>' }, 'stands for an id that is not known yet.'];
  return {
    ...verdictOf({ ...report, findings: shown.findings }),
    mode: modeOf(report),
    sections,
    legend: hasStandIns ? legend : undefined,
  };
}

function verdictOf(report: Report): Pick<Layout, 'verdict' | 'tone' | 'summary'> {
  const { findings, changes, loadBalancers } = report;
  const isIncomplete = findings.some(({ code }) => preventsPreview(code));
  if (isIncomplete && !hasChanges(report)) return { verdict: 'no preview could be made', tone: 'error' };
  const risks = groupedBy(
    findings.filter(({ severity }) => severity !== 'note'),
    ({ severity }) => severity,
  );
  const counts = Array.from(risks, ([severity, same]) => count(same.length, severity)).join(', ');
  const tone = [...risks.keys()][0] as Tone | undefined;
  const scope = findings.some(({ code }) => code === 'left-out') ? ' from what was previewed' : '';
  if (!hasChanges(report)) return { verdict: counts ? `no calls to AWS, ${counts}` : `no effect in AWS${scope}`, tone };
  const calls = changes.reduce((sum, change) => sum + change.calls.length, 0);
  const held = changes.reduce((sum, change) => sum + change.held.length, 0);
  const actions = Array.from(
    groupedBy(changes, ({ action }) => action),
    ([action, same]) => `${same.length} to ${action}`,
  );
  const stalled = changes.find(
    ({ blocks, wave }) => wave !== null && blocks.some(({ reason }) => SEVERITY_OF[reason] !== 'waiting'),
  );
  const summary = [
    changes.length > 0 &&
      `${actions.join(', ')}: ${count(calls, 'AWS call')}${held > 0 ? `, and ${held} held back` : ''}.`,
    loadBalancers.length > 0 && `${count(loadBalancers.length, 'load balancer')} to change.`,
    stalled && `The sync would stop at wave ${stalled.wave}.`,
  ];
  const verdict = isIncomplete ? `incomplete, ${counts}` : counts || 'no errors or warnings';
  return { verdict, tone, summary: summary.filter(Boolean).join(' ') };
}

function modeOf(report: Report): Cell {
  const { mode, base, aws, awsByCluster, programs = {} } = report;
  const tools = Object.entries(programs).map(
    ([name, version]) => `${name === 'helm' ? 'Helm' : 'Kustomize'} ${version}`,
  );
  const rendered = tools.length > 0 ? [`(rendered with ${tools.join(' and ')})`] : [];
  if (mode === 'offline') return [{ word: 'Offline:' }, 'assumes that AWS matches', { code: base }, ...rendered];
  const readings = (awsByCluster ?? (aws ? [{ ...aws, cluster: undefined }] : [])).flatMap((reading, index): Cell => {
    const cluster = reading.cluster ?? reading.clusterId;
    const place = `${index > 0 ? 'and ' : ''}account ${reading.account} in ${reading.regions.join(', ')}`;
    return cluster ? [place, 'for cluster', { code: cluster }] : [place];
  });
  return [
    { word: 'Live:' },
    'reads',
    ...(readings.length > 0 ? readings : ['AWS']),
    'and compares with',
    { code: base },
    ...rendered,
  ];
}
