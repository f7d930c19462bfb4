import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { adapters } from '../../aws/adapters.ts';
import { timestamp } from '../../core/timestamp.ts';
import { KubeError } from '../../kube/api.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { cidrs, ec2Object, groups, prefixList, ref, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { rulesOf } from '../sandbox/observe.ts';
import { clientOver } from '../sandbox/proxy/memory/memory.ts';
import { arnOf, changeInAws, geo, inAws, ipSet, rule, webAcl } from '../sandbox/waf.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

const KEEP = 'ackord/keep-drift-until';
const ALL = '10.0.0.0/8';

const web = (ports: number[], annotations?, name = 'web') =>
  securityGroup(name, { ingressRules: ports.map((port) => tcp(port, cidrs(ALL))) }, annotations);

function account(kinds = ['VPC', 'SecurityGroup'], settings = {}) {
  const served = adapters.filter(({ kind }) => kinds.includes(kind.name));
  const world = wafAccount('us-east-1', served);
  Object.assign(world.settings, settings);
  const ec2 = clientOver(world.aws.sendDirect, 'ec2');
  const change = (port: number, Description?: string, name = 'web') => ({
    GroupId: world.find(securityGroup(name)).status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: ALL, Description }] }],
  });
  return {
    ...world,
    ec2,
    change,
    forMinutes: (minutes: number) => ({ [KEEP]: timestamp(world.clock.now() + minutes * MINUTE) }),
    allow: (port: number, description?: string) => ec2.authorizeSecurityGroupIngress(change(port, description)),
    ports: async () =>
      (await rulesOf(ec2, change(0).GroupId)).map((line) => Number(line.split(' ')[2])).sort((a, b) => a - b),
    state: (object: KubeObject = web([])) => world.find(object).status.ackord,
    editStatus: (edit: (state: KubeObject) => KubeObject | undefined) => {
      const { metadata, status } = world.find(web([]));
      const ackord = edit(status.ackord);
      world.kube.setStatus('securitygroups', metadata, ackord && { ...status, ackord });
    },
  };
}

test('changes by hand outlast commits and a restart, Git wins where both meet, and the end needs no sweep', async () => {
  const { aws, ec2, clock, converge, restart, change, allow, ports, state, forMinutes } = account(undefined, {
    sweepIntervalMs: 7 * MINUTE,
  });
  await converge(vpc(), web([80, 443, 8080, 9000]));
  const keep = forMinutes(60);
  await converge(web([80, 443, 8080, 9000], keep));
  await allow(22, 'INC-7');
  await allow(23, 'by hand');
  await ec2.revokeSecurityGroupIngress(change(80));
  await ec2.updateSecurityGroupRuleDescriptionsIngress(change(9000, 'mine'));
  await clock.run(8 * MINUTE);
  expect(state().keptDrift.changes).toEqual([
    `added ingressRules tcp 22 from ${ALL}`,
    `added ingressRules tcp 23 from ${ALL}`,
    `changed ingressRules tcp 9000 from ${ALL}`,
    `removed ingressRules tcp 80 from ${ALL}`,
  ]);
  const start = aws.calls.length;
  await clock.run(14 * MINUTE);
  const calls = aws.calls.slice(start).map(({ operation }) => operation);
  expect(calls.filter((operation) => operation.includes('SecurityGroup'))).toEqual(
    Array(2).fill('DescribeSecurityGroups'),
  );

  await converge(web([80, 443, 8443, 9000], keep));
  expect(await ports()).toEqual([22, 23, 443, 8443, 9000]);
  restart();
  await converge(web([23, 80, 8443], keep));
  expect(await ports()).toEqual([22, 23, 8443]);
  expect(JSON.stringify(await ec2.describeSecurityGroups({}))).not.toContain('by hand');
  await converge(web([80, 8443], keep));
  expect(await ports(), 'after the revert of the commit that took a rule over').toEqual([22, 8443]);
  expect(
    state()
      .repairedDrift?.flatMap(({ undone }) => undone)
      .join() ?? '',
  ).not.toContain('tcp 22');

  restart();
  await clock.run(Date.parse(keep[KEEP]) - clock.now() - 1000);
  expect(await ports()).toEqual([22, 8443]);
  await clock.run(3000);
  expect(await ports()).toEqual([80, 8443]);
  expect([state().keptDrift, state().keepWindow]).toEqual([undefined, undefined]);
  expect(JSON.stringify(state().repairedDrift)).toContain('INC-7');
});

test.for(['a restart', 'an upgrade'])('the annotation may come with an edit, after %s', async (event) => {
  const { clock, apply, converge, restart, allow, ports, editStatus, forMinutes } = account();
  await converge(vpc(), web([80, 443]));
  if (event === 'an upgrade') editStatus((state) => ({ ...state, applied: undefined }));
  await clock.run(MINUTE / 2);
  await allow(22);
  if (event === 'a restart') restart();
  apply(web([443, 8443], forMinutes(60)));
  await converge(web([443, 8443]));
  expect(await ports()).toEqual([22, 443, 8443]);
});

