import { Command, Option } from 'commander';
import type { ReachFlags } from '../preview/paths/command.ts';
import { collect } from './collect.ts';
import { withSelection } from './selection.ts';

const EXAMPLES = `
An end is a host of a NetworkTest, internet, a CIDR, or Kind/name for an Instance,
VPCEndpoint, Subnet, SecurityGroup or Ingress.

Examples:
  ackord reach network --from internet --to SecurityGroup/db
  ackord reach network --from app --to db --port tcp/5432`;

export function reachCommand(): Command {
  return withSelection(new Command('reach'))
    .description('explain, hop by hop, what one end can reach at another')
    .requiredOption('--from <end>', 'the client')
    .requiredOption('--to <end>', 'the server')
    .option('--port <port>', 'such as tcp/443, udp/1000-2000 or icmp; repeatable (default: all)', collect)
    .addOption(new Option('--family <family>', 'only this one (default: both)').choices(['IPv4', 'IPv6']))
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json']).default('text'))
    .addHelpText('after', EXAMPLES)
    .action(async (directory: string | undefined, flags: ReachFlags) => {
      const { runReach } = await import('../preview/paths/command.ts');
      process.exitCode = await runReach(directory, flags);
    });
}
