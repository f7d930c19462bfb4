import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planContext } from '../../../plan/context.ts';
import { planUpdate } from '../../../plan/planner.ts';
import { readSpec } from '../../../spec.ts';
import { networkAcl } from './kind.ts';

const SERVICES = [
  { protocol: '-1' },
  { protocol: '6', portRange: { from: 22, to: 22 } },
  { protocol: '6', portRange: { from: 0, to: 1023 } },
  { protocol: '17', portRange: { from: 22, to: 53 } },
  { protocol: '1', icmpTypeCode: { type_: 3, code: -1 } },
  { protocol: '1', icmpTypeCode: { type_: 3, code: 4 } },
];
const BLOCKS = [
  { cidrBlock: '0.0.0.0/0' },
  { cidrBlock: '10.0.0.0/8' },
  { cidrBlock: '10.1.0.0/16' },
  { ipv6CIDRBlock: '::/0' },
];
/** For four addresses, the blocks that hold them. */
const ADDRESSES = [['0.0.0.0/0'], ['0.0.0.0/0', '10.0.0.0/8'], ['0.0.0.0/0', '10.0.0.0/8', '10.1.0.0/16'], ['::/0']];
const PACKETS = [false, true].flatMap((egress) =>
  ADDRESSES.flatMap((blocks) =>
    [['6', 22], ['6', 80], ['6', 8080], ['17', 53], ['1', 3, 4], ['1', 3, 0], ['47']].map(([protocol, port, code]) => ({
      egress,
      blocks,
      protocol,
      port,
      code,
    })),
  ),
);

const acls = fc.uniqueArray(
  fc
    .tuple(
      fc.record({
        ruleNumber: fc.integer({ min: 1, max: 6 }),
        egress: fc.constantFrom(false, false, false, true),
        ruleAction: fc.constantFrom('allow', 'deny'),
      }),
      fc.constantFrom(...SERVICES),
      fc.constantFrom(...BLOCKS),
    )
    .map((parts) => Object.assign({}, ...parts)),
  { selector: ({ egress, ruleNumber }) => `${egress} ${ruleNumber}`, maxLength: 6 },
);

function matches({ egress, protocol, portRange, icmpTypeCode, cidrBlock, ipv6CIDRBlock }, packet) {
  if (egress !== packet.egress || !packet.blocks.includes(cidrBlock ?? ipv6CIDRBlock)) return false;
  if (protocol !== packet.protocol) return protocol === '-1';
  if (portRange) return portRange.from <= packet.port && packet.port <= portRange.to;
  return icmpTypeCode.type_ === packet.port && [-1, packet.code].includes(icmpTypeCode.code);
}

function verdicts(entries) {
  const ordered = entries.toSorted((a, b) => a.ruleNumber - b.ruleNumber);
  return PACKETS.map((packet) => ordered.find((entry) => matches(entry, packet))?.ruleAction ?? 'deny');
}

const specOf = (entries, associations = [{ subnetID: 'subnet-a' }]) =>
  readSpec(networkAcl, { vpcID: 'vpc-a', entries, associations }).spec;
const planFor = (spec, actual, context = {}) =>
  planUpdate(networkAcl, spec, { id: 'acl-a', phase: 'ready', tags: {}, spec: actual }, planContext(context));

function stepsBetween(before, after) {
  const { steps, held } = planFor(specOf(after), specOf(before));
  return [...steps, ...held];
}

function performed(entries, after, { operation, input }) {
  const isThere = (entry) => entry.ruleNumber === input.RuleNumber && entry.egress === input.Egress;
  expect(entries.some(isThere)).toBe(operation !== 'CreateNetworkAclEntry');
  return [
    ...entries.filter((entry) => !isThere(entry)),
    ...(operation.startsWith('Delete') ? [] : after.filter(isThere)),
  ];
}

