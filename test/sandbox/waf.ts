import type { WAFV2 } from '@aws-sdk/client-wafv2';
import type { KubeObject } from './kube.ts';
import { ref, wafObject } from './manifests.ts';

type Annotations = Record<string, string>;

export const visibilityConfig = { sampledRequestsEnabled: false, cloudWatchMetricsEnabled: false, metricName: 'all' };

export const rule = (name: string, priority: number, statement: KubeObject, more: KubeObject = {}) => {
  const usesGroup = statement.managedRuleGroupStatement ?? statement.ruleGroupReferenceStatement;
  const action = usesGroup ? { overrideAction: { none: {} } } : { action: { block: {} } };
  return { name, priority, statement, visibilityConfig, ...action, ...more };
};

export const geo = (...countryCodes: string[]) => ({ geoMatchStatement: { countryCodes } });

export const inIpSet = (name: string) => ({ ipSetReferenceStatement: { ipSetRef: ref(name) } });

export const byteMatch = (search: KubeObject, fieldToMatch: KubeObject = { uriPath: {} }) => ({
  byteMatchStatement: {
    ...search,
    fieldToMatch,
    positionalConstraint: 'EXACTLY',
    textTransformations: [{ priority: 0, type: 'NONE' }],
  },
});

const builder =
  (kind: string, defaults: KubeObject) =>
  (name: string, spec: KubeObject = {}, annotations?: Annotations) =>
    wafObject(kind, name, { name, scope: 'REGIONAL', ...defaults, ...spec }, annotations);

export const webAcl = builder('WebACL', { defaultAction: { allow: {} }, visibilityConfig });
export const ruleGroup = builder('RuleGroup', { capacity: 50, visibilityConfig });
export const ipSet = builder('IPSet', { ipAddressVersion: 'IPV4', addresses: ['192.0.2.0/24'] });
export const regexPatternSet = builder('RegexPatternSet', { regularExpressionList: [{ regexString: '^/admin' }] });

export const arnOf = (object: KubeObject): string => object.status.ackResourceMetadata.arn;

export const addressOf = ({ spec, status }: KubeObject) => ({ Name: spec.name, Scope: spec.scope, Id: status.id });

/** What AWS holds for a synced object, with its lock token. */
export async function inAws(wafv2: WAFV2, object: KubeObject): Promise<any> {
  const output = await wafv2[`get${object.kind}`](addressOf(object));
  return { ...output[object.kind], LockToken: output.LockToken };
}

/** Changes a resource as another writer would, keeping the rest of it. */
export async function changeInAws(wafv2: WAFV2, object: KubeObject, change: (resource: any) => object): Promise<void> {
  const resource = await inAws(wafv2, object);
  const Description = resource.Description || undefined;
  await wafv2[`update${object.kind}`]({ ...resource, ...addressOf(object), Description, ...change(resource) });
}

export async function wafTagsOf(wafv2: WAFV2, object: KubeObject): Promise<Record<string, string>> {
  const { TagInfoForResource } = await wafv2.listTagsForResource({ ResourceARN: arnOf(object) });
  return Object.fromEntries(TagInfoForResource!.TagList!.map(({ Key, Value }) => [Key, Value]));
}
