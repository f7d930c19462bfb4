import { expect, test } from 'vitest';
import { vpc } from '../../core/ec2/vpc/kind.ts';
import type { Live } from '../../core/kind.ts';
import { portray } from './portrait.ts';

const cidrBlocks = ['10.0.0.0/16'];

function portrayed(given: Partial<Live>, overrides?: object) {
  const spec = { cidrBlocks, enableDNSSupport: true, enableDNSHostnames: true, instanceTenancy: 'default' };
  const live = { id: 'vpc-0a', phase: 'ready', tags: {}, spec, ...given } as Live;
  return portray(vpc, live, overrides, { keptRuleMarkers: [] });
}

test('defaults and automatic tags are left out', () => {
  const tags = {
    team: 'shop',
    'aws:cloudformation:stack-name': 'old',
    'ackord/dependent': 'uid',
    'services.k8s.aws/controller-version': 'ec2-v1',
    'app.kubernetes.io/managed-by': 'Helm',
  };
  expect(portrayed({ tags })).toEqual({
    spec: { cidrBlocks, enableDNSHostnames: true, tags: [{ key: 'team', value: 'shop' }] },
  });
});

test("a tag that ACK's chart also sets stays on what ACK never managed", () => {
  const key = 'app.kubernetes.io/managed-by';
  expect(portrayed({ tags: { [key]: 'Helm' } })).toMatchObject({ spec: { tags: [{ key, value: 'Helm' }] } });
});

test('a spec that would change the resource is never given', () => {
  expect(portrayed({}, { enableDNSHostnames: undefined })).toEqual({
    fault: expect.stringContaining('applying its spec would'),
  });
});

test('a resource that is still changing, or that no spec can describe, is left out with the reason', () => {
  expect(portrayed({ phase: 'pending' })).toEqual({ fault: 'AWS is still working on vpc-0a.' });
  expect(portrayed({}, { cidrBlocks: ['10.0.0.0/8'] })).toEqual({ fault: expect.stringContaining('/16 and /28') });
});
