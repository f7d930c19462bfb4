import { expect, it, vi } from 'vitest';
import { ec2Object, toYaml, vpc } from '../../test/sandbox/manifests.ts';
import { configMap, errorsOf, manifestsOf, renderOf, repositoryOf } from '../../test/sandbox/rendering.ts';
import { render } from '../render.ts';
import { followRenames } from './renames.ts';

const ref = (name: string) => ({ from: { name } });
const table = (name: string, vpcName: string) => ec2Object('RouteTable', name, { vpcRef: ref(vpcName) });
const waf = (kind: string, name: string, spec: object) => ({
  apiVersion: 'wafv2.services.k8s.aws/v1alpha1',
  kind,
  metadata: { name },
  spec: { name, scope: 'REGIONAL', ...spec },
});

/** Renders `top`, where each kustomization is given with the objects of its own. */
function renderLayers(layers: Record<string, any>, parameters = {}) {
  const files = Object.entries(layers).flatMap(([name, { objects, resources = [], ...rest }]) => [
    [
      `${name}/kustomization.yaml`,
      JSON.stringify({ ...rest, resources: [...resources, ...(objects ? ['own.yaml'] : [])] }),
    ],
    [`${name}/own.yaml`, toYaml(...(objects ?? []))],
  ]);
  const root = repositoryOf(Object.fromEntries(files)).path;
  return render({ root, directory: `${root}/top`, parameters });
}

const vpcsNamedIn = (result) =>
  Object.fromEntries(
    manifestsOf(result).flatMap(({ metadata, spec }) => (spec.vpcRef ? [[metadata.name, spec.vpcRef.from.name]] : [])),
  );

it('follows the prefixes and suffixes of every layer and of the parameters, and leaves other names alone', async () => {
  const result = await renderLayers(
    {
      base: { nameSuffix: '-net', objects: [vpc(), table('inner', 'main'), table('outside', 'shared')] },
      top: {
        namespace: 'prod',
        resources: ['../base'],
        objects: [table('half', 'main-net'), table('whole', 'eu-main-net')],
      },
    },
    { 'kustomize-name-prefix': 'eu-' },
  );
  expect(vpcsNamedIn(result)).toEqual({
    'eu-inner-net': 'eu-main-net',
    'eu-half': 'eu-main-net',
    'eu-whole': 'eu-main-net',
    'eu-outside-net': 'shared',
  });
});

const copies = {
  base: { objects: [vpc(), table('routes', 'main')] },
  blue: { namePrefix: 'blue-', resources: ['../base'] },
  green: { nameSuffix: '-green', resources: ['../base'] },
};

it('keeps each copy of a base to itself', async () => {
  const result = await renderLayers({ ...copies, top: { resources: ['../base', '../blue', '../green'] } });
  expect(vpcsNamedIn(result)).toEqual({ routes: 'main', 'blue-routes': 'blue-main', 'routes-green': 'main-green' });
});

it('refuses a name that could mean either copy', async () => {
  const top = { resources: ['../blue', '../green'], objects: [table('torn', 'main')] };
  expect(errorsOf(await renderLayers({ ...copies, top }))).toEqual([
    expect.stringMatching(/RouteTable torn: .*VPC main, which Kustomize has made into blue-main, main-green/),
  ]);
});

it('reaches into WAF statements, as text or not, and into a FieldExport', async () => {
  const visibilityConfig = { metricName: 'm' };
  const objectsWith = (prefix: string) => {
    const listed = { ipSetReferenceStatement: { ipSetRef: ref(`${prefix}guests`) } };
    const nested = { statement: { notStatement: { statement: listed } } };
    const statements = [listed, { notStatement: nested }, { notStatement: JSON.stringify(nested) }];
    const rules = statements.map((statement, priority) => ({
      name: `r${priority}`,
      priority,
      statement,
      action: { block: {} },
      visibilityConfig,
    }));
    const resource = { group: 'wafv2.services.k8s.aws', kind: 'WebACL', name: `${prefix}edge` };
    const spec = { from: { path: '.status.id', resource }, to: { kind: 'configmap', name: `${prefix}ids` } };
    return [
      configMap('ids'),
      { apiVersion: 'services.k8s.aws/v1alpha1', kind: 'FieldExport', metadata: { name: 'id' }, spec },
      waf('IPSet', 'guests', { ipAddressVersion: 'IPV4', addresses: [] }),
      waf('WebACL', 'edge', { defaultAction: { allow: {} }, visibilityConfig, rules }),
    ];
  };
  const specsOf = (result) => manifestsOf(result).map(({ spec }) => spec);
  const result = await renderLayers({ top: { namePrefix: 'prod-', objects: objectsWith('') } });
  expect(specsOf(result)).toEqual(specsOf(renderOf(objectsWith('prod-'))));
});

it('gives tests the names that were written', async () => {
  const test = { apiVersion: 'ackord/v1alpha1', kind: 'NetworkTest', metadata: { name: 'paths' }, spec: {} };
  expect(await renderLayers({ top: { namePrefix: 'prod-', objects: [vpc(), test] } })).toMatchObject({
    objects: [{ name: 'prod-main', writtenName: 'main' }],
    tests: [{ name: 'prod-paths', writtenName: 'paths' }],
  });
});

it('does not build twice where no name can have changed', async () => {
  const { objects } = renderOf([vpc(), table('routes', 'main'), table('outside', 'shared')]) as any;
  const readHistories = vi.fn();
  await followRenames(objects, readHistories, { defaultNamespace: 'default', problems: [] });
  expect(readHistories).not.toHaveBeenCalled();
});