test('what an unfinished commit added goes with its revert', async () => {
  const { clock, apply, converge, restart, allow, ports, forMinutes, unready } = account();
  await converge(vpc(), web([80]));
  const stuck = web([80, 81]);
  stuck.spec.ingressRules.push(tcp(82, groups('missing')));
  apply(stuck);
  await unready(stuck, 'ReferenceNotFound');
  apply({ ...stuck, metadata: { name: 'web', annotations: forMinutes(60) } });
  await clock.run(1000);
  await allow(22);
  await clock.run(2 * MINUTE);
  expect(await ports()).toEqual([22, 80, 81]);
  restart();
  await converge(web([80]));
  expect(await ports()).toEqual([22, 80]);
});

test('with its status lost an object changes nothing and says so, until the YAML is committed', async () => {
  const { clock, converge, allow, state, editStatus, forMinutes, unready, writesDuring } = account();
  await converge(vpc(), web([80], forMinutes(60)));
  await allow(22);
  await clock.run(6 * MINUTE);
  const writes = await writesDuring(async () => {
    editStatus(() => undefined);
    expect(await unready(web([]), 'DriftDetected')).toContain('added ingressRules tcp 22');
    await converge(securityGroup('web', (load(state().keptDrift.yaml) as KubeObject).spec));
  });
  expect(writes).toEqual([]);
});

test('a rule follows a group that is made again, which gets all its rules, and the YAML keeps the reference', async () => {
  const { ec2, clock, converge, find, allow, state, forMinutes } = account();
  const keep = forMinutes(60);
  const front = securityGroup('web', { ingressRules: [tcp(80, groups('peer'))] }, keep);
  const [, peer] = await converge(vpc(), web([5], keep, 'peer'), front);
  await allow(22);
  const { id } = find(front).status;
  const UserIdGroupPairs = [{ GroupId: peer.status.id }];
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, UserIdGroupPairs }];
  await ec2.revokeSecurityGroupIngress({ GroupId: id, IpPermissions });
  await ec2.deleteSecurityGroup({ GroupId: peer.status.id });
  await clock.run(10 * MINUTE);
  const second = find(peer).status.id;
  expect(await rulesOf(ec2, second)).toEqual([`in tcp 5 ${ALL}`]);
  expect(await rulesOf(ec2, id)).toEqual([`in tcp 22 ${ALL}`, `in tcp 80 ${second}`]);
  expect(load(state().keptDrift.yaml)).toEqual({
    spec: { ingressRules: [tcp(22, cidrs(ALL)), tcp(80, { userIDGroupPairs: [{ groupRef: ref('peer') }] })] },
  });
});

test('neither a far time nor one that slides outlasts the limit', async () => {
  const { clock, apply, converge, restart, find, allow, ports, forMinutes } = account(undefined, {
    maxKeepDriftMs: 30 * MINUTE,
  });
  await converge(vpc(), web([80], forMinutes(20)));
  await allow(22);
  for (let step = 0; step < 5; step++) {
    await clock.run(5 * MINUTE);
    apply(web([80], forMinutes(step === 4 ? 1e6 : 20)));
  }
  await clock.run(4 * MINUTE);
  expect(await ports()).toEqual([22, 80]);
  expect(condition(find(web([])), 'ACK.Advisory').message).toMatch(/allows 30m .* are undone at/);
  await clock.run(MINUTE + 5000);
  expect(await ports()).toEqual([80]);

  restart();
  await allow(22);
  await clock.run(2 * MINUTE);
  expect(await ports()).toEqual([80]);
  expect(condition(find(web([])), 'ACK.Advisory').message).toContain('no longer kept');
  apply(web([80], forMinutes(20)));
  await allow(22);
  await clock.run(5 * MINUTE);
  expect(await ports(), 'in a new window').toEqual([22, 80]);
});

