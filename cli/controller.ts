import { Command, InvalidArgumentError, Option } from 'commander';
import type { ControllerFlags } from '../controller/main.ts';
import { parseDuration } from '../core/duration.ts';

function duration(flags: string, description: string, byDefault: string): Option {
  const parse = (text: string): number => {
    const ms = parseDuration(text);
    if (!ms) throw new InvalidArgumentError('Write it like 500ms, 90s or 10m.');
    return ms;
  };
  return new Option(`${flags} <duration>`, description).argParser(parse).default(parse(byDefault), byDefault);
}

function commaList(text: string): string[] {
  return text.split(',').filter(Boolean);
}

export function controllerCommand(): Command {
  return new Command('controller')
    .description('keep AWS in accord with the objects in the cluster')
    .addOption(new Option('--aws-region <region>', 'the default region').env('AWS_REGION').makeOptionMandatory())
    .addOption(new Option('--aws-endpoint-url <url>', 'where AWS calls go').env('AWS_ENDPOINT_URL'))
    .option('--cluster-id <name>', 'the name in owner tags (default: the UID of kube-system)')
    .option('--take-over-from <uids>', 'clusters whose resources this one may take', commaList, [])
    .option('--watch-namespace <names>', 'the namespaces to watch (default: all)', commaList, [])
    .option('--kept-rule-markers <prefixes>', "descriptions that mark another controller's rule", commaList, [
      'elbv2.k8s.aws/',
    ])
    .addOption(new Option('--deletion-policy <policy>', 'the default').choices(['delete', 'retain']).default('delete'))
    .addOption(duration('--sweep-interval', 'how often everything is compared with AWS', '60s'))
    .addOption(duration('--progress-deadline', 'how long an object may wait before it stalls', '10m'))
    .addOption(duration('--aws-consistency-window', 'how long after a create an absence proves nothing', '5m'))
    .addOption(duration('--retry-base', 'the unit of every backoff', '1s'))
    .addOption(duration('--http-client-timeout', 'the limit on one AWS call', '60s'))
    .option('--sg-rule-quota <count>', 'rules per security group (default: from Service Quotas)', Number)
    .option('--aws-rate-share <share>', "the part of AWS's rate limits to use", Number, 0.5)
    .option('--log-level <level>', 'debug, info, warn or error', 'info')
    .option('--metrics-addr <address>', 'where metrics are served')
    .option('--healthz-addr <address>', 'where probes are served')
    .action(async (flags: ControllerFlags) => {
      const { runController } = await import('../controller/main.ts');
      process.exit(await runController(flags));
    });
}
