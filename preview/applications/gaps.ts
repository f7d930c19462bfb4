import { asSet, groupedBy, listed, stableJson } from '../../core/values.ts';
import { identityOf, reportMisfits } from '../../plugin/objects.ts';
import type { Problem } from '../../plugin/problems.ts';
import type { Code } from '../codes.ts';
import { generalFinding, problemFinding } from '../findings.ts';
import type { Finding } from '../report.ts';
import { argument } from '../shell.ts';
import { couldMatter } from './contents.ts';
import { cascades } from './discover.ts';
import type { Member, Outcome, Renders } from './side-render.ts';
import { titleOfUnit } from './unit.ts';

/** All that the renders have to say, and above all what they could not see. */
export function renderFindings(renders: Renders): Finding[] {
  const { base, head } = renders;
  const findings = [
    ...head.members.flatMap((member) => headFindings(member, renders)),
    ...base.members.flatMap((member) => baseFindings(member, renders)),
    ...declaredTwice(renders),
    ...misfits(renders),
    ...excluded(renders),
  ];
  // A fault in a shared file is found once for each Application that reads it.
  return [...new Map(findings.map((found) => [stableJson(found), found])).values()];
}

function headFindings(member: Member, { base, head }: Renders): Finding[] {
  const outcome = head.outcomeOf(member);
  const earlier = base.counterpartOf(member);
  if (!outcome || ![member, earlier].some((one) => one && couldMatter(one.source.contents))) return [];
  if (member.unit.kind !== 'path' && base.shares(member)) {
    const [error] = member.source.contents.ours && member.unit.kind === 'Application' ? errorsIn(outcome) : [];
    const message = `${titleOfUnit(member.unit)} is unchanged, and what it declares is out of sight: ${error?.message}`;
    return error && outcome.objects.length === 0 ? [generalFinding('assumed', message)] : [];
  }
  const old = new Set(base.outcomeOf(earlier)?.problems.map(gistOf));
  const warnings = outcome.problems.filter((problem) => problem.severity === 'warning' && !old.has(gistOf(problem)));
  const code = outcome.failure === 'unavailable' ? 'source-not-previewed' : 'invalid-manifest';
  // A source that plainly holds our kinds is to be mended, not left out.
  const mayLeaveOut = outcome.failure === 'unavailable' || ![member, earlier].some((one) => one?.source.contents.ours);
  return [
    ...errorsIn(outcome).map((problem) => located(code, mayLeaveOut ? withWayOut(problem, member) : problem, member)),
    ...(member.source.contents.ours ? warnings : []).map((problem) => located('manifest-warning', problem, member)),
  ];
}

function baseFindings(member: Member, { base, head }: Renders): Finding[] {
  const outcome = base.outcomeOf(member);
  const [problem] = outcome ? errorsIn(outcome) : [];
  const later = head.counterpartOf(member);
  if (!outcome || !problem || head.shares(member) || head.outcomeOf(later)?.failure) return [];
  const staysInCluster = !head.units.has(member.unit.key) && !cascades(member.unit);
  if (staysInCluster || !couldMatter(member.source.contents)) return [];
  // A head that renders would show that the fetch works here. Without one, Argo CD may well have applied the base.
  const isOutOfReach = !later && !outcome.lastGood && member.source.fetches;
  return brokenBase(problem, isOutOfReach ? { ...outcome, failure: 'unavailable' } : outcome, later ?? member);
}

function brokenBase(problem: Problem, outcome: Outcome, member: Member): Finding[] {
  const inBase = { ...problem, message: `in the base, ${problem.message.replace(/\.$/, '')}` };
  if (outcome.failure === 'unavailable') return [located('source-not-previewed', withWayOut(inBase, member), member)];
  if (outcome.failure === 'absent' && !outcome.lastGood) return [];
  const instead = outcome.lastGood
    ? `The change is compared with ${outcome.lastGood.slice(0, 12)}, the last commit that renders`
    : 'No earlier commit at hand renders, so all is shown as created, and what the change removes is not seen';
  return [located('invalid-base', { ...inBase, message: `${inBase.message}. ${instead}.`, fix: undefined }, member)];
}

