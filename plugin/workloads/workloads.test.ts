import { expect, test } from 'vitest';
import { policy } from '../../test/sandbox/foreign-kinds.ts';
import { ref, securityGroup, toYaml, vpc } from '../../test/sandbox/manifests.ts';
import { manifestsOf, messagesOf, renderOf, repositoryOf } from '../../test/sandbox/rendering.ts';
import { webAcl } from '../../test/sandbox/waf.ts';
import { render } from '../render.ts';

const WAVE = 'argocd.argoproj.io/sync-wave';
const HOOK = 'argocd.argoproj.io/hook';
const object = (apiVersion: string, kind: string, annotations = {}, spec = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'app', annotations },
  spec,
});
const job = (annotations = {}, app = 'app') =>
  object('batch/v1', 'Job', annotations, { template: { metadata: { labels: { app } }, spec: { containers: [{}] } } });
const ingress = (key: string, value: string, more = {}) =>
  object('networking.k8s.io/v1', 'Ingress', { [`alb.ingress.kubernetes.io/${key}`]: value, ...more });
const service = (groups: string) =>
  object('v1', 'Service', { 'service.beta.kubernetes.io/aws-load-balancer-security-groups': groups });
const tagged = (name: string, value: string, spec = {}) =>
  securityGroup(name, { tags: [{ key: 'Name', value }], ...spec });
const web = securityGroup('web', { name: 'shop-web' });
const acl = webAcl('edge', { name: 'shop-edge' });

test('a policy joins the wave of its groups, is pruned last, and keeps the gate', () => {
  const pasted = policy('pasted', undefined, { securityGroups: { groupIds: ['sg-01234567'] } });
  const result = renderOf([policy('app', 'web'), pasted, vpc(), web, job()]);
  const [filled, untouched] = manifestsOf(result);
  expect(filled.metadata.annotations).toMatchObject({
    [WAVE]: '-100',
    'argocd.argoproj.io/sync-options': 'PruneLast=true',
  });
  expect(filled.metadata.name).toBe('app-ackord');
  expect(untouched).toEqual(pasted);
  expect(result).toMatchObject({ problems: [], gate: { metadata: { annotations: { [WAVE]: '-99' } } } });
  expect(manifestsOf(renderOf(manifestsOf(result)))).toEqual(manifestsOf(result));
  expect(manifestsOf(renderOf([policy('app', 'network/web')]))[0].metadata.annotations[WAVE]).toBe('-100');
});

test("a policy's names follow Kustomize's prefix", async () => {
  const { path } = repositoryOf({
    'kustomization.yaml': JSON.stringify({ namePrefix: 'eu-', resources: ['all.yaml'] }),
    'all.yaml': toYaml(policy('app', 'web, shared/web, sg-01234567'), securityGroup('web', { vpcRef: ref('far') })),
  });
  const filled = manifestsOf(await render({ root: path, directory: path })).find(
    ({ kind }) => kind !== 'SecurityGroup',
  );
  expect(filled!.metadata.annotations['ackord/security-groups']).toBe('sg-01234567, shared/web, eu-web');
});

test.for([
  [[policy('app', 'web; db')], /error: .* is not a name/],
  [[policy('app', 'web', { securityGroups: null })], /error: .* would undo the ids/],
  [[policy('app', 'web', { podSelector: undefined })], /error: .* has no selector/],
  [[policy('app', 'web', {}, { 'argocd.argoproj.io/sync-options': 'Replace=true' })], /error: .* would drop the ids/],
  [[policy('app', 'web', {}, { 'helm.sh/hook': 'pre-install' })], /warning: .* make this a hook/],
  [[policy('app', undefined, {}, { 'acme.io/security-groups': 'web' })], /warning: .* has no groups/],
  [[policy('app', 'shop-web'), web], /warning: .*did you mean web/s],
  [[policy('app', 'web', {}, { [WAVE]: '-9' }), securityGroup('web', {}, { [WAVE]: '-8' })], /error: .* never finish/],
  [[policy('app', 'web', {}, { [WAVE]: '0' }), job()], /warning: .* does not come before Job app/],
  [[policy('app', 'web'), job({ [HOOK]: 'PreSync' })], /warning: .* does not come before Job app/],
  [[ingress('security-groups', 'shop-web'), web], /warning: .* SecurityGroup web has none/],
  [[service('other, web'), tagged('web', 'front')], /warning: .* has "front".*write front/s],
  [[service('sg-front'), tagged('web', 'sg-front')], /warning: .* for an id/],
  [[service('front'), tagged('a', 'front'), tagged('b', 'front')], /warning: .* attaches every group .*: a, b/],
  [[ingress('wafv2-acl-name', 'edge'), acl], /warning: .*write shop-edge/s],
  [[ingress('wafv2-acl-name', 'edge'), webAcl('edge', { scope: 'CLOUDFRONT' })], /warning: .* regional/],
  [
    [
      ingress('wafv2-acl-name', 'shop-edge', { [WAVE]: '-200' }),
      webAcl('edge', { name: 'shop-edge' }, { [WAVE]: '1' }),
    ],
    /warning: .* may never finish, as WebACL edge/,
  ],
] as const)('a workload that would go without its protection is reported: %#', ([objects, message]) => {
  expect(messagesOf(renderOf([...objects]))).toEqual([expect.stringMatching(message)]);
});

test('names from elsewhere, namesakes in other VPCs and pods that come later are not reported', () => {
  const groups = [tagged('a', 'front'), tagged('b', 'front', { vpcRef: ref('other') })];
  const workloads = [
    service('front, theirs, sg-01234567'),
    ingress('wafv2-acl-name', 'none'),
    policy('app', 'a, monitoring'),
  ];
  for (const pods of [job({ [HOOK]: 'PreSync' }, 'other'), job({ [HOOK]: 'PostSync', [WAVE]: '-200' })])
    expect(messagesOf(renderOf([...groups, acl, ...workloads, pods]))).toEqual([]);
});

test.for([
  [policy('app', 'web', { securityGroups: {} }, { 'argocd.argoproj.io/sync-options': 'Force=true' })],
  [policy('app', 'web-2'), securityGroup('web-1')],
  [policy('app', 'web', { podSelector: undefined, serviceAccountSelector: {} }), job({ [HOOK]: 'PreSync' })],
  [
    service('shop-web'),
    securityGroup('web', { name: 'shop-web' }, { 'services.k8s.aws/adoption-policy': 'adopt-or-create' }),
  ],
  [service('front'), securityGroup('web', { tags: [{ key: 'Name', value: 'front' }] }, { [WAVE]: '0' })],
])('what may well work is not reported: %#', (objects) => {
  expect(messagesOf(renderOf(objects))).toEqual([]);
});

test('ACK would fill no policy', () => {
  const result = renderOf([policy('app', 'web')], { parameters: { 'ack-compatible': true } });
  expect(messagesOf(result)).toEqual([expect.stringMatching(/error: .* means nothing to ACK/)]);
});
