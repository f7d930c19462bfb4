import type { Kube, KubeObject } from '../kube.ts';
import { cidrs, securityGroup, tcp } from '../manifests.ts';

export const SUCCEEDED = { phase: 'Succeeded' };

/** Syncs mostly wait, and a sweep every second would keep the machine busy meanwhile. */
export const QUIET = { 'sweep-interval': '10s' };

/** The group `web`, open on these ports. */
export const web = (ports: number[], annotations?: Record<string, string>) =>
  securityGroup('web', { ingressRules: ports.map((port) => tcp(port, cidrs('10.0.0.0/8'))) }, annotations);

/** A workload that is ready as soon as it is applied. */
export const release = (version: string): KubeObject => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'release' },
  data: { version },
});

export const released = async (kube: Kube): Promise<string | undefined> =>
  (await kube.find('ConfigMap/release'))?.data.version;

/** A workload that never gets ready, since no pod runs. Unlike a Deployment, it has no deadline either. */
export function statefulSet(image: string): KubeObject {
  const labels = { app: 'database' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'database', image }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'database' },
    spec: { serviceName: 'database', selector: { matchLabels: labels }, template },
  };
}

export const imageOf = (workload: KubeObject): string => workload.spec.template.spec.containers[0].image;
