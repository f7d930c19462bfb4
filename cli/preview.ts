import { Command, InvalidArgumentError, Option } from 'commander';
import type { PrefixListFacts } from '../core/plan/context.ts';
import { CODES, type Code } from '../preview/codes.ts';
import type { PreviewFlags } from '../preview/command.ts';
import type { LiveTarget } from '../preview/live/live.ts';
import { policyOptions } from './policy-options.ts';
import { withSelection } from './selection.ts';

const EXAMPLES = `
Examples:
  ackord preview network --base origin/main
  ackord preview --app argocd/apps --base origin/main --format markdown --comment
  ackord preview network --base origin/main --live --cluster-id prod --fail-on opened-to-internet

It exits 1 on an error or an error-level finding, and still prints the report.`;

export function previewCommand(): Command {
  const command = withSelection(new Command('preview'))
    .description('show what going from a base to the working tree will do in AWS')
    .requiredOption('--base <ref|directory>', 'the Git revision or the directory to compare with')
    .option('--live', 'read AWS, and never write, instead of assuming that it matches the base')
    .option(
      '--cluster <name=N,context=C,region=R,id=I,role=ARN>',
      'how --live reads one destination; repeatable',
      parseCluster,
    )
    .option('--account-role <account=ARN>', "a role to read with, in place of the controller's; repeatable", parseRole)
    .option('--argocd-context <name>', "the kubeconfig context in which --live lists Argo CD's Applications")
    .option('--aws-region <region>', "the controller's region (default with --live: $AWS_REGION)")
    .option('--sg-rule-quota <rules>', 'rules per security group (default: 60, or looked up with --live)', parseCount)
    .option('--prefix-list-weight <id=N[:IPv6]>', 'what a prefix list costs in each rule; repeatable', parseWeight)
    .option(
      '--waf-logs <path...>',
      'replay WAF logs (files or folders, plain or gzipped) against the base and the head',
    )
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'markdown', 'json']).default('text'))
    .option('--comment', 'create or update one comment on the pull request or merge request')
    .option('--github-annotations', 'print the findings to stderr as workflow commands of GitHub Actions')
    .option('--code-quality <file>', 'write the findings as a code quality report for GitLab')
    .option('--fail-on <code>', 'make the findings with this code errors; repeatable', parseCodes)
    .option('--detailed-exitcode', 'exit 2 when there are changes')
    .addHelpText('after', EXAMPLES)
    .action(async (directory: string | undefined, flags: PreviewFlags) => {
      const { runPreview } = await import('../preview/command.ts');
      process.exitCode = await runPreview(directory, flags);
    });
  for (const option of policyOptions()) command.addOption(option);
  return command;
}

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('Write a whole number above 0.');
  return Number(text);
}

function parseWeight(text: string, weights: Record<string, PrefixListFacts> = {}): Record<string, PrefixListFacts> {
  const [, id, cost = '', family] = /^(pl-\w+)=(\d+)(?::(IPv[46]))?$/.exec(text) ?? [];
  if (!id) throw new InvalidArgumentError('Write it like pl-3b927c52=55, or pl-3b927c52=55:IPv6.');
  return { ...weights, [id]: { cost: parseCount(cost), family: family === 'IPv6' ? 'IPv6' : 'IPv4' } };
}

function parseCluster(text: string, clusters: Record<string, LiveTarget> = {}): Record<string, LiveTarget> {
  const settings = text.split(/,(?=[a-z]+=)/).map((setting) => /^(name|context|region|id|role)=(.+)$/.exec(setting));
  const { name, context, region, id, role } = Object.fromEntries(
    settings.map((match) => [match?.[1], match?.[2]]),
  ) as Record<string, string | undefined>;
  if (!name || settings.includes(null)) {
    throw new InvalidArgumentError(
      'Write name=DESTINATION, then any of context=, region=, id= and role=, with commas between.',
    );
  }
  return { ...clusters, [name]: { kubeContext: context, region, clusterId: id, roleArn: role } };
}

function parseRole(text: string, roles: Record<string, string> = {}): Record<string, string> {
  const [, account, role] = /^(\d{12})=(arn:.+)$/.exec(text) ?? [];
  if (!account || !role)
    throw new InvalidArgumentError('Write it like 111122223333=arn:aws:iam::111122223333:role/read.');
  return { ...roles, [account]: role };
}

function parseCodes(text: string, codes: Code[] = []): Code[] {
  const given = text.split(',').map((word) => {
    const code = CODES.find((known) => known === word.trim());
    if (!code) throw new InvalidArgumentError(`The codes are ${CODES.join(', ')}.`);
    return code;
  });
  return [...codes, ...given];
}
