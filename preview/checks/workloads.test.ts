import { expect, test } from 'vitest';
import { policy } from '../../test/sandbox/foreign-kinds.ts';
import { securityGroup, vpc } from '../../test/sandbox/manifests.ts';
import { previewOf } from '../../test/sandbox/previewing.ts';

const tagged = (name: string, value: string, annotations?) =>
  securityGroup(name, { name: 'shop', tags: [{ key: 'Name', value }] }, annotations);
const service = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'feed', annotations: { 'service.beta.kubernetes.io/aws-load-balancer-security-groups': 'front' } },
};
const web = tagged('web', 'front');
const [POLICY, SERVICE] = ['error SecurityGroupPolicy', 'warning Service'];

test.for([
  ['removed', [policy('app', 'web')], [POLICY, SERVICE]],
  ['renamed', [policy('app', 'web'), tagged('site', 'front', { 'ackord/moved-from': 'web' })], [POLICY]],
  ['given another tag', [policy('app', 'web'), tagged('web', 'back')], [SERVICE]],
  ['swapped everywhere', [policy('app', 'site, elsewhere'), tagged('site', 'front')], []],
] as const)('a group that workloads name is %s', async ([, head, expected]) => {
  const { findings } = await previewOf([vpc(), web, policy('app', 'web'), service], [vpc(), ...head, service]);
  const dangling = findings.filter(({ code }) => code === 'deleted-but-referenced');
  expect(dangling.map(({ severity, object }) => `${severity} ${object!.kind}`)).toEqual(expected);
});