test('a list waits for a group by what that group has in AWS, and makes room for both sides', async () => {
  const { aws, ec2, clock, apply, converge, find, forMinutes, unready } = account([
    'VPC',
    'SecurityGroup',
    'ManagedPrefixList',
  ]);
  const list = (...blocks: string[]) =>
    prefixList('office', { maxEntries: 2, entries: blocks.map((cidr) => ({ cidr })) });
  const keep = forMinutes(60);
  const [, office, group] = await converge(vpc(), list('10.1.0.0/16'), web([80], keep), web([], undefined, 'other'));
  // Only a rule added by hand uses the list, and the group that takes its traffic over cannot do so yet.
  const IpPermissions = [
    { IpProtocol: 'tcp', FromPort: 22, ToPort: 22, PrefixListIds: [{ PrefixListId: office.status.id }] },
  ];
  await ec2.authorizeSecurityGroupIngress({ GroupId: group.status.id, IpPermissions });
  await clock.run(2 * MINUTE);
  const fault = aws.fault({ on: 'AuthorizeSecurityGroupIngress', error: 'UnauthorizedOperation' });
  const other = securityGroup('other', { ingressRules: [tcp(22, cidrs('10.1.0.0/16'))] });
  apply(other, list('10.2.0.0/16'));
  expect(await unready(office, 'AwaitingTakeover')).toContain('other');
  fault.remove();
  await converge(other, list('10.2.0.0/16'));

  await converge({ ...list('10.2.0.0/16'), metadata: { name: 'office', annotations: keep } });
  const PrefixListId = office.status.id;
  const CurrentVersion = find(office).status.version;
  await ec2.modifyManagedPrefixList({ PrefixListId, CurrentVersion, AddEntries: [{ Cidr: '10.9.0.0/16' }] });
  await clock.run(MINUTE);
  await converge(list('10.2.0.0/16', '10.3.0.0/16'));
  const { Entries } = await ec2.getManagedPrefixListEntries({ PrefixListId });
  expect(Entries.map(({ Cidr }) => Cidr).sort()).toEqual(['10.2.0.0/16', '10.3.0.0/16', '10.9.0.0/16']);
});

test('a WAF rule put first by hand stays first, and the rules that Git adds come in the order of Git', async () => {
  const { wafv2, converge, state, forMinutes, writesDuring } = account(['WebACL']);
  const acl = (...rules: KubeObject[]) => webAcl('front', { rules });
  const [stored] = await converge(
    webAcl('front', { rules: [rule('a', 0, geo('AQ')), rule('b', 1, geo('BV'))] }, forMinutes(60)),
  );
  await changeInAws(wafv2, stored, ({ Rules }) => ({
    Rules: [{ ...Rules[0], Name: 'emergency' }, ...Rules].map((one, Priority) => ({ ...one, Priority })),
  }));
  const rules = async () =>
    (await inAws(wafv2, stored)).Rules.map(
      ({ Priority, Name, Statement }) => `${Priority} ${Name} ${Statement.GeoMatchStatement.CountryCodes}`,
    ).sort();
  await converge(acl(rule('a', 0, geo('TF')), rule('b', 1, geo('BV'))));
  expect(await rules()).toEqual(['0 emergency AQ', '1 a TF', '2 b BV']);
  await converge(acl(rule('a', 0, geo('TF')), rule('b', 1, geo('BV')), rule('last', 2, geo('GS'))));
  expect(await rules()).toEqual(['0 emergency AQ', '1 a TF', '2 b BV', '3 last GS']);
  const replaced = acl(rule('c', 0, geo('HM')), rule('d', 1, geo('TF')), rule('b', 2, geo('BV')));
  expect(await writesDuring(() => converge(replaced))).toEqual(['UpdateWebACL']);
  expect(await rules()).toEqual(['0 emergency AQ', '1 c HM', '2 d TF', '3 b BV']);
  const { spec } = load(state(stored).keptDrift.yaml) as KubeObject;
  expect(await writesDuring(() => converge(webAcl('front', spec, { [KEEP]: '' })))).toEqual([]);
});

test.for(['a commit', 'the create'])('while %s is stuck, a change by hand to what it has sent stays', async (stuck) => {
  const { ec2, clock, apply, converge, change, allow, ports, forMinutes, unready } = account();
  await converge(vpc(), ...(stuck === 'a commit' ? [web([80, 443])] : []));
  const edit = web([81, 443], forMinutes(60));
  edit.spec.ingressRules.push(tcp(82, groups('missing')));
  apply(edit);
  await unready(edit, 'ReferenceNotFound');
  await clock.run(MINUTE);
  expect(await ports()).toEqual([81, 443]);
  await allow(80);
  await ec2.revokeSecurityGroupIngress(change(81));
  await clock.run(3 * MINUTE);
  expect(await ports()).toEqual([80, 443]);
  await converge(web([], undefined, 'missing'), edit);
  expect(await ports()).toEqual([80, 82, 443]);
  const { SecurityGroups } = await ec2.describeSecurityGroups({ GroupIds: [change(0).GroupId] });
  expect(SecurityGroups[0].IpPermissionsEgress).toEqual([]);
});

test('a web ACL lets its last resource go when Git removes one and a person the other', async () => {
  const { wafv2, apply, converge, consent, forMinutes } = account(['WebACL']);
  const [a, b] = ['a', 'b'].map(
    (name) => `arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/${name}/1`,
  );
  const [stored] = await converge(webAcl('front', { resourceARNs: [a, b] }, forMinutes(60)));
  await wafv2.disassociateWebACL({ ResourceArn: a });
  const edit = webAcl('front', { resourceARNs: [a] });
  apply(edit);
  await consent(edit);
  await converge(edit);
  expect((await wafv2.listResourcesForWebACL({ WebACLArn: arnOf(stored) })).ResourceArns).toEqual([]);
});