test('a packet with the same verdict before and after keeps it at every step that is not marked', () => {
  const property = fc.property(acls, acls, (before, after) => {
    const final = verdicts(after);
    let entries = before;
    for (const step of stepsBetween(before, after)) {
      const earlier = verdicts(entries);
      entries = performed(entries, after, step);
      const upsets = verdicts(entries).some((now, index) => earlier[index] === final[index] && now !== final[index]);
      expect(upsets).toBe(step.disruption !== undefined);
    }
    expect(specOf(entries)).toEqual(specOf(after));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('planning again after a step gives the rest of the same plan', () => {
  const property = fc.property(acls, acls, (before, after) => {
    const [first, ...rest] = stepsBetween(before, after);
    fc.pre(first !== undefined);
    const outline = (steps) => steps.map(({ description, disruption }) => [description, disruption !== undefined]);
    expect(outline(stepsBetween(performed(before, after, first), after))).toEqual(outline(rest));
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});

test('any change to unused rule numbers needs no consent', () => {
  const property = fc.property(acls, acls, (before, after) => {
    const spread = (entries, offset) =>
      entries.map((entry) => ({ ...entry, ruleNumber: 2 * entry.ruleNumber + offset }));
    expect(stepsBetween(spread(before, 0), spread(after, 1)).filter((step) => step.disruption)).toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

const tcp = (ruleNumber, ruleAction, port) => ({
  ruleNumber,
  ruleAction,
  protocol: 'tcp',
  portRange: { from: port, to: port },
  cidrBlock: '0.0.0.0/0',
});
const allowAll = { ruleNumber: 900, ruleAction: 'allow', protocol: '-1', cidrBlock: '0.0.0.0/0' };

test.each([
  ['allow', [], 'for a moment deny traffic that is allowed'],
  ['deny', [allowAll], 'for a moment allow traffic that is denied'],
])('swapping two entries that %s waits for consent, unless no subnet uses the ACL', (action, rest, message) => {
  const before = [tcp(100, action, 22), tcp(110, action, 23), ...rest];
  const after = [tcp(100, action, 23), tcp(110, action, 22), ...rest];
  expect(planFor(specOf(after), specOf(before))).toMatchObject({
    steps: [],
    blocks: [{ reason: 'DisruptionNotAllowed', message: expect.stringContaining(message) }],
  });
  expect(planFor(specOf(after, []), specOf(before, []))).toMatchObject({ steps: [{}, {}], blocks: [] });
});

test('a revocation goes ahead while a subnet is unresolved, and no subnet is let go', () => {
  const unresolved = new Map([['<web>', { reason: 'ReferenceNotFound', message: 'Missing.' }]]);
  const spec = { vpcID: 'vpc-a', associations: [{ subnetID: '<web>' }] };
  const { steps } = planFor(spec, specOf([tcp(100, 'allow', 22)]), { unresolved });
  expect(steps.map(({ operation }) => operation)).toEqual(['DeleteNetworkAclEntry']);
});

test('a spec that ACK rewrote matches what AWS describes', () => {
  const builtIn = { Protocol: '-1', RuleAction: 'deny', Egress: false };
  const live = networkAcl.observe({
    NetworkAclId: 'acl-a',
    VpcId: 'vpc-a',
    Associations: [{ NetworkAclAssociationId: 'aclassoc-b', NetworkAclId: 'acl-a', SubnetId: 'subnet-a' }],
    Entries: [
      { ...builtIn, RuleNumber: 32768, Ipv6CidrBlock: '::/0' },
      { ...builtIn, RuleNumber: 32767, CidrBlock: '0.0.0.0/0' },
      { RuleNumber: 900, Egress: false, RuleAction: 'allow', Protocol: '-1', CidrBlock: '0.0.0.0/0' },
      {
        RuleNumber: 1,
        Egress: false,
        RuleAction: 'deny',
        Protocol: '6',
        CidrBlock: '0.0.0.0/0',
        PortRange: { From: 22, To: 22 },
      },
    ],
  });
  const spec = specOf(
    [
      { ...allowAll, portRange: { from: 0, to: 0 } },
      { ...allowAll, ruleNumber: 32767, ruleAction: 'deny' },
      tcp(1, 'DENY', 22),
    ],
    [{ networkACLAssociationID: 'aclassoc-a', networkACLID: 'acl-a', subnetID: 'subnet-a' }],
  );
  expect(spec).toEqual(live.spec);
  expect(planUpdate(networkAcl, spec, live, planContext())).toEqual({ steps: [], blocks: [], held: [] });
});

test.each([
  [[tcp(100, 'allow', 22), tcp(100, 'deny', 23)], 'error', 'ingress 100 is used twice'],
  [[{ ...allowAll, protocol: 'tcp' }], 'error', 'is required for TCP and UDP'],
  [[{ ...allowAll, ipv6CIDRBlock: '::/0' }], 'error', 'needs exactly one of cidrBlock and ipv6CIDRBlock'],
  [[{ ...allowAll, ruleNumber: 32767 }], 'error', "is that of AWS's final deny"],
  [[{ ...tcp(100, 'allow', 22), protocol: '-1' }], 'warning', 'matches more than it says'],
])('%j gives the %s "%s"', (entries, severity, message) => {
  expect(readSpec(networkAcl, { vpcID: 'vpc-a', entries }).problems).toMatchObject([
    { severity, message: expect.stringContaining(message) },
  ]);
});
