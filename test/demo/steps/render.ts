import { generateManifests } from '../../sandbox/argo/plugin.ts';
import { planWaves } from '../../sandbox/argo/tasks.ts';
import { claim, say, styled } from '../narrate.ts';
import { EXAMPLE, waveMembers, waveName, type Step } from '../stage.ts';

export const render: Step = {
  title: `Render ${EXAMPLE}: plain ACK manifests, with no sync wave written in them`,
  async run({ sandbox: { namespace }, directory }) {
    const waves = planWaves(await generateManifests({ app: namespace, namespace, directory }), [], []);
    for (const wave of waves) say(`${styled('cyan', waveName(wave).padEnd(14))} ${waveMembers(wave)}`);

    const positions = (kind: string) =>
      waves.flatMap(({ apply }, at) => (apply.some((each) => each.kind === kind) ? at : []));
    const [[vpc], groups, [workload]] = ['VPC', 'SecurityGroup', 'Deployment'].map(positions);
    claim('The groups, which refer to each other, share one wave.', groups.length === 1);
    claim('The VPC comes before them, and the workload after.', vpc < groups[0] && groups[0] < workload);
  },
};
