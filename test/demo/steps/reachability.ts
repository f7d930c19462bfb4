import { cpSync } from 'node:fs';
import { runCli } from '../../sandbox/cli.ts';
import { claim, quote, say } from '../narrate.ts';
import type { Step } from '../stage.ts';

const BLOCKER = 'NetworkACL shop/db: no egress entry allows tcp 32768-49151';

export const cutOff: Step = {
  title: "Tidy the database's ACL, so that replies go only to IANA's range of client ports",
  async run(stage) {
    const { app, sandbox } = stage;
    const { scratch, namespace } = sandbox;
    cpSync(stage.directory, `${scratch.path}/untidy`, { recursive: true });
    stage.edit('acl.yaml', '      portRange: { from: 1024, to: 65535 }', '      portRange: { from: 49152, to: 65535 }');
    const args = ['preview', stage.directory, '--base=untidy', `--namespace=${namespace}`];
    const { code, stdout } = await runCli(args, { cwd: scratch.path });
    say(`\n${stdout}`);
    claim(
      "Linux clients start at 32768. The preview fails the check, and names the lost path and the ACL's part in it.",
      code === 1 && stdout.includes(`app no longer reaches db on tcp 5432`) && stdout.includes(BLOCKER),
      { code, stdout },
    );

    await stage.push('Narrow the ports for replies');
    const refusal = await app.condition('ComparisonError');
    quote(refusal.slice(refusal.indexOf('tests.yaml')));
    const { spec } = await sandbox.kube.get('NetworkACL/db');
    claim(
      'Merged anyway, it is refused by the render, so Argo CD applies nothing.',
      refusal.includes(BLOCKER) && spec.entries.some(({ portRange }) => portRange.from === 1024),
      { refusal, spec },
    );

    await app.repository.revert();
    const health = await stage.health();
    claim('After a revert the application is Synced and Healthy.', health === 'Healthy', health);
  },
};
