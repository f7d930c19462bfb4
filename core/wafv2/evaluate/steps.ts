import type { Rule as AwsRule } from '@aws-sdk/client-wafv2';
import { remembered } from '../../remembered.ts';
import { asSet, digest } from '../../values.ts';
import { ALWAYS, NEVER, not, opaque, type Condition, type LabelKey } from './conditions.ts';
import type { Context, Labeller } from './labels.ts';
import type { Action, Published } from './managed-groups.ts';

export type Tokens = Record<'captcha' | 'challenge', Condition>;

export interface Placed {
  /** Of the web ACL's rule, followed by a slash and the group's for a rule in a group. */
  name: string;
  /** The web ACL's rule, which logs and tests name. */
  outer: AwsRule;
  /** Whether its group is overridden to count. */
  countsOnly: boolean;
  tokens: Tokens;
  /** The labels that it reads, and how many labellers had run by then. */
  reads: { key: LabelKey; context: Context; after: number }[];
}

/** A rule whose statement the manifests have, in the web ACL or in one of its groups. */
export interface Rule extends Placed {
  type: 'rule';
  source: AwsRule;
  /** The group's name in AWS. */
  group?: string;
  /** After the overrides of single rules. */
  action: Action;
  matches: Condition;
  /** False once an earlier rule has ended a group that only counts. */
  runs: Condition;
  /** When it ends the request. */
  ends: Condition;
}

/** A group whose rules the manifests lack: a managed one, or one that is declared elsewhere. */
export interface ClosedGroup extends Placed, Published {
  type: 'group';
  /** Equal for groups with the same rules and settings, whatever their overrides and scope. */
  identity: string;
  /** `Vendor#Name` or the group's name, as in logs. */
  group: string;
  scope: Condition;
  overrides: ReadonlyMap<string, Action>;
  cutShort?: string;
}

export type Step = Rule | ClosedGroup;

/** A web ACL as the steps that a request takes, in order. */
export interface Firewall {
  steps: Step[];
  defaultAction: 'allow' | 'block';
  labellers: Labeller[];
}

/** When a request that matches a rule with this action goes no further. */
export function endsWith(action: Action, tokens: Tokens): Condition {
  if (action === 'captcha' || action === 'challenge') return not(tokens[action]);
  if (action === 'monetize') return opaque('only AWS knows whether a request is paid for');
  if (action === 'allow' || action === 'block') return ALWAYS;
  return action === 'count' ? NEVER : opaque(`this version of ackord cannot judge the action ${String(action)}`);
}

const signatures = new WeakMap<Step, string>();

/** Equal for steps that do the same to every request that reaches them. */
export function signatureOf(step: Step): string {
  return remembered(signatures, step, () => {
    if (step.type === 'rule') return digest([step.action, step.countsOnly, step.matches.key, step.ends.key]);
    const { identity, countsOnly, scope, overrides, tokens } = step;
    return digest([identity, countsOnly, scope.key, asSet([...overrides]), tokens.captcha.key, tokens.challenge.key]);
  });
}

export function sameFirewall(a: Firewall, b: Firewall): boolean {
  const [first, second] = [a, b].map(({ defaultAction, steps }) => [defaultAction, ...steps.map(signatureOf)].join());
  return first === second;
}

/** What logs call the default action. */
export const DEFAULT_RULE = 'Default_Action';
