import { Command, Option } from 'commander';
import type { RenderFlags } from '../plugin/command.ts';
import { collect } from './collect.ts';

const EXAMPLES = `
Examples:
  ackord render network --param recurse=true
  ackord render chart --param helm-value-files=prod.yaml --param helm-set=region=eu-west-1
  kustomize build overlays/prod | ackord render - --output json

On any error it prints every problem to stderr, nothing to stdout, and exits 1.`;

export function renderCommand(): Command {
  return new Command('render')
    .description('print the manifests that Argo CD will apply: validated, canonical and in sync waves')
    .argument('[directory]', 'plain manifests, a Helm chart or a kustomization; - reads stdin', '.')
    .addOption(new Option('-o, --output <format>', 'what to print').choices(['yaml', 'json']).default('yaml'))
    .option('--param <name=value>', 'a plugin parameter; repeatable', collect)
    .option('--app-name <name>', "the Application's name (default: $ARGOCD_APP_NAME)")
    .option('-n, --namespace <name>', "the Application's destination namespace (default: $ARGOCD_APP_NAMESPACE)")
    .option('--repo-root <directory>', 'the top of the repository (default: the Git checkout)')
    .addHelpText('after', EXAMPLES)
    .action(async (directory: string, flags: RenderFlags) => {
      const { runRender } = await import('../plugin/command.ts');
      process.exitCode = await runRender(directory, flags);
    });
}
