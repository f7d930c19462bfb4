import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { covers } from '../../../test/simulation/traffic.ts';
import { planContext, type PlanContext } from '../../plan/context.ts';
import type { Step } from '../../plan/plan.ts';
import { planUpdate } from '../../plan/planner.ts';
import { readSpec } from '../../spec.ts';
import { securityGroup } from './kind.ts';

/** A rule as AWS stores it. The model below shares no code with the planner. */
interface Rule {
  egress: boolean;
  protocol: string;
  from: number;
  to: number;
  peer: string;
  description?: string;
}

const SEEDED = { seed: 20_261_225, numRuns: 200 };
const LISTS = { 'pl-1': { family: 'IPv4', cost: 2 } } as const;
const PORTS = [
  ['tcp', 22, 22],
  ['tcp', 80, 443],
  ['tcp', 443, 443],
  ['udp', 53, 53],
  ['icmp', 8, -1],
  ['icmp', -1, -1],
  ['50', -1, -1],
  ['-1', -1, -1],
] as const;
const PEERS = [
  '0.0.0.0/0',
  '10.0.0.0/8',
  '10.1.0.0/16',
  '10.1.1.0/24',
  '10.2.0.0/16',
  '::/0',
  '2001:db8::/32',
  'sg-1',
  'sg-2',
  'pl-1',
];

const identity = ({ egress, protocol, from, to, peer }: Rule) => [egress, protocol, from, to, peer].join(' ');
const anyRule = fc
  .tuple(fc.nat(3), fc.constantFrom(...PORTS), fc.constantFrom(...PEERS), fc.constantFrom(undefined, 'one', 'two'))
  .map(([side, [protocol, from, to], peer, description]): Rule => ({
    egress: side === 0,
    protocol,
    from,
    to,
    peer,
    description,
  }));
const anyRules = fc.uniqueArray(anyRule, { selector: identity, maxLength: 8 });

const family = (peer: string) => (peer.includes(':') ? 'v6' : peer.includes('.') ? 'v4' : peer.slice(0, 2));

function specOf(rules: Rule[], respell = false) {
  const written = ({ protocol, from, to, peer, description }: Rule) => ({
    ipProtocol: (respell && { tcp: '6', udp: 'UDP', icmp: '1', '-1': 'all' }[protocol]) || protocol,
    ...((respell || !/\d/.test(protocol)) && { fromPort: from, toPort: to }),
    ...{
      v4: { ipRanges: [{ cidrIP: respell ? peer.replace('.0/', '.9/') : peer, description }] },
      v6: { ipv6Ranges: [{ cidrIPv6: respell ? peer.replace('db8::', '0DB8:0:0::') : peer, description }] },
      sg: { userIDGroupPairs: [{ groupID: peer, description: description ?? (respell ? '' : undefined) }] },
      pl: { prefixListIDs: [{ prefixListID: peer, description }] },
    }[family(peer)],
  });
  const side = (egress: boolean) => rules.filter((rule) => rule.egress === egress).map(written);
  return { name: 'web', description: 'web', vpcID: 'vpc-1', ingressRules: side(false), egressRules: side(true) };
}

const canonical = (written: unknown) => readSpec(securityGroup, written).spec!;

function liveOf(rules: Rule[]) {
  const permission = ({ protocol, from, to, peer, description: Description }: Rule) => ({
    IpProtocol: protocol,
    ...(!/\d/.test(protocol) && { FromPort: from, ToPort: to }),
    ...{
      v4: { IpRanges: [{ CidrIp: peer, Description }] },
      v6: { Ipv6Ranges: [{ CidrIpv6: peer, Description }] },
      sg: { UserIdGroupPairs: [{ GroupId: peer, UserId: '111', Description }] },
      pl: { PrefixListIds: [{ PrefixListId: peer, Description }] },
    }[family(peer)],
  });
  const withId = (rule: Rule) => ({
    SecurityGroupRuleId: identity(rule),
    IsEgress: rule.egress,
    IpProtocol: rule.protocol,
    FromPort: rule.from,
    ToPort: rule.to,
    ...{
      v4: { CidrIpv4: rule.peer },
      v6: { CidrIpv6: rule.peer },
      sg: { ReferencedGroupInfo: { GroupId: rule.peer } },
      pl: { PrefixListId: rule.peer },
    }[family(rule.peer)],
  });
  return securityGroup.observe({
    GroupId: 'sg-0',
    GroupName: 'web',
    Description: 'web',
    VpcId: 'vpc-1',
    OwnerId: '111',
    IpPermissions: rules.filter(({ egress }) => !egress).map(permission),
    IpPermissionsEgress: rules.filter(({ egress }) => egress).map(permission),
    rules: rules.map(withId),
  });
}