test('an object with no room for its digests and its YAML still syncs, and keeps the change', async () => {
  const { wafv2, kube, clock, converge, restart, state, forMinutes } = account(['IPSet']);
  const connect = kube.connect.bind(kube);
  kube.connect = (link) => {
    const api = connect(link);
    const replace = (resource, object, part) =>
      object.status.ackord.applied || object.status.ackord.keptDrift?.yaml
        ? Promise.reject(new KubeError(500, 'etcdserver: request is too large'))
        : api.replace(resource, object, part);
    return { ...api, replace };
  };
  restart();
  const set = (...hosts: number[]) => ipSet('bad', { addresses: hosts.map((host) => `192.0.2.${host}/32`) }, keep);
  const keep = forMinutes(60);
  const [stored] = await converge(set(1, 2));
  await changeInAws(wafv2, stored, ({ Addresses }) => ({ Addresses: [...Addresses, '192.0.2.9/32'] }));
  await clock.run(6 * MINUTE);
  await converge(set(1, 3));
  expect((await inAws(wafv2, stored)).Addresses.sort()).toEqual(set(1, 3, 9).spec.addresses);
  expect(state(stored).keptDrift.changes).toEqual(['added addresses 192.0.2.9/32']);
});

test('an object of the release keeps a widened rule through an edit, until a time that passes with no controller', async () => {
  const { ec2, clock, apply, converge, stop, restart, change, state, editStatus, forMinutes } = account();
  const from = (cidr: string, annotations?) =>
    securityGroup('web', { ingressRules: [tcp(22, cidrs(cidr))] }, annotations);
  await converge(vpc(), from('10.1.0.0/16'));
  editStatus((stored) => ({ ...stored, applied: undefined, baseline: undefined }));
  restart();
  await clock.run(MINUTE / 2);
  await ec2.authorizeSecurityGroupIngress(change(22));
  apply(from('10.1.0.0/16', forMinutes(60)));
  await clock.run(1000);
  restart();
  await converge(from('10.1.1.0/24'));
  const rules = () => rulesOf(ec2, change(0).GroupId);
  expect(await rules()).toEqual([`in tcp 22 ${ALL}`, 'in tcp 22 10.1.1.0/24']);
  expect(state().keptDrift.changes).toEqual([`added ingressRules tcp 22 from ${ALL}`]);
  stop();
  await clock.run(120 * MINUTE);
  restart();
  await clock.run(10_000);
  expect(await rules()).toEqual(['in tcp 22 10.1.1.0/24']);
});

test('an ACL entry made by hand moves just ahead of a new one that takes its number', async () => {
  const { ec2, converge, forMinutes, writesDuring } = account(['VPC', 'NetworkACL']);
  const allow = (ruleNumber: number, cidrBlock: string) => ({
    ruleNumber,
    cidrBlock,
    egress: false,
    protocol: '-1',
    ruleAction: 'allow',
  });
  const acl = (entries: KubeObject[], annotations?) =>
    ec2Object('NetworkACL', 'acl', { vpcRef: ref('main'), entries }, annotations);
  const [, { status }] = await converge(vpc(), acl([allow(100, ALL)], forMinutes(60)));
  const NetworkAclId = status.id;
  const entries = async () =>
    (await ec2.describeNetworkAcls({})).NetworkAcls.find((one) => one.NetworkAclId === NetworkAclId)
      .Entries.filter(({ RuleNumber }) => RuleNumber < 32_767)
      .sort((a, b) => a.RuleNumber - b.RuleNumber)
      .map(({ RuleNumber, RuleAction, CidrBlock }) => `${RuleNumber} ${RuleAction} ${CidrBlock}`);
  await ec2.createNetworkAclEntry({
    NetworkAclId,
    RuleNumber: 50,
    Egress: false,
    Protocol: '-1',
    RuleAction: 'deny',
    CidrBlock: '10.6.6.6/32',
  });
  expect(await writesDuring(() => converge(acl([allow(50, '10.6.0.0/16'), allow(100, ALL)])))).toEqual([
    'CreateNetworkAclEntry',
    'ReplaceNetworkAclEntry',
  ]);
  expect(await entries()).toEqual(['49 deny 10.6.6.6/32', '50 allow 10.6.0.0/16', `100 allow ${ALL}`]);
  await converge(acl([allow(100, ALL)]));
  expect(await entries(), 'after the revert').toEqual(['49 deny 10.6.6.6/32', `100 allow ${ALL}`]);
});
