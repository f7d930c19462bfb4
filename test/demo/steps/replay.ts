import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { runCli } from '../../sandbox/cli.ts';
import { projectPath } from '../../sandbox/paths.ts';
import { claim, say, styled } from '../narrate.ts';
import type { Step } from '../stage.ts';

const EXAMPLE = 'examples/waf';
const LOG = `${EXAMPLE}/logs/made-up.jsonl`;
const override = (action: string) => `{ name: NoUserAgent_HEADER, actionToUse: { ${action}: {} } }`;

export const replay: Step = {
  title: 'Preview moving a managed WAF rule from count to block, against a log',
  async run({ sandbox: { scratch } }) {
    const head = `${scratch.path}/waf-enforced`;
    cpSync(projectPath(EXAMPLE), head, { recursive: true });
    const file = `${head}/storefront.yaml`;
    writeFileSync(file, readFileSync(file, 'utf8').replace(override('count'), override('block')));
    say(styled('red', `  - ${override('count')}`));
    say(styled('green', `  + ${override('block')}`));
    say(`The ten requests in ${LOG} are made up.`);

    const args = ['preview', head, `--base=${EXAMPLE}`, `--waf-logs=${LOG}`, '--fail-on=waf-newly-blocked'];
    const { code, stdout } = await runCli(args, { cwd: projectPath('.') });
    say(`\n${stdout}`);
    claim(
      'The check fails: 4 of the 10 would be newly blocked, and 3 of those are a payment webhook.',
      code === 1 && stdout.includes('would newly block 4 of 10') && stdout.includes('3 × POST /webhooks/payments/*'),
      { code, stdout },
    );
  },
};
