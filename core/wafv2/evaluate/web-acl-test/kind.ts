import type { Outcome, TestKind } from '../../../analysis/test-kind.ts';
import type { Reporter } from '../../../problems.ts';
import { asSet, listed, sameValue, show, type Path } from '../../../values.ts';
import { webAcl } from '../../web-acl/kind.ts';
import { firewallOf } from '../firewall.ts';
import { deciderOf, judgeOf, type Ending, type Verdict } from '../judge.ts';
import { Matcher, type Trial } from '../matcher.ts';
import { bindingSpec } from '../referenced.ts';
import { bytesOf, type WebRequest } from '../request.ts';
import { DEFAULT_RULE, type Firewall, type Step } from '../steps.ts';
import { isUnknown } from '../truth.ts';
import { answersFrom, checkAssumptions } from './assumptions.ts';
import { webAclTestSpec, type Expected, type WebAclTestSpec } from './schema.ts';

export const webAclTest: TestKind<WebAclTestSpec> = {
  name: 'WebACLTest',
  description: 'Requests, and what a web ACL must do with each.',
  spec: webAclTestSpec,

  run(spec, context) {
    const { inventory, report } = context;
    const acl = bindingSpec(context.lookUp(webAcl, spec.webACL, ['spec', 'webACL']));
    const firewall = acl && firewallOf(acl, inventory);
    const arns = acl?.resourceARNs ?? [];
    const onlyAlbs = arns.length > 0 && arns.every((arn) => arn.includes(':elasticloadbalancing:'));
    const matcher = new Matcher();
    return spec.expect.map((expected, index) => {
      const { assume = {} } = expected;
      const request = requestOf(expected.request, ['spec', 'expect', index, 'request'], report);
      if (!firewall)
        return { result: 'unknown', detail: `the rules of ${show(spec.webACL)} are not in these manifests` };
      checkAssumptions(assume, firewall, ['spec', 'expect', index, 'assume'], report);
      if (onlyAlbs) request.resourceType ??= 'APPLICATION_LOAD_BALANCER';
      return outcomeOf(expected, firewall, { request, ...answersFrom(assume, firewall) }, matcher);
    });
  },

  implies({ spec, expected: now }, { spec: earlier, expected: was }) {
    const assumesNoMore = Object.entries(now.assume ?? {}).every(([name, value]) => was.assume?.[name] === value);
    const isSame = spec.webACL === earlier.webACL && now.action === was.action && sameValue(now.request, was.request);
    return isSame && assumesNoMore && (was.rule === undefined || `${now.rule}/`.startsWith(`${was.rule}/`));
  },
};

function requestOf(written: Expected['request'], path: Path, report: Reporter): WebRequest {
  const { headers: byName = {}, headerOrder, body, bodyBase64, ...rest } = written;
  if (body !== undefined && bodyBase64 !== undefined) {
    report.error([...path, 'bodyBase64'], 'cannot be set together with body', 'keep one of them');
  }
  const names = Object.keys(byName);
  if (headerOrder && !sameValue(headerOrder.toSorted(), names.toSorted())) {
    report.error([...path, 'headerOrder'], 'must name each of headers once', `order ${listed(names)}`);
  }
  const decoded = bodyBase64 === undefined ? null : Buffer.from(bodyBase64, 'base64').toString('latin1');
  return {
    method: 'GET',
    path: '/',
    query: '',
    fragment: null,
    ...rest,
    headers: (headerOrder ?? names).map((name) => ({ name, value: byName[name] })),
    // Kustomize sorts the keys of a mapping, so their order says nothing.
    isUnordered: !headerOrder && names.length > 1,
    body: body === undefined ? decoded : bytesOf(body),
  };
}

function describeEnding(ending: Ending): string {
  return `${ending.action} by ${ending.step ? `rule ${show(deciderOf(ending))}` : deciderOf(ending)}`;
}

function outcomeOf({ action, rule }: Expected, firewall: Firewall, trial: Trial, matcher: Matcher): Outcome {
  const verdict = judgeOf(firewall, matcher)(trial);
  const isExpected = (ending: Ending): boolean =>
    ending.action === action &&
    (rule === undefined || `${ending.step ? deciderOf(ending) : DEFAULT_RULE}/`.startsWith(`${rule}/`));
  const endings = asSet(verdict.map(describeEnding)).join(', or ');
  if (verdict.every(isExpected)) return { result: 'pass', detail: `the verdict is ${endings}` };

  const trace = traceOf(firewall, verdict, trial, matcher);
  const wanted = `expected ${action}${rule === undefined ? '' : ` by ${show(rule)}`}`;
  if (!verdict.some(isExpected)) return { result: 'fail', detail: `${wanted}, but the verdict is ${endings}`, trace };
  const last = verdict.at(-1) as Ending;
  const open = verdict.filter((ending) => isExpected(ending) !== isExpected(last));
  const doubts = [
    ...new Set(open.map((ending) => `rule ${show(deciderOf(ending))} may match, as ${ending.doubt?.why}`)),
  ];
  const advice = 'Give the missing fact in request, or answer for the rule in assume';
  return { result: 'unknown', detail: `${wanted}, but ${doubts.join('; ')}. ${advice}`, trace };
}

/** A line for each rule that runs, up to the one that decides. */
function traceOf({ steps, defaultAction }: Firewall, verdict: Verdict, trial: Trial, matcher: Matcher): string[] {
  const last = verdict.at(-1) as Ending;
  const describe = (step: Step): string => {
    if (step === last.step) return `${last.inner ? `${last.inner} ` : ''}matches, and decides: ${last.action}`;
    const doubt = verdict.find((ending) => ending.step === step)?.doubt;
    if (doubt) return `unknown, as ${doubt.why}`;
    if (step.type === 'group') return step.countsOnly ? 'only counts' : 'does not end the request';
    if (matcher.testOf(step.runs)(trial) === false) return 'does not run, as its group has stopped';
    const matches = matcher.testOf(step.matches)(trial);
    if (isUnknown(matches)) return `unknown, as ${matches.why}, but cannot end the request`;
    const labels = (step.source.RuleLabels ?? []).map(({ Name }) => `, adds the label ${Name}`).join('');
    return matches ? `matches${labels}, and the request goes on` : 'no match';
  };
  const ran = last.step ? steps.slice(0, steps.indexOf(last.step) + 1) : steps;
  return [
    ...ran.map((step) => `${step.name}: ${describe(step)}`),
    ...(last.step ? [] : [`the default action decides: ${defaultAction}`]),
  ];
}
