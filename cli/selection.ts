import { Option, type Command } from 'commander';
import { collect } from './collect.ts';

/** Adds the argument and the flags that say what to render. They arrive as `SelectionFlags`. */
export function withSelection(command: Command): Command {
  const forOneApp = (flags: string, description: string): Option => new Option(flags, description).conflicts('app');
  return command
    .argument('[directory]', 'what to render, or with --app the top of the repository (default: ".")')
    .option('--app <file...>', 'Argo CD Applications, or directories of them, that say what to render')
    .addOption(forOneApp('--param <name=value>', 'a plugin parameter; repeatable').argParser(collect))
    .addOption(forOneApp('--app-name <name>', "the Application's name"))
    .addOption(forOneApp('-n, --namespace <name>', "the Application's destination namespace"));
}
