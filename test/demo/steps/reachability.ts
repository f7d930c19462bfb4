import { cpSync } from 'node:fs';
import { runCli } from '../../sandbox/cli.ts';
import { claim, quote, say } from '../narrate.ts';
import type { Step } from '../stage.ts';

const BLOCKER = 'NetworkACL shop/db: egress 90: deny tcp 49152-49200 to 0.0.0.0/0';
const COMMENT = '    # An ACL keeps no state, so replies need an entry too.';
const DENY =
  '    - { ruleNumber: 90, egress: true, ruleAction: deny, protocol: tcp, portRange: { from: 49152, to: 49200 }, cidrBlock: 0.0.0.0/0 }';

export const cutOff: Step = {
  title: "Harden the database's ACL: let nothing out to the ports of Windows RPC",
  async run(stage) {
    const { app, sandbox } = stage;
    const { scratch, namespace } = sandbox;
    cpSync(stage.directory, `${scratch.path}/deployed`, { recursive: true });
    stage.edit('acl.yaml', COMMENT, `${DENY}\n${COMMENT}`);
    const args = ['preview', stage.directory, '--base=deployed', `--namespace=${namespace}`];
    const { code, stdout } = await runCli(args, { cwd: scratch.path });
    say(`\n${stdout}`);
    claim(
      "The app's replies go to those ports too. The preview fails the check, and names the lost path and the entry.",
      code === 1 && stdout.includes(`app no longer reaches db on tcp 5432`) && stdout.includes(BLOCKER),
      { code, stdout },
    );

    await stage.push('Block Windows RPC');
    const refusal = await app.condition('ComparisonError');
    quote(refusal.slice(refusal.indexOf('tests.yaml')));
    const { spec } = await sandbox.kube.get('NetworkACL/db');
    claim(
      'Merged anyway, it is refused by the render, so Argo CD applies nothing.',
      refusal.includes(BLOCKER) && spec.entries.every(({ ruleAction }) => ruleAction === 'allow'),
      { refusal, spec },
    );

    await app.repository.revert();
    const health = await stage.health();
    claim('After a revert the application is Synced and Healthy.', health === 'Healthy', health);
  },
};