function errorsIn({ problems }: Pick<Outcome, 'problems'>): Problem[] {
  return problems.filter(({ severity }) => severity === 'error');
}

function gistOf({ object, message }: Problem): string {
  return `${object} ${message}`;
}

export function withWayOut(problem: Problem, { unit }: Member): Problem {
  if (unit.kind === 'path') return problem;
  const exclude = `if it holds none of our kinds, pass --exclude-app ${argument(unit.name ?? '')}`;
  return { ...problem, fix: problem.fix ? `${problem.fix}. Or, ${exclude}` : exclude };
}

/** A problem in a file of the change is shown there. Any other is shown at the Application that leads to it. */
export function located(code: Code, problem: Problem, { source, unit }: Member): Finding {
  const isPinned = source.inputs().some(({ tree }) => tree.commit);
  if (unit.kind === 'path' || (problem.file && !isPinned)) return problemFinding(code, problem);
  const { message } = problemFinding(code, problem);
  const at = problem.file && source.revision ? ` at ${source.revision}` : '';
  return { ...generalFinding(code, `${titleOfUnit(unit)}${at}: ${message}`), ...unit.declaration?.originOf() };
}

function declaredTwice({ base, head }: Renders): Finding[] {
  const declarers = new Map<string, Member>();
  const rendered = head.members.filter((member) => !head.outcomeOf(member)?.failure);
  return rendered.flatMap((member) =>
    (head.outcomeOf(member)?.objects ?? []).flatMap((object) => {
      if (!object.managed) return [];
      const key = `${member.unit.cluster} ${identityOf(object)}`;
      const other = declarers.get(key) ?? member;
      declarers.set(key, other);
      if (other.unit === member.unit || (base.shares(member) && base.shares(other))) return [];
      const message = `${titleOfUnit(other.unit)} declares ${object.kind} ${object.namespace}/${object.name} too, for the same cluster`;
      const fix = 'remove one. If they belong to different instances of Argo CD, preview each with its own --app';
      return located('source-not-previewed', { severity: 'error', message, fix }, member);
    }),
  );
}

/** A render checks the references within its source. These are the new faults in those between sources. */
function misfits({ base, head }: Renders): Finding[] {
  const rendered = head.members.filter((member) => head.outcomeOf(member)?.objects.some(({ managed }) => managed));
  return [...groupedBy(rendered, ({ unit }) => unit.cluster)].flatMap(([cluster, members]) => {
    if (members.length < 2) return [];
    const [before, after]: [Problem[], Problem[]] = [[], []];
    const earlier = base.members.filter((member) => member.unit.cluster === cluster && !head.shares(member));
    reportMisfits(
      members.flatMap((member) => head.outcomeOf(member)?.objects ?? []),
      after,
    );
    if (after.length === 0) return [];
    const kept = members
      .filter((member) => base.shares(member))
      .flatMap((member) => head.outcomeOf(member)?.objects ?? []);
    reportMisfits([...kept, ...earlier.flatMap((member) => base.outcomeOf(member)?.objects ?? [])], before);
    const old = new Set(before.map(gistOf));
    return errorsIn({ problems: after })
      .filter((problem) => !old.has(gistOf(problem)))
      .map((problem) => problemFinding('invalid-manifest', problem));
  });
}

function excluded({ base, head }: Renders): Finding[] {
  const changed = [
    ...head.members.filter((one) => !base.shares(one)),
    ...base.members.filter((one) => !head.shares(one)),
  ];
  const names = asSet(changed.filter(({ unit }) => head.isExcluded(unit)).map(({ unit }) => titleOfUnit(unit)));
  return names.length > 0
    ? [generalFinding('left-out', `Changed, and left out by --exclude-app: ${listed(names)}.`)]
    : [];
}
