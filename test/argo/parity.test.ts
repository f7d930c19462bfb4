import { expect } from 'vitest';
import { parametersOfSource } from '../../plugin/application.ts';
import { PARAMETERS } from '../../plugin/parameters.ts';
import { test } from '../sandbox/argo/fixture.ts';
import { ec2Object, toYaml, vpc } from '../sandbox/manifests.ts';
import { configMap, manifestsOf, renderOf } from '../sandbox/rendering.ts';

const layer = (name: string) => `last: ${name}\nseen: {${name}: true}\n`;
/** Each pair of files sets one key in common, so the values tell the order of all of them. */
const ORDERED = ['envs/a', 'envs/b', 'envs/z', 'envs/m/inner', 'envs/m/n/deep', 'envs/.hidden'];
const orderedFiles = ORDERED.map((name) => {
  const pairs = ORDERED.map((other) => `${JSON.stringify([name, other].sort().join('+'))}: ${name}`);
  return [`chart/${name}.yaml`, `order: {${pairs.join(', ')}}\n`];
});

const deployment = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { template: { spec: { containers: [{ name: 'web', image: 'nginx:1' }] } } },
};

const FILES = {
  'plain/a.yaml': `${toYaml(vpc())}---\n# only a comment\n---\n${toYaml(configMap('a'))}`,
  'plain/.dot.yml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dot}\nread: [NO, on, 0443, 1_000, 1.10, 1:30, ~]\n',
  'plain/list.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [configMap('b'), configMap('c')] }),
  'plain/values.yaml': 'not: a manifest\n',
  'plain/skipped.yaml': `# +argocd:skip-file-rendering\n${toYaml(configMap('skipped'))}`,
  'plain/deep/er/d.yaml': [configMap('d')],
  'plain/deep/e.yaml': [configMap('e')],

  'chart/Chart.yaml':
    'apiVersion: v2\nname: net\nversion: 1.0.0\ndependencies: [{name: common, version: 1.0.0, repository: "file://../common"}]\n',
  'chart/values.yaml': 'vpcs:\n  prod:\n  dev: {cidr: 10.1.0.0/16}\n',
  'chart/values.schema.json': '{"properties": {"strict": {"type": "string"}}}',
  'chart/crds/crd.yaml': [configMap('crd')],
  'chart/templates/test.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: {name: test, annotations: {helm.sh/hook: test}}\n',
  'chart/templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: facts}
release: ["{{ .Release.Name }}", "{{ .Release.Namespace }}"]
cluster: ["{{ .Capabilities.KubeVersion }}", {{ .Capabilities.APIVersions.Has "example.com/v1" }}, {{ .Capabilities.APIVersions.Has "ec2.services.k8s.aws/v1alpha1/VPC" }}]
values: {{ toJson .Values }}
{{- range $name, $vpc := .Values.vpcs }}
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata: {name: {{ $name }}}
spec: {cidrBlocks: [{{ ($vpc | default dict).cidr | default "10.0.0.0/16" }}]}
{{- end }}
`,
  'chart/more/staging.yaml': 'vpcs: {staging: {cidr: 10.2.0.0/16}}\n',
  'chart/prod.yaml': layer('prod'),
  ...Object.fromEntries(orderedFiles),
  'shared/values.yaml': layer('shared'),
  'common/Chart.yaml': 'apiVersion: v2\nname: common\nversion: 1.0.0\n',
  'common/templates/map.yaml': [configMap('common')],

  'base/kustomization.yaml': 'resources: [all.yaml]\ncommonAnnotations: {link: old}\ncommonLabels: {app: old}\n',
  'base/all.yaml': [deployment, vpc(), ec2Object('RouteTable', 'routes', { vpcID: 'vpc-1' })],
  'extra/kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [map.yaml]\n',
  'extra/map.yaml': [configMap('extra')],
  'overlay/kustomization.yaml':
    'namePrefix: old-\nresources: [../base]\nconfigMapGenerator: [{name: hashed, literals: [a=b]}]\n',
  'overlay/Chart.yaml': 'name: not-chosen\n',
};

const helm = (settings: object) => ({ path: 'chart', helm: { releaseName: 'net', ...settings } });

/** Each native source, with an object that Argo CD must give for it. */
const SOURCES: [what: string, source: any, present: string][] = [
  ['a directory', { path: 'plain' }, 'ConfigMap/dot'],
  [
    'a directory with globs',
    { path: 'plain', directory: { recurse: true, include: '{*.yaml,*.json}', exclude: 'deep/e.*' } },
    'ConfigMap/d',
  ],
  ['a chart with a null value', helm({}), 'VPC/prod'],
  [
    'a chart with globs among its values files',
    helm({
      valueFiles: ['more/*.yaml', 'absent/*.yaml', 'envs/b.yaml', 'envs/**/*.yaml', 'envs/a.yaml', 'envs/b.yaml'],
      ignoreMissingValueFiles: true,
    }),
    'VPC/staging',
  ],
  [
    'a chart with classes and braces in globs',
    helm({ valueFiles: ['envs/[^a].yaml', 'envs/{m,x}/?/{deep,y}.yaml', '/shar*/values.yaml', 'envs/m/../[a].y?ml'] }),
    'VPC/dev',
  ],
  [
    'a chart with every setting',
    helm({
      namespace: 'edge',
      valueFiles: ['prod.yaml', '/shared/values.yaml'],
      valuesObject: { last: 'inline', strict: 1, vpcs: { dev: null } },
      parameters: [
        { name: 'count', value: '3' },
        { name: 'commas', value: 'x,y' },
        { name: 'list', value: '{x,y}' },
        { name: 'nested.a\\.b', value: '$ARGOCD_APP_NAMESPACE $$ ${ARGOCD_APP_SOURCE_PATH} $HOME' },
        { name: 'account', value: '012345670123', forceString: true },
      ],
      fileParameters: [{ name: 'text', path: '../shared/values.yaml' }],
      skipCrds: true,
      skipTests: true,
      skipSchemaValidation: true,
      kubeVersion: '1.30.0',
      apiVersions: ['example.com/v1'],
    }),
    'ConfigMap/common',
  ],
  ['an overlay', { path: 'overlay' }, 'VPC/old-main'],
  [
    'an overlay with every setting',
    {
      path: 'overlay',
      kustomize: {
        namePrefix: 'new-',
        nameSuffix: '-eu',
        images: ['nginx=nginx:2'],
        replicas: [{ name: 'web', count: 3 }],
        commonLabels: { app: '$ARGOCD_APP_NAMESPACE' },
        labelWithoutSelector: true,
        labelIncludeTemplates: true,
        forceCommonLabels: true,
        commonAnnotations: { link: 'https://example.com/$ARGOCD_APP_SOURCE_PATH' },
        forceCommonAnnotations: true,
        commonAnnotationsEnvsubst: true,
        namespace: 'prod',
        patches: [{ target: { kind: 'VPC' }, patch: '- {op: add, path: /spec/enableDNSHostnames, value: true}' }],
        components: ['../extra', '../absent'],
        ignoreMissingComponents: true,
      },
    },
    'ConfigMap/new-extra-eu',
  ],
];

/** The plugin's parameters for a native source, with the render's own additions turned off. */
function parametersFor(source) {
  const parameters = { ...parametersOfSource(source, []), waves: false, gate: false, 'prune-last': false };
  return Object.fromEntries(
    Object.entries(parameters).map(([name, value]) => [name, typeof value === 'boolean' ? String(value) : value]),
  );
}

/** By `Kind/name`, without the Application's name and the render's warnings. Our kinds' specs are compared in their canonical spelling. */
function comparable(manifests) {
  return Object.fromEntries(
    manifests.map((manifest) => {
      const added = ['argocd.argoproj.io/tracking-id', 'render.ackord/warnings'];
      const annotations = Object.entries(manifest.metadata.annotations)
        .filter(([key]) => !added.includes(key))
        .sort();
      const spec = manifest.apiVersion.includes('k8s.aws') ? manifestsOf(renderOf([manifest]))[0].spec : manifest.spec;
      return [
        `${manifest.kind}/${manifest.metadata.name}`,
        { ...manifest, metadata: { ...manifest.metadata, annotations }, spec },
      ];
    }),
  );
}

test('the sources below use every parameter of a source', () => {
  const used = new Set(SOURCES.flatMap(([, source]) => Object.keys(parametersFor(source))));
  const { directory, helm, kustomize } = PARAMETERS;
  expect(Object.keys({ ...directory, ...helm, ...kustomize }).filter((name) => !used.has(name))).toEqual([]);
});

test("the plugin gives the objects that Argo CD's own rendering gives", async ({ argo, expect }) => {
  const repository = await argo.repository(FILES);
  for (const [what, source, present] of SOURCES) {
    const native = await argo.application(repository, { source: { ...source, plugin: undefined } });
    const plugin = await argo.application(repository, { path: source.path, parameters: parametersFor(source) });
    const [expected, actual] = (await Promise.all([native.manifests(), plugin.manifests()])).map(comparable);
    expect.soft(Object.keys(expected), what).toContain(present);
    expect.soft(actual, what).toEqual(expected);
  }
});

test('a glob that matches nothing fails with and without the plugin', async ({ argo }) => {
  const repository = await argo.repository(FILES);
  const source = helm({ valueFiles: ['absent/*.yaml'] });
  const native = await argo.application(repository, { source: { ...source, plugin: undefined } });
  const plugin = await argo.application(repository, { path: source.path, parameters: parametersFor(source) });
  await expect(native.manifests()).rejects.toThrow('matched no files');
  await expect(plugin.manifests()).rejects.toThrow('matches no file');
});
