import { expect, test } from 'vitest';
import { readDirectives } from '../../core/directives.ts';
import { vpc } from '../../core/ec2/vpc/kind.ts';
import { FEATURE_GATES } from '../../core/lifecycle/policy.ts';
import { expandTags } from './default-tags.ts';
import { clusterTenancy } from './tenancy.ts';

const OWN = { account: '999999999999', region: 'us-east-1', partition: 'aws' };
const ROLE = 'arn:aws:iam::111122223333:role/ackord';
const ACCOUNT = 'services.k8s.aws/owner-account-id';

function place({ annotations = {}, map = {}, selector, isSeen = true, object = {} }: any) {
  const sources = {
    namespace: (name) => (isSeen ? { name, annotations, labels: { team: 'red' } } : undefined),
    roleMap: () => map,
    roleSelectors: () => [{ metadata: { name: 'one' }, spec: { arn: ROLE, ...selector } }],
  };
  const featureGates = { ...FEATURE_GATES, IAMRoleSelector: selector !== undefined };
  const tenancy = clusterTenancy(OWN, sources, {
    enableCarm: !selector,
    featureGates,
    allowedEndpointUrls: [],
    ownCredentialsNamespaces: [],
  });
  const metadata = { name: 'main', namespace: 'red', labels: { tier: 'web' } };
  const placed = tenancy.place(vpc, { metadata, ...object }, readDirectives(vpc).directives);
  return placed.reason ?? placed.scope.roleArn ?? 'own';
}

test("neither an object's annotations nor its status select a role", () => {
  const status = { ackResourceMetadata: { ownerAccountID: '111122223333' } };
  const object = { metadata: { namespace: 'red', annotations: { [ACCOUNT]: '111122223333' } }, status };
  expect(place({ map: { '111122223333': ROLE }, object })).toBe('own');
});

test.each([
  ['a namespace that has not been seen yet', { isSeen: false }, 'ReferenceNotReady'],
  ['a misspelt region', { annotations: { 'services.k8s.aws/default-region': 'eu-west' } }, 'InvalidNamespace'],
  ['a key that only the prototype has', { annotations: { [ACCOUNT]: 'constructor' } }, 'RoleNotAvailable'],
  [
    "another account's role",
    { annotations: { [ACCOUNT]: '444455556666' }, map: { '444455556666': ROLE } },
    'RoleNotAvailable',
  ],
  ['a selector whose ARN is no role', { selector: { arn: 'ackord' } }, 'RoleNotAvailable'],
])('%s is placed nowhere', (_, given, reason) => {
  expect(place(given)).toBe(reason);
});

test.each([
  [{}, ROLE],
  [{ namespaceSelector: { names: ['blue', 'red'] } }, ROLE],
  [{ namespaceSelector: { names: ['blue'], labelSelector: { matchLabels: { team: 'red' } } } }, 'own'],
  [{ namespaceSelector: { names: ['red'], labelSelector: { matchLabels: { team: 'blue' } } } }, 'own'],
  [{ resourceLabelSelector: { matchLabels: { tier: 'web' } } }, ROLE],
  [{ resourceLabelSelector: { matchLabels: { tier: 'web', zone: 'a' } } }, 'own'],
  [{ resourceTypeSelector: [{ group: 'wafv2.services.k8s.aws', version: '', kind: '' }] }, 'own'],
  [{ resourceTypeSelector: ['Subnet', 'VPC'].map((kind) => ({ group: '', version: 'v1alpha1', kind })) }, ROLE],
])('the selector %j gives %s', (selector, expected) => {
  expect(place({ selector })).toBe(expected);
});

test("default tags give way when the spec's would not fit beside them", () => {
  const spec = { tags: Array.from({ length: 47 }, (_, index) => ({ key: `k${index}` })) };
  const templates = Object.entries({ first: '%K8S_NAMESPACE%', second: 'x' });
  expect(expandTags(templates, vpc, { metadata: { namespace: 'red' }, spec })).toEqual({ first: 'red' });
});
