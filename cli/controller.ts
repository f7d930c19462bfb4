import { Command, type Option } from 'commander';
import type { ControllerFlags } from '../controller/flags.ts';
import * as is from './flag-values.ts';
import { duration, list, toggle, value } from './options.ts';
import { policyOptions } from './policy-options.ts';
import { DEFAULT_SHARD } from '../core/shards.ts';

const ACK_TAGS =
  'services.k8s.aws/controller-version=%CONTROLLER_SERVICE%-%CONTROLLER_VERSION%,services.k8s.aws/namespace=%K8S_NAMESPACE%';

const AFTER_HELP = `
ACK's other flags are accepted, and have no effect.

Examples:
  ackord controller --cluster-id prod --aws-region eu-west-1 --dry-run
  ackord controller --cluster-id prod --enable-leader-election --watch-namespace network`;

const objectName = is.matching(/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/, 'That is not the name of an object.');
const shardName = is.matching(
  /^[a-z]([a-z\d-]{0,38}[a-z\d])?$/,
  'A shard has a name like edge-1, of at most 40 characters.',
);
const tagKey = is.matching(/^(?!ackord\/|aws:).{1,128}$/i, 'A key has at most 128 characters, and no reserved prefix.');
const tagValue = is.matching(/^.{0,256}$/, 'A value has at most 256 characters.');

function logLevel(text: string): string {
  return is.oneOf('debug', 'info', 'warn', 'error', 'fatal')(text.replace(/^d?panic$/i, 'fatal'));
}

const OPTIONS: Record<string, Option[]> = {
  'Looking first:': [
    toggle('--dry-run', 'print what would be done to every object, write nothing, and exit'),
    value('-o, --output <format>', 'text or json, for --dry-run', is.oneOf('text', 'json'), 'text'),
  ],
  'What it manages:': [
    list('--watch-namespace <names>', 'only these namespaces', is.namespace),
    value('--watch-selectors <selector>', 'only objects that match this label selector', String),
    list(
      '--shards <name=weight>',
      'all shards, with their parts of the rate share',
      is.pair(shardName, is.wholeNumber(1)),
    ),
    value(
      '--shard <name>',
      'which of them this is; it serves objects by their label ackord/shard',
      shardName,
      DEFAULT_SHARD,
    ),
    list('--reconcile-resources <kinds>', 'only these kinds', String),
    toggle('--enable-ingress-health', 'record the outcome of each deploy on ALB Ingresses that opt in'),
    toggle('--enable-security-group-policies', 'fill in the ids of SecurityGroupPolicies that name their groups'),
  ],
  'AWS:': [
    value('--aws-region <region>', 'the default region (default: $AWS_REGION)', is.region),
    value('--aws-endpoint-url <url>', 'where AWS calls go (default: $AWS_ENDPOINT_URL)', is.url),
    value('--aws-identity-endpoint-url <url>', 'where STS calls go', is.url),
    toggle('--allow-unsafe-aws-endpoint-urls', 'allow http:// to other hosts in endpoint flags'),
    duration('--http-client-timeout', 'the limit on one AWS call', '60s'),
    value('--aws-rate-share <share>', "the part of AWS's rate limits to use", is.share, '0.5'),
    value('--sg-rule-quota <count>', 'rules per security group (default: from Service Quotas)', is.wholeNumber(1)),
    list('--prefix-list-weights <list=weight>', 'rules that a list counts as', is.pair(String, is.wholeNumber(1))),
    list('--resource-tags <key=value>', 'tags sent with every create', is.pair(tagKey, tagValue), ACK_TAGS),
  ],
  'Tenants:': [
    list('--allowed-endpoint-urls <urls>', "what a namespace's endpoint-url may be", is.url),
    toggle('--enable-field-export-reconciler', 'act on FieldExport objects', true),
  ],
  'Guards:': [
    value('--mode <mode>', 'enforce, report-drift or paused', is.oneOf('enforce', 'report-drift', 'paused'), 'enforce'),
    value('--max-deletions-per-sweep <count>', 'deletions begun in one sweep (default: no cap)', is.wholeNumber(0)),
  ],
  'Timing:': [
    duration('--sweep-interval', 'how often everything is compared with AWS', '60s'),
    duration('--progress-deadline', 'how long an object may wait before it stalls', '10m'),
    duration('--aws-consistency-window', 'how long after a create an absence proves nothing', '5m'),
    duration('--retry-base', 'the unit of every backoff', '1s'),
    duration('--shutdown-timeout', 'how long calls under way may delay an exit', '20s'),
  ],
  'Process:': [
    toggle('--enable-leader-election', 'act only while holding a Lease'),
    value('--leader-election-namespace <name>', "where the Lease is (default: the controller's own)", is.namespace),
    value('--leader-election-id <name>', 'the name of the Lease', objectName, 'ackord'),
    duration('--leader-election-lease-duration', 'how long a silent leader keeps the Lease', '15s'),
    value('--metrics-addr <address>', 'where /metrics is served', is.listenAddress, '0.0.0.0:8080'),
    value('--healthz-addr <address>', 'where /healthz and /readyz are served', is.listenAddress, '0.0.0.0:8081'),
    value('--log-level <level>', 'debug, info, warn, error or fatal', logLevel, 'info'),
  ],
};