function ruleFrom(egress: boolean, ports: any, peer: any): Rule {
  const { IpProtocol: protocol, FromPort: from = -1, ToPort: to = -1 } = ports;
  const name =
    peer.CidrIp ?? peer.CidrIpv4 ?? peer.CidrIpv6 ?? peer.GroupId ?? peer.ReferencedGroupId ?? peer.PrefixListId;
  return { egress, protocol, from, to, peer: name, description: peer.Description };
}

function perform(rules: Rule[], { operation, input }: Step & { input: any }): Rule[] {
  const named: Rule[] = (input.IpPermissions ?? []).flatMap(
    ({ IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [], PrefixListIds = [], ...ports }) =>
      [...IpRanges, ...Ipv6Ranges, ...UserIdGroupPairs, ...PrefixListIds].map((peer) =>
        ruleFrom(operation.endsWith('Egress'), ports, peer),
      ),
  );
  if (operation.startsWith('Authorize')) return [...rules, ...named];
  if (operation.startsWith('Revoke'))
    return rules.filter((rule) => !input.SecurityGroupRuleIds.includes(identity(rule)));
  if (operation.startsWith('Update'))
    return rules.map((rule) => named.find((other) => identity(other) === identity(rule)) ?? rule);
  return rules.map((rule) => {
    const request = input.SecurityGroupRules.find(
      (one) => one.SecurityGroupRuleId === identity(rule),
    )?.SecurityGroupRule;
    const changed = request ? ruleFrom(rule.egress, request, request) : rule;
    expect(family(changed.peer)).toBe(family(rule.peer));
    return changed;
  });
}

// The other end may be in any group or list, whatever its address.
const PACKETS = [false, true].flatMap((egress) =>
  [
    ['tcp', 22],
    ['tcp', 80],
    ['tcp', 443],
    ['udp', 53],
    ['icmp', 8],
    ['icmp', 0],
    ['50', 0],
    ['47', 0],
  ].flatMap(([protocol, port]) =>
    [0x08080808, 0x0a090001, 0x0a010901, 0x0a010101, 0x0a020001, '2001:db8::1', '2600::1'].flatMap((address) =>
      [[], ['sg-1'], ['sg-2'], ['pl-1'], ['sg-1', 'sg-2'], ['sg-1', 'pl-1'], ['sg-2', 'pl-1']].map((memberOf) => ({
        egress,
        protocol,
        port,
        address,
        memberOf,
      })),
    ),
  ),
);

function allows(rules: Rule[], { egress, protocol, port, address, memberOf }: any): boolean {
  return rules.some(({ peer, from, to, ...rule }) => {
    const onPort = from === -1 || (protocol === 'icmp' ? from === port : from <= port && port <= to);
    if (rule.egress !== egress || !(rule.protocol === '-1' || (rule.protocol === protocol && onPort))) return false;
    if (family(peer) === 'v4') return typeof address === 'number' && covers(peer, address);
    if (family(peer) === 'v6')
      return typeof address === 'string' && (peer === '::/0' || address.startsWith('2001:db8'));
    return memberOf.includes(peer);
  });
}

function fullest(rules: Rule[]): number {
  const costs = { v4: [1, 0], v6: [0, 1], sg: [1, 1], pl: [2, 0] };
  const count = (egress: boolean, index: number) =>
    rules.reduce((sum, rule) => sum + (rule.egress === egress ? costs[family(rule.peer)][index] : 0), 0);
  return Math.max(count(false, 0), count(false, 1), count(true, 0), count(true, 1));
}

const contextFor = (quota: number, more: Partial<PlanContext> = {}) =>
  planContext({ facts: { ruleQuota: { value: quota, assumed: false }, prefixLists: LISTS }, ...more });
const plan = (wanted: Rule[], actual: Rule[], context = contextFor(60)) =>
  planUpdate(securityGroup, canonical(specOf(wanted)), liveOf(actual), context);
const sorted = (rules: Rule[]) => rules.map((rule) => `${identity(rule)} ${rule.description}`).sort();

/** Edits at every degree of headroom, from none to plenty. */
const anyEdit = fc
  .tuple(anyRules, anyRules, anyRules, fc.constantFrom(0, 0, 1, 50))
  .map(([kept, old, added, headroom]) => {
    const join = (own: Rule[]) => [
      ...new Map([...kept.slice(0, 3), ...own].map((rule) => [identity(rule), rule])).values(),
    ];
    const [before, after] = [join(old), join(added)];
    return { before, after, quota: Math.max(fullest(before), fullest(after)) + headroom };
  });

