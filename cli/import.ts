import { Command, InvalidArgumentError, Option } from 'commander';
import type { ImportFlags } from '../aws/import/command.ts';
import { policyOptions } from './policy-options.ts';

const EXAMPLES = `
Examples:
  ackord import --vpc vpc-0a1b2c3d > network.yaml
  ackord import --tag team=shop --kind SecurityGroup,ManagedPrefixList
  ackord import --kind WebACL,RuleGroup,IPSet,RegexPatternSet --aws-region us-east-1

It only reads. What it leaves out, and why, goes to stderr. On an error it prints no manifest, and exits 1.`;

export function importCommand(): Command {
  return new Command('import')
    .description('print manifests that adopt existing AWS resources as they are')
    .option('--vpc <ids>', 'a VPC, with what is in it and what that uses; repeatable', collectList)
    .option('--tag <key[=value]>', 'only what bears this tag; repeatable', collectTag)
    .option('--id <ids>', 'these resources too; repeatable', collectList)
    .option('--kind <kinds>', 'only these kinds, or alone, all of them; repeatable', collectList)
    .option('--include-owned', 'also what bears the mark of an ackord or ACK object, a stack or another controller')
    .option('--include-user-data', 'print the user data of instances and launch templates, which may hold secrets')
    .option('-n, --namespace <name>', "the objects' namespace (default: none)", parseNamespace)
    .addOption(
      new Option('--deletion-policy <policy>', 'what deleting an object does to its resource')
        .choices(['retain', 'delete'])
        .default('retain'),
    )
    .addOption(policyOptions('--kept-rule-markers')[0] as Option)
    .addOption(new Option('--aws-region <region>', 'where to look').env('AWS_REGION').makeOptionMandatory())
    .addHelpText('after', EXAMPLES)
    .action(async (flags: ImportFlags) => {
      const [{ runImport }, { formatProblem }, { writeYaml }] = await Promise.all([
        import('../aws/import/command.ts'),
        import('../plugin/problems.ts'),
        import('../plugin/yaml/write.ts'),
      ]);
      const { manifests, notes } = await runImport(flags);
      for (const note of notes) console.error(formatProblem(note));
      process.stdout.write(writeYaml(manifests));
      process.exitCode = manifests.length > 0 ? 0 : 1;
    });
}

/** An empty value, as from an unset shell variable, must not widen the selection. */
function collectList(text: string, items: string[] = []): string[] {
  const given = text.split(',').map((item) => item.trim());
  if (given.includes('')) throw new InvalidArgumentError('It must not be empty.');
  return [...items, ...given];
}

function collectTag(text: string, tags: ImportFlags['tag'] = []): ImportFlags['tag'] {
  const [, key, value] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('Write it like team=shop, or team for any value.');
  return [...tags, { key, value }];
}

function parseNamespace(text: string): string {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(text)) return text;
  throw new InvalidArgumentError('Use up to 63 lower-case letters, digits and inner hyphens.');
}