const WITHOUT_EFFECT = [
  toggle('--aws-endpoint-use-path-style', ''),
  toggle('--enable-development-logging', ''),
  toggle('--enable-webhook-server', ''),
  value('--webhook-server-addr <address>', '', is.listenAddress),
  value('--reconcile-default-resync-seconds <seconds>', '', is.wholeNumber(0)),
  value('--reconcile-default-max-concurrent-syncs <count>', '', is.wholeNumber(0)),
  list('--reconcile-resource-resync-seconds <kind=seconds>', '', is.pair(String, is.wholeNumber(0))),
  list('--reconcile-resource-max-concurrent-syncs <kind=count>', '', is.pair(String, is.wholeNumber(0))),
];

/** Why flags that are each valid cannot be used together, if they cannot. */
function conflictIn(flags: ControllerFlags): string | undefined {
  const isUnsafe = (url = ''): boolean => /^http:(?!\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/i.test(url);
  const unsafe = [flags.awsEndpointUrl, flags.awsIdentityEndpointUrl, ...flags.allowedEndpointUrls].find(isUnsafe);
  if (unsafe && !flags.allowUnsafeAwsEndpointUrls)
    return `${unsafe} is not encrypted; use https, or pass --allow-unsafe-aws-endpoint-urls`;
  if (flags.enableCarm && flags.featureGates.IAMRoleSelector)
    return 'the IAMRoleSelector gate needs --enable-carm=false, so that a role has one source';
  if (flags.requireRole && !flags.enableCarm && !flags.featureGates.IAMRoleSelector)
    return '--require-role needs --enable-carm or the IAMRoleSelector gate';
  return conflictInShards(flags);
}

function conflictInShards({ shard, shards, enableLeaderElection, dryRun }: ControllerFlags): string | undefined {
  const names = shards.map(([name]) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) return `--shards gives ${repeated} two weights`;
  if (shard !== DEFAULT_SHARD && !names.includes(shard)) return `--shard=${shard} is not among --shards`;
  if (names.length > 0 && !enableLeaderElection && !dryRun)
    return '--shards needs --enable-leader-election, as shards tell by their Leases which of them still run';
  return undefined;
}

export function flagsOf(command: Command, env: NodeJS.ProcessEnv): ControllerFlags {
  const fromEnv = (name: string, parse: is.Parser<string>): string | undefined => {
    try {
      return env[name] ? parse(env[name]) : undefined;
    } catch (error) {
      return command.error(`error: ${name} is invalid. ${(error as Error).message}`);
    }
  };
  const given = Object.fromEntries(Object.entries(command.opts()).filter(([, set]) => set !== ''));
  const flags = {
    ...given,
    systemNamespace:
      given.systemNamespace ??
      fromEnv('ACK_SYSTEM_NAMESPACE', is.namespace) ??
      fromEnv('K8S_NAMESPACE', is.namespace) ??
      'ack-system',
    ignored: WITHOUT_EFFECT.filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli').map(
      (option) => option.long,
    ),
  } as ControllerFlags;
  const conflict = conflictIn(flags);
  if (conflict) command.error(`error: ${conflict}`);
  flags.awsEndpointUrl ??= fromEnv('AWS_ENDPOINT_URL', is.url);
  flags.awsRegion ||=
    fromEnv('AWS_REGION', is.region) ?? command.error('error: no region; pass --aws-region or set AWS_REGION');
  return flags;
}

export function controllerCommand(): Command {
  const command = new Command('controller').description('keep AWS in accord with the objects in the cluster');
  for (const [heading, options] of Object.entries(OPTIONS))
    for (const option of options) command.addOption(option.helpGroup(heading));
  for (const option of policyOptions()) command.addOption(option);
  for (const option of WITHOUT_EFFECT) command.addOption(option.hideHelp());
  return command.addHelpText('after', AFTER_HELP).action(async () => {
    const flags = flagsOf(command, process.env);
    const { runController } = await import('../controller/main.ts');
    process.exit(await runController(flags));
  });
}
