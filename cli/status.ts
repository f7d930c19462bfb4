import { Command, Option } from 'commander';
import type { StatusFlags } from '../status/command.ts';
import * as is from './flag-values.ts';

const EXAMPLES = `
Examples:
  ackord status -A
  ackord status -n network securitygroups,vpcs -l team=shop
  ackord status -n network SecurityGroup/web --watch

It only reads the cluster, and never calls AWS. It exits with:
  0  every object is synced
  1  it cannot tell: an error, no such object, or a kind that it could not read
  2  a person has to act
  3  the rest should end by itself`;

/** An empty value, as from an unset shell variable, must not widen the selection or choose another cluster. */
const given = is.matching(/\S/, 'It must not be empty.');

export function statusCommand(): Command {
  const command = new Command('status')
    .description('say what is not synced and why, root causes first')
    .argument('[kind]', 'only these kinds, or as KIND/NAME, one object in detail')
    .argument('[name]', 'that object, if the kind stands alone')
    .option('-n, --namespace <name>', "where to look (default: the context's)", is.namespace)
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('-l, --selector <labels>', 'only objects with these labels, and what they wait for', given)
    .option('--context <name>', "one of the kubeconfig's contexts", given)
    .option('--kubeconfig <file>', 'in place of KUBECONFIG and ~/.kube/config', given)
    .addOption(new Option('-o, --format <format>', 'what to print').choices(['text', 'json']).default('text'))
    .option('-w, --watch', 'print again at each change, until interrupted')
    .addHelpText('after', EXAMPLES);
  return command.action(async () => {
    const { runStatus } = await import('../status/command.ts');
    const flags = command.opts<StatusFlags>();
    process.exitCode = await runStatus(command.args, flags);
    // A read that the cluster does not answer would hold an interrupted watch until it timed out.
    if (flags.watch) process.stdout.write('', () => process.exit());
  });
}
