import { firewallOf } from '../../core/wafv2/evaluate/firewall.ts';
import { actionOf, deciderOf, judgeOf } from '../../core/wafv2/evaluate/judge.ts';
import { Matcher } from '../../core/wafv2/evaluate/matcher.ts';
import type { WebRequest } from '../../core/wafv2/evaluate/request.ts';
import type { Firewall } from '../../core/wafv2/evaluate/steps.ts';
import { webAcl as webAclKind } from '../../core/wafv2/web-acl/kind.ts';
import { formatProblem } from '../../plugin/problems.ts';
import { renderFiles } from '../../plugin/render.ts';
import { inventoryOf } from '../../plugin/tests/inventory.ts';
import type { KubeObject } from './kube.ts';
import { ref } from './manifests.ts';
import { rule, webAcl } from './waf.ts';

export const PATH = { uriPath: {} };
export const header = (name: string) => ({ singleHeader: { name } });

export const inspecting = (fieldToMatch: KubeObject, ...types: string[]) => ({
  fieldToMatch,
  textTransformations: (types.length > 0 ? types : ['NONE']).map((type, priority) => ({ priority, type })),
});

const text =
  (positionalConstraint: string) =>
  (searchText: string, field: KubeObject = PATH, ...types: string[]) => ({
    byteMatchStatement: { searchText, positionalConstraint, ...inspecting(field, ...types) },
  });
export const is = text('EXACTLY');
export const startsWith = text('STARTS_WITH');
export const endsWith = text('ENDS_WITH');
export const contains = text('CONTAINS');
export const hasWord = text('CONTAINS_WORD');

export const size = (comparisonOperator: string, size: number, field: KubeObject = PATH) => ({
  sizeConstraintStatement: { comparisonOperator, size, ...inspecting(field) },
});
export const regex = (regexString: string, field: KubeObject = PATH) => ({
  regexMatchStatement: { regexString, ...inspecting(field) },
});
export const inPatterns = (name: string, field: KubeObject = PATH) => ({
  regexPatternSetReferenceStatement: { regexPatternSetRef: ref(name), ...inspecting(field) },
});
export const sqli = (field: KubeObject = { queryString: {} }, sensitivityLevel?: string) => ({
  sqliMatchStatement: { ...inspecting(field), sensitivityLevel },
});
export const and = (...statements: KubeObject[]) => ({ andStatement: { statements } });
export const or = (...statements: KubeObject[]) => ({ orStatement: { statements } });
export const not = (statement: KubeObject) => ({ notStatement: { statement } });
export const label = (key: string, scope = 'LABEL') => ({ labelMatchStatement: { scope, key } });
export const rate = (limit: number, more = {}) => ({ rateBasedStatement: { limit, aggregateKeyType: 'IP', ...more } });
export const group = (name: string, more = {}) => ({
  ruleGroupReferenceStatement: { ruleGroupRef: ref(name), ...more },
});
export const managed = (more = {}) => ({
  managedRuleGroupStatement: { vendorName: 'AWS', name: 'AWSManagedRulesCommonRuleSet', ...more },
});
export const overriding = (actions: Record<string, string>) => ({
  ruleActionOverrides: Object.entries(actions).map(([name, action]) => ({ name, actionToUse: { [action]: {} } })),
});

/** A rule that takes its priority from its place in `inOrder`. */
const doing =
  (action: string) =>
  (name: string, statement: KubeObject, ...labels: string[]) =>
    rule(name, 0, statement, { action: { [action]: {} }, ruleLabels: labels.map((name) => ({ name })) });
export const [allow, block, count, captcha, challenge] = ['allow', 'block', 'count', 'captcha', 'challenge'].map(doing);
export const enforce = (name: string, statement: KubeObject) => rule(name, 0, statement);
export const countGroup = (name: string, statement: KubeObject) =>
  rule(name, 0, statement, { overrideAction: { count: {} } });

export const inOrder = (...rules: KubeObject[]) => ({ rules: rules.map((rule, priority) => ({ ...rule, priority })) });
export const site = (...rules: KubeObject[]) => webAcl('site', inOrder(...rules));
export const closedSite = (...rules: KubeObject[]) =>
  webAcl('site', { ...inOrder(...rules), defaultAction: { block: {} } });

/** The firewall of the first web ACL among some manifests. */
export function firewallIn(...objects: KubeObject[]): Firewall {
  const rendered = renderFiles(
    objects.map((object, index) => ({ name: `${index}.json`, text: JSON.stringify(object), role: 'given' })),
  );
  if (!rendered.ok) throw new Error(rendered.problems.map(formatProblem).join('\n'));
  const inventory = inventoryOf(rendered.objects);
  return firewallOf(inventory.ofKind(webAclKind)[0].spec!, inventory);
}

export type Asked = Partial<Omit<WebRequest, 'headers'>> & { headers?: Record<string, string> | [string, string][] };

export function requestOf({ headers = {}, ...rest }: Asked): WebRequest {
  const pairs = Array.isArray(headers) ? headers : Object.entries(headers);
  const blank = { method: 'GET', path: '/', query: '', fragment: null, body: null };
  return { ...blank, ...rest, headers: pairs.map(([name, value]) => ({ name, value })) };
}

/** Such as `block by admin`, or `unknown`. */
export function verdictOn(firewall: Firewall, asked: Asked): string {
  const verdict = judgeOf(firewall, new Matcher())({ request: requestOf(asked) });
  return actionOf(verdict) ? `${actionOf(verdict)} by ${deciderOf(verdict.at(-1)!)}` : 'unknown';
}
