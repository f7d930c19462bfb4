import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { securityGroup, toYaml, vpc } from '../../test/sandbox/manifests.ts';
import { configMap, errorsOf, manifestsOf, repositoryOf } from '../../test/sandbox/rendering.ts';
import { render } from '../render.ts';

const deployment = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { template: { spec: { containers: [{ name: 'web', image: 'nginx:1' }] } } },
};
const OVERLAY = 'namePrefix: old-\nresources: [../../base]\n';

function overlayIn(files = {}) {
  const { path: root } = repositoryOf({
    'base/kustomization.yaml': 'resources: [all.yaml]\n',
    'base/all.yaml': toYaml(deployment, vpc()),
    'extra/kustomization.yaml':
      'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [map.yaml]\n',
    'extra/map.yaml': toYaml(configMap('extra')),
    'overlays/prod/kustomization.yaml': OVERLAY,
    'overlays/prod/Chart.yaml': 'name: not-chosen\n',
    ...files,
  });
  const directory = join(root, 'overlays/prod');
  return { directory, run: (parameters = {}) => render({ directory, root, parameters, app: { name: 'shop' } }) };
}

it('builds an overlay, in preference to a chart beside it', async () => {
  expect(manifestsOf(await overlayIn().run())).toMatchObject([
    { kind: 'Deployment', metadata: { name: 'old-web' } },
    { kind: 'VPC', metadata: { name: 'old-main', annotations: { 'argocd.argoproj.io/sync-wave': '-100' } } },
  ]);
});

it('applies overrides as edits to the kustomization, but not to the one in the repository', async () => {
  const { directory, run } = overlayIn();
  const result = await run({
    'kustomize-name-prefix': 'new-',
    'kustomize-name-suffix': '-eu',
    'kustomize-images': ['nginx=nginx:2'],
    'kustomize-replicas': { web: '3' },
    'kustomize-common-labels': { app: '$ARGOCD_APP_NAME' },
    'kustomize-label-without-selector': true,
    'kustomize-common-annotations': { link: 'https://example.com/$ARGOCD_APP_NAME' },
    'kustomize-namespace': 'prod',
    'kustomize-patches': "- {target: {kind: VPC}, patch: '- {op: add, path: /spec/enableDNSHostnames, value: true}'}",
    'kustomize-components': ['../../extra', '../../absent'],
    'kustomize-ignore-missing-components': true,
  });
  const metadata = {
    namespace: 'prod',
    labels: { app: 'shop' },
    annotations: { link: 'https://example.com/$ARGOCD_APP_NAME' },
  };
  const manifests = manifestsOf(result);
  expect(manifests).toMatchObject([
    { metadata: { name: 'new-extra-eu', ...metadata } },
    {
      metadata: { name: 'new-web-eu' },
      spec: { replicas: 3, template: { spec: { containers: [{ image: 'nginx:2' }] } } },
    },
    { kind: 'VPC', spec: { enableDNSHostnames: true } },
  ]);
  expect(manifests[1].spec).not.toHaveProperty('selector');
  expect(readFileSync(join(directory, 'kustomization.yaml'), 'utf8')).toBe(OVERLAY);
});

it.each(['012345678901', '012345670123'])('refuses the bare account id %s, which Kustomize damages', async (id) => {
  const rule = { ipProtocol: '-1', userIDGroupPairs: [{ groupID: 'sg-0123456789abcdef0', userID: id }] };
  const quoted = toYaml(securityGroup('web', { egressRules: [rule] }));
  expect(manifestsOf(await overlayIn({ 'base/all.yaml': quoted }).run())[0].spec.egressRules).toEqual([rule]);
  const bare = overlayIn({ 'base/all.yaml': quoted.replace(`"${id}"`, ` ${id}`) });
  expect(errorsOf(await bare.run())).toEqual([expect.stringMatching(/userID: arrived as the number .*\n.*in quotes/)]);
});

it('takes build options from the operator', async () => {
  const { run } = overlayIn({ 'overlays/prod/kustomization.yaml': 'resources: [../../extra/map.yaml]\n' });
  expect(errorsOf(await run())).toEqual([expect.stringMatching(/kustomize build failed.*security/s)]);
  vi.stubEnv('ACKORD_KUSTOMIZE_BUILD_OPTIONS', '--load-restrictor LoadRestrictionsNone');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(manifestsOf(await run())).toEqual([configMap('extra')]);
});

it.each([
  [{ 'kustomize-components': ['../../../elsewhere'] }, 'outside the repository'],
  [{ 'kustomize-components': ['https://git.invalid/component'] }, 'not in this repository'],
  [{ 'kustomize-patches': '[{path: ../../../patch.yaml}]' }, 'outside the repository'],
  [{ 'kustomize-patches': 'patch: alone' }, 'must be a YAML list'],
])('refuses %j', async (parameters, message) => {
  expect(errorsOf(await overlayIn().run(parameters))).toEqual([expect.stringContaining(message)]);
});

it('says when the program is missing', async () => {
  const { run } = overlayIn();
  vi.stubEnv('PATH', '/nonexistent');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(errorsOf(await run())).toEqual([expect.stringContaining('kustomize is not on PATH')]);
});
