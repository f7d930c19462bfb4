import { Option } from 'commander';
import { parseDuration } from '../core/duration.ts';
import { FEATURE_GATES, type FeatureGates } from '../core/lifecycle/policy.ts';
import * as is from './flag-values.ts';
import { list, toggle, value } from './options.ts';

const identifier = is.matching(/^[\w.-]{1,63}$/, 'Use at most 63 letters, digits, dots, dashes and underscores.');
const gateNames = Object.keys(FEATURE_GATES);

function gates(text: string, earlier: FeatureGates): FeatureGates {
  const gate = (name: string): string =>
    gateNames.includes(name) ? name : is.refuse(`${name} is not one of ${gateNames.join(', ')}.`);
  return { ...earlier, ...Object.fromEntries(is.listOf(is.pair(gate, is.boolean))(text)) };
}

function delay(text: string): number {
  return text === '0' || parseDuration(text) === 0 ? 0 : is.duration(text);
}

/** The flags behind `PolicyFlags`: those named, or else all. Every command that takes one reads it the same way. */
export function policyOptions(...only: string[]): Option[] {
  const options = [
    value('--cluster-id <name>', "the cluster's name in owner tags", identifier),
    value('--holder-id <uid>', 'the UID of kube-system, where the controller may not read it', identifier),
    list('--take-over-from <uids>', 'holders whose resources this cluster may take', identifier),
    value('--deletion-policy <policy>', 'delete or retain', is.oneOf('delete', 'retain'), 'delete'),
    list('--kept-rule-markers <prefixes>', "descriptions of another controller's rules", String, 'elbv2.k8s.aws/'),
    list('--adoption-namespaces <names>', 'only these may adopt (default: all)', is.namespace).default(undefined),
    toggle('--enable-cross-namespace', 'allow references and exports across namespaces', true),
    toggle('--enable-carm', 'give namespaces roles from the role maps', true),
    toggle('--require-role', "never use the controller's own credentials for an object"),
    list(
      '--own-credentials-namespaces <names>',
      "may use the controller's credentials beside or after a role",
      is.namespace,
    ),
    new Option('--feature-gates <name=boolean>', gateNames.join(', '))
      .argParser(gates)
      .default(FEATURE_GATES, 'the first three'),
    value('--system-namespace <name>', 'where the role maps are (default: ack-system)', is.namespace),
    value('--release-delay <duration>', 'how long an Elastic IP outlives its object', delay, '5m'),
    value('--max-keep-drift <duration>', 'the longest that ackord/keep-drift-until lasts; 0 forbids it', delay, '24h'),
  ];
  return options
    .filter(({ long = '' }) => only.length === 0 || only.includes(long))
    .map((option) => option.helpGroup('Policy, the same for the controller and the preview:'));
}
