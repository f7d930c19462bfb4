import fc from 'fast-check';
import { expect, test } from 'vitest';
import { securityGroup } from './ec2/security-group/kind.ts';
import { subnet } from './ec2/subnet/kind.ts';
import { vpc } from './ec2/vpc/kind.ts';
import { ownerOf } from './identity.ts';
import { kinds } from './kinds.ts';
import { describeProblem } from './problems.ts';
import { readSpec } from './spec.ts';

const problemsOf = (...given: Parameters<typeof readSpec>) => readSpec(...given).problems.map(describeProblem);
const group = (more: object) => ({ name: 'web', description: 'web', vpcID: 'vpc-1', ...more });

test('reports every error at once, each with its field and the likely fix', () => {
  const ingressRules = [
    { ipProtocol: 'tcp', fromPort: 443, toPort: 80, ipRanges: [{ cidrIP: '10.0.0.0/8' }] },
    { ipProtocol: 'tcp', fromPort: '22', toPort: 22, ipRanges: [{ cidrIp: '10.0.0.0/8' }, { cidrIP: '10.0.0.1' }] },
  ];
  expect(problemsOf(securityGroup, group({ ingressRules, tags: [{ key: 'ackord/owner' }] }))).toEqual([
    'spec.ingressRules[1].fromPort: must be a whole number, not "22"; remove the quotes',
    'spec.ingressRules[1].ipRanges[0].cidrIp: is not a known field; did you mean cidrIP?',
    'spec.ingressRules[1].ipRanges[1].cidrIP: "10.0.0.1" is not a CIDR; for one address write 10.0.0.1/32',
    'spec.tags[0].key: tags that start with ackord/ are reserved; choose another key',
    'spec.ingressRules[0].toPort: 80 is below fromPort 443; swap them',
  ]);
});

test('warns that ports mean nothing with all protocols', () => {
  const ingressRules = [{ ipProtocol: '-1', fromPort: 443, toPort: 443, ipRanges: [{ cidrIP: '10.0.0.0/8' }] }];
  expect(problemsOf(securityGroup, group({ ingressRules }))).toEqual([expect.stringContaining('opens every port')]);
});

test('refuses an id beside its reference in Git, and accepts it in an object that ACK rewrote', () => {
  const spec = { cidrBlock: '10.0.0.0/24', vpcID: 'vpc-1', vpcRef: { from: { name: 'main' } } };
  expect(problemsOf(subnet, spec)).toEqual(['spec.vpcRef: cannot be set together with vpcID; keep one of them']);
  expect(problemsOf(subnet, spec, { stored: true })).toEqual([]);
});

test("never moves a VPC's primary block", () => {
  const cidrBlocks = ['10.9.0.0/16', '10.2.0.0/16', '10.1.0.0/16'];
  expect(readSpec(vpc, { cidrBlocks }).spec).toEqual({ cidrBlocks: ['10.9.0.0/16', '10.1.0.0/16', '10.2.0.0/16'] });
});

test.each(kinds.map((kind) => [kind.name, kind] as const))(
  'any value in a field of %s gives a spec or an error',
  (_name, kind) => {
    const anySpec = fc.dictionary(fc.constantFrom(...Object.keys(kind.spec.fields)), fc.jsonValue({ maxDepth: 3 }));
    fc.assert(
      fc.property(anySpec, (written) => {
        const { spec, problems } = readSpec(kind, written);
        expect(spec === undefined).toBe(problems.some(({ severity }) => severity === 'error'));
      }),
      { seed: 1, numRuns: 60 },
    );
  },
);

test('owner tags fit AWS and stay distinct for the longest names', () => {
  const owners = ['a', 'b'].map((last) =>
    ownerOf('prod', { namespace: 'n', kind: 'VPC', name: 'x'.repeat(252) + last }),
  );
  expect(owners.map((owner) => owner.length)).toEqual([256, 256]);
  expect(owners[0]).not.toBe(owners[1]);
});
