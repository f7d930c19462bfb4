import { Command, Option } from 'commander';
import type { TestFlags } from '../preview/tests/command.ts';
import { withSelection } from './selection.ts';

const EXAMPLES = `
Examples:
  ackord test network
  ackord test --app argocd/apps --format junit > tests.xml

It exits 1 unless there are tests and every expectation passes. An unknown is not a pass.`;

export function testCommand(): Command {
  return withSelection(new Command('test'))
    .description('check the NetworkTests and WebACLTests against the manifests, offline')
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json', 'junit']).default('text'))
    .addHelpText('after', EXAMPLES)
    .action(async (directory: string | undefined, flags: TestFlags) => {
      const { runTestCommand } = await import('../preview/tests/command.ts');
      process.exitCode = await runTestCommand(directory, flags);
    });
}
