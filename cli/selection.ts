import { InvalidArgumentError, Option, type Command } from 'commander';
import { collect } from './collect.ts';

/** Adds the argument and the flags that say what to render. They arrive as `SelectionFlags`. */
export function withSelection(command: Command): Command {
  const forOneApp = (flags: string, description: string): Option => new Option(flags, description).conflicts('app');
  return command
    .argument('[directory]', 'what to render, or with --app the top of the repository (default: ".")')
    .option('--app <file...>', 'Applications and ApplicationSets, or directories of them, that say what to render')
    .option('--exclude-app <pattern>', 'leave out an Application or ApplicationSet by name; repeatable', collect)
    .option('--repo <url=directory>', 'a checkout of another repository; repeatable', parseCheckout)
    .option('--generated <file>', 'the Applications of sets that depend on more than Git; repeatable', collect)
    .option('--branch <name>', 'the branch that the working tree merges into (default: from CI or from Git)')
    .addOption(forOneApp('--param <name=value>', 'a plugin parameter; repeatable').argParser(collect))
    .addOption(forOneApp('--app-name <name>', "the Application's name"))
    .addOption(forOneApp('-n, --namespace <name>', "the Application's destination namespace"));
}

function parseCheckout(text: string, checkouts: Record<string, string> = {}): Record<string, string> {
  const [, url, directory] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!url || !directory) throw new InvalidArgumentError('Write it like https://git.example.com/charts.git=../charts.');
  return { ...checkouts, [url]: directory };
}
