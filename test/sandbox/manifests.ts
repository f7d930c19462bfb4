import type { KubeObject } from './kube.ts';

type Annotations = Record<string, string>;

const manifestOf =
  (apiVersion: string) =>
  (kind: string, name: string, spec: KubeObject, annotations?: Annotations): KubeObject => ({
    apiVersion,
    kind,
    metadata: { name, ...(annotations && { annotations }) },
    spec,
  });

export const ec2Object = manifestOf('ec2.services.k8s.aws/v1alpha1');
export const wafObject = manifestOf('wafv2.services.k8s.aws/v1alpha1');

export const ref = (name: string, namespace?: string) => ({ from: { name, ...(namespace && { namespace }) } });

/** The VPC `main`, which the builders below refer to. */
export const vpc = (spec: KubeObject = {}, annotations?: Annotations) =>
  ec2Object('VPC', 'main', { cidrBlocks: ['10.0.0.0/16'], ...spec }, annotations);

export const subnet = (name: string, spec: KubeObject = {}, annotations?: Annotations) =>
  ec2Object('Subnet', name, { cidrBlock: '10.0.1.0/24', vpcRef: ref('main'), ...spec }, annotations);

export const securityGroup = (name: string, spec: KubeObject = {}, annotations?: Annotations) =>
  ec2Object('SecurityGroup', name, { name, description: name, vpcRef: ref('main'), ...spec }, annotations);

export const prefixList = (name: string, spec: KubeObject = {}, annotations?: Annotations) =>
  ec2Object('ManagedPrefixList', name, { name, addressFamily: 'IPv4', maxEntries: 5, ...spec }, annotations);

/** A security group rule for one TCP port. */
export const tcp = (port: number, peers: KubeObject) => ({ ipProtocol: 'tcp', fromPort: port, toPort: port, ...peers });

export const cidrs = (...blocks: string[]) => ({ ipRanges: blocks.map((cidrIP) => ({ cidrIP })) });

export const groups = (...names: string[]) => ({ userIDGroupPairs: names.map((name) => ({ groupRef: ref(name) })) });

/** Manifests as the text of a file. */
export const toYaml = (...objects: KubeObject[]) =>
  objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
