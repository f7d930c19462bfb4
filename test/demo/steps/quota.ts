import { isDeepStrictEqual } from 'node:util';
import { runCli } from '../../sandbox/cli.ts';
import { rulesOf } from '../../sandbox/observe.ts';
import { claim, say } from '../narrate.ts';
import type { Stage, Step } from '../stage.ts';

const LAST_WEB_RULE = '          description: Customers';
const fromOffices = (port: number) =>
  `    - { ipProtocol: tcp, fromPort: ${port}, toPort: ${port}, prefixListIDs: [prefixListRef: { from: { name: offices } }] }`;

async function webRules({ sandbox: { kube, ec2 } }: Stage): Promise<string[]> {
  return rulesOf(ec2, (await kube.get('SecurityGroup/web')).status.id);
}

export const previewQuota: Step = {
  title: 'Preview a release that needs two more rules, as its pull request would',
  async run(stage) {
    const { namespace } = stage.sandbox;
    stage.edit('security-groups.yaml', LAST_WEB_RULE, [LAST_WEB_RULE, fromOffices(8443), fromOffices(9443)].join('\n'));
    stage.edit('tests.yaml', 'exceptPorts: [tcp/443]', 'exceptPorts: [tcp/443, tcp/8443, tcp/9443]');
    stage.edit(
      'storefront.yaml',
      'image: registry.example.com/shop/storefront:1.0',
      'image: registry.example.com/shop/storefront:2.0',
    );
    const args = ['preview', stage.directory, '--base=main', `--namespace=${namespace}`];
    const { code, stdout } = await runCli(args, { cwd: stage.app.repository.path });
    say(`\n${stdout}`);
    claim(
      'With no cluster and no credentials, the preview fails the check and shows the arithmetic.',
      code === 1 && /quota-exceeded: .*needs 81 ingress IPv4 rules, and the quota is 60: 2 rules × 40/.test(stdout),
      { code, stdout },
    );
  },
};

export const exceedQuota: Step = {
  title: 'Merge it anyway',
  async run(stage) {
    const before = await webRules(stage);
    await stage.push('Release storefront 2.0');
    const { resources } = await stage.follow();

    const { reason } = await stage.sandbox.kube.stalled('SecurityGroup/web');
    claim(
      `The group fails its wave, with the reason ${reason}.`,
      reason === 'QuotaExceeded' && resources['SecurityGroup/web']?.hookPhase === 'Failed',
      resources,
    );
    const image = await stage.deployedImage();
    claim('The workload behind it was not rolled out: storefront is still at 1.0.', image.endsWith(':1.0'), image);
    const after = await webRules(stage);
    claim("The group's rules in AWS are untouched.", isDeepStrictEqual(after, before), after);
  },
};

export const fixQuota: Step = {
  title: 'Commit the remedy that the message names',
  async run(stage) {
    stage.edit('prefix-lists.yaml', 'maxEntries: 40', 'maxEntries: 10');
    const revision = await stage.push('Shrink the prefix list');
    say('Argo CD takes it up once the retries of the failed commit have run out, in about 90 s.');
    await stage.follow();
    // The group itself is unchanged, so a first try can still meet its old Degraded.
    const { phase, message } = await stage.app.operation(
      (each) => each.revision === revision && each.phase !== 'Running',
    );
    const rules = await webRules(stage);
    const added = rules.filter((rule) => rule.includes(' pl-'));
    claim('The sync succeeded, and both rules are in AWS.', phase === 'Succeeded' && added.length === 2, {
      message,
      rules,
    });
    const image = await stage.deployedImage();
    claim('Only now is storefront 2.0 rolled out.', image.endsWith(':2.0'), image);
    const health = await stage.health();
    claim('The application is Synced and Healthy again, and no one stepped in.', health === 'Healthy', health);
  },
};