describe('the canonical form', () => {
  test('is the same for every spelling and order, and canonicalizing it again changes nothing', () => {
    fc.assert(
      fc.property(anyRules, (rules) => {
        const once = canonical(specOf(rules));
        expect(canonical(specOf([...rules, ...rules.slice(0, 1)].toReversed(), true))).toStrictEqual(once);
        expect(JSON.stringify(canonical(once))).toBe(JSON.stringify(once));
      }),
      SEEDED,
    );
  });

  test('keeps the meaning: creating it gives exactly the rules that were written', () => {
    fc.assert(
      fc.property(anyRules, (rules) => {
        const { steps } = planUpdate(securityGroup, canonical(specOf(rules, true)), liveOf([]), contextFor(60));
        expect(sorted(steps.reduce(perform, []))).toEqual(sorted(rules));
      }),
      SEEDED,
    );
  });
});

describe('a plan', () => {
  test('keeps, at every step, the quota and all traffic that is allowed before and after', () => {
    const seen = new Set<string>();
    fc.assert(
      fc.property(anyEdit, ({ before, after, quota }) => {
        const lasting = PACKETS.filter((packet) => allows(before, packet) && allows(after, packet));
        const { steps, blocks } = plan(after, before, contextFor(quota));
        let rules = before;
        for (const step of steps) {
          rules = perform(rules, step);
          seen.add(step.operation);
          expect(lasting.find((packet) => !allows(rules, packet))).toBeUndefined();
          expect(fullest(rules)).toBeLessThanOrEqual(quota);
        }
        for (const { reason } of blocks) seen.add(reason);
      }),
      SEEDED,
    );
    expect([...seen]).toEqual(expect.arrayContaining(['ModifySecurityGroupRules', 'DisruptionNotAllowed']));
    expect(seen).not.toContain('QuotaExceeded');
  });

  test('leaves an empty plan, also when it is planned anew after each step and a disruption is allowed by its hash', () => {
    fc.assert(
      fc.property(anyEdit, ({ before, after, quota }) => {
        const asked = plan(after, before, contextFor(quota)).blocks[0]?.message;
        const context = contextFor(quota, { allowedDisruption: asked && /allow-disruption: "(.+?)"/.exec(asked)![1] });
        const whole = plan(after, before, context).steps.reduce(perform, before);
        expect(sorted(whole)).toEqual(sorted(after));
        expect(plan(after, whole, context)).toEqual({ steps: [], blocks: [], held: [] });

        let rules = before;
        for (let count = 0, step; count < 40 && ([step] = plan(after, rules, context).steps).length > 0; count++)
          rules = perform(rules, step);
        expect(sorted(rules)).toEqual(sorted(after));
      }),
      SEEDED,
    );
  });

  const tcp = (port: number, peer: string, description?: string): Rule => ({
    egress: false,
    protocol: 'tcp',
    from: port,
    to: port,
    peer,
    description,
  });
  const descriptions = (steps: Step[]) => steps.map((step) => step.description);

  test('revokes at once what shares nothing with an addition that is over the quota', () => {
    const { steps, blocks } = plan([tcp(443, 'pl-1'), tcp(80, 'pl-1')], [tcp(22, '0.0.0.0/0')], contextFor(3));
    expect(descriptions(steps)).toEqual(['revoke tcp 22 from 0.0.0.0/0']);
    expect(blocks).toMatchObject([{ reason: 'QuotaExceeded', message: expect.stringContaining('adds 4') }]);
  });

  test('lets AWS decide when the quota is only assumed', () => {
    const facts = { ruleQuota: { value: 1, assumed: true } };
    const { steps } = plan([tcp(1, 'sg-1'), tcp(2, 'sg-1')], [], planContext({ facts }));
    expect(steps).toMatchObject([
      { operation: 'AuthorizeSecurityGroupIngress', quotaNote: expect.stringContaining('assumed') },
    ]);
  });

  test('does not take consent for one disruption as consent for another', () => {
    const [{ message }] = plan([tcp(22, 'sg-1')], [tcp(22, '10.0.0.0/8')], contextFor(1)).blocks as any;
    const context = contextFor(1, { allowedDisruption: /"(.+?)"/.exec(message)![1] });
    expect(plan([tcp(22, 'sg-1')], [tcp(22, '10.0.0.0/8')], context).steps).toHaveLength(2);
    expect(plan([tcp(22, 'sg-2')], [tcp(22, '10.0.0.0/8')], context).steps).toEqual([]);
  });

  test("keeps another controller's rule, and counts it against the quota", () => {
    const theirs = tcp(8080, 'sg-2', 'elbv2.k8s.aws/targetGroupBinding=shared');
    expect(plan([], [theirs]).steps).toEqual([]);
    expect(plan([tcp(22, 'sg-1')], [theirs], contextFor(1)).blocks).toMatchObject([{ reason: 'QuotaExceeded' }]);
  });
});
