import type { KubeObject } from '../../sandbox/kube.ts';
import { claim, say, styled } from '../narrate.ts';
import { EXAMPLE, type Step } from '../stage.ts';

const waveOf = ({ metadata }: KubeObject) => Number(metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);

export const render: Step = {
  title: `Let Argo CD render ${EXAMPLE}: plain ACK manifests, with no sync wave written in them`,
  async run({ app }) {
    const manifests = await app.manifests();
    for (const wave of [...new Set(manifests.map(waveOf))].sort((a, b) => a - b)) {
      const members = manifests.filter((manifest) => waveOf(manifest) === wave);
      const names = members.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
      say(`${styled('cyan', `wave ${wave}`.padEnd(10))} ${names.join(', ')}`);
    }

    const network = manifests.filter(({ apiVersion }) => apiVersion.startsWith('ec2.')).map(waveOf);
    const workload = waveOf(manifests.find(({ kind }) => kind === 'Deployment')!);
    claim(
      'The whole network shares one wave, before the workload.',
      new Set(network).size === 1 && network[0]! < workload,
    );
  },
};
