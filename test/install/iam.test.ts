import { readdirSync, readFileSync } from 'node:fs';
import * as ec2 from '@aws-sdk/client-ec2';
import * as quotas from '@aws-sdk/client-service-quotas';
import * as sts from '@aws-sdk/client-sts';
import * as wafv2 from '@aws-sdk/client-wafv2';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../aws/sdk-transport.ts';
import { DEPENDENTS } from '../../scripts/generators/iam-dependents.ts';
import { projectPath } from '../sandbox/paths.ts';
import { productSources } from './sources.ts';

const operationsIn = (exported: object) =>
  Object.keys(exported).flatMap((name) => /^([A-Z]\w+)Command$/.exec(name)?.[1] ?? []);

const PREFIXES: Record<string, string> = { 'service-quotas': 'servicequotas' };
const calls = Object.entries(COMMANDS)
  .flatMap(([service, commands]) => operationsIn(commands).map((name) => `${PREFIXES[service] ?? service}:${name}`))
  .filter((call) => call !== 'sts:GetCallerIdentity');

const policies = readdirSync(projectPath('argocd/iam')).map((name) => ({
  name,
  document: JSON.parse(readFileSync(projectPath(`argocd/iam/${name}`), 'utf8')),
}));

function allowedBy(prefix: string): string[] {
  const chosen = policies.filter(({ name }) => name.startsWith(prefix));
  return chosen.flatMap(({ document }) => document.Statement.flatMap(({ Action }: { Action: string[] }) => Action));
}

test("the controller's policies allow every call it can make, and beyond those only what a call depends on", () => {
  expect(new Set(allowedBy('controller'))).toEqual(
    new Set([...calls, ...DEPENDENTS.flatMap(({ actions }) => actions)]),
  );
  expect(DEPENDENTS.flatMap(({ neededBy }) => neededBy).filter((call) => !calls.includes(call))).toEqual([]);
});

test("the preview's policy allows every read, and nothing else", () => {
  const isRead = (action: string) => /:(Gateway)?(Describe|Get|List|CheckCapacity)/.test(action);
  expect(allowedBy('preview')).toEqual(expect.arrayContaining(calls.filter(isRead)));
  expect(allowedBy('preview').filter((action) => !isRead(action) || !allowedBy('controller').includes(action))).toEqual(
    [],
  );
});

test("the preview's default policy has no call that returns user data", () => {
  expect(
    allowedBy('preview.json').filter((action) => /InstanceAttribute|LaunchTemplate(Versions|Data)/.test(action)),
  ).toEqual([]);
});

test.for([
  'sts:TagSession',
  'ec2-nat-gateway.amazonaws.com',
  'firehose:TagDeliveryStream',
  'vpc-lattice:CreateServiceNetworkVpcEndpointAssociation',
  'wafv2:PutPermissionPolicy',
])("the controller's policies cover %s, which AWS checks on its behalf", (name) => {
  expect(JSON.stringify(policies.filter((policy) => policy.name.startsWith('controller')))).toContain(`"${name}"`);
});

test.for(policies)("$name is within IAM's limits for a managed policy", ({ document }) => {
  const ids: string[] = document.Statement.map(({ Sid }: { Sid: string }) => Sid);
  expect(JSON.stringify(document).length).toBeLessThanOrEqual(6144);
  expect([...new Set(ids)].filter((id) => /^[A-Za-z\d]+$/.test(id))).toEqual(ids);
});

test('the operations that the code names are exactly the bundled commands', () => {
  const source = productSources();
  const everyOperation = [ec2, wafv2, sts, quotas].flatMap(operationsIn);
  const bundled = Object.values(COMMANDS).flatMap(operationsIn);
  const literals = new Set([...source.matchAll(/'([A-Z]\w+)'/g)].map(([, word]) => word));
  // AWS names a route's origin after the call that made it.
  literals.delete('EnableVgwRoutePropagation');
  // WAF's four kinds share their code, which puts the kind's name into the operation.
  const built = [...source.matchAll(/`([A-Z][a-z]+)\$\{[\w.#]*kind\}(s?)`/g)].flatMap(([, verb, plural]) =>
    ['IPSet', 'RegexPatternSet', 'RuleGroup', 'WebACL'].map((kind) => `${verb}${kind}${plural}`),
  );
  const named = everyOperation.filter((name) => literals.has(name) || built.includes(name));
  expect([...new Set(named)].sort()).toEqual(bundled.sort());
});
