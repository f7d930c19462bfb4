import { paginateGetManagedPrefixListEntries } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { prefixList, ref, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { writesOverSweeps } from '../sandbox/observe.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

const OFFICES = 'ManagedPrefixList/offices';
const entries = (count: number) => Array.from({ length: count }, (_, index) => ({ cidr: `10.0.${index}.0/24` }));

async function entriesInAws({ ec2 }: Sandbox, PrefixListId: string) {
  const found = [];
  for await (const page of paginateGetManagedPrefixListEntries({ client: ec2 }, { PrefixListId }))
    found.push(...page.Entries);
  return found;
}

const modifications = ({ proxy }: Sandbox, since: number) =>
  proxy
    .writes(since)
    .filter(({ outcome }) => outcome === 'ok')
    .map(({ input: { MaxEntries, AddEntries = [], RemoveEntries = [] } }) =>
      MaxEntries ? `size ${MaxEntries}` : `+${AddEntries.length} -${RemoveEntries.length}`,
    );

test('an IPv6 list is created and renamed, and its family is fixed', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.provisioning['prefix-list'] = { reads: 2 };
  await sandbox.startController();
  const spec = { addressFamily: 'IPv6', entries: [{ cidr: '2001:DB8:0::/48', description: 'Head office' }] };
  await kube.converge(prefixList('offices', spec));
  const [{ status }] = await kube.converge(prefixList('offices', { ...spec, name: 'sites' }));

  expect(status).toMatchObject({ state: 'modify-complete', version: 1, ownerID: sandbox.accountId });
  const { PrefixLists } = await ec2.describeManagedPrefixLists({ PrefixListIds: [status.id] });
  expect(PrefixLists).toMatchObject([{ PrefixListName: 'sites', AddressFamily: 'IPv6', MaxEntries: 5 }]);
  expect(await entriesInAws(sandbox, status.id)).toEqual([{ Cidr: '2001:db8::/48', Description: 'Head office' }]);

  await kube.apply(prefixList('offices'));
  expect((await kube.stalled(OFFICES)).message).toContain('spec.addressFamily');
});

test('a list grows first and shrinks last, 100 entries a call, and resumes after a crash', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  const first = await sandbox.startController();
  const [{ status }] = await kube.converge(prefixList('offices', { entries: entries(2) }));

  const growing = proxy.calls.length;
  proxy.after(({ input }) => input.AddEntries && first.kill());
  await kube.apply(prefixList('offices', { maxEntries: 230, entries: entries(230) }));
  await first.exited;
  await sandbox.startController();
  await kube.synced(OFFICES);
  expect(modifications(sandbox, growing)).toEqual(['size 230', '+100 -0', '+100 -0', '+28 -0']);
  expect(await entriesInAws(sandbox, status.id)).toHaveLength(230);
  expect(await writesOverSweeps(sandbox)).toEqual([]);

  const shrinking = proxy.calls.length;
  await kube.converge(prefixList('offices', { maxEntries: 100, entries: entries(100) }));
  expect(modifications(sandbox, shrinking)).toEqual(['+0 -100', '+0 -30', 'size 100']);
});

test("an entry's description changes on a stale version without the CIDR ever leaving", async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const described = (description: string) => prefixList('offices', { entries: [{ cidr: '10.1.0.0/16', description }] });
  const [{ status }] = await kube.converge(described('old'));
  const stopInterfering = proxy.before(async ({ write, input }) => {
    if (!write) return;
    stopInterfering();
    const AddEntries = [{ Cidr: '10.66.0.0/16' }];
    await ec2.modifyManagedPrefixList({ PrefixListId: status.id, CurrentVersion: input.CurrentVersion, AddEntries });
  });
  await kube.converge(described('new'));

  expect(proxy.writes().map(({ error }) => error)).toContain('PrefixListVersionMismatch');
  expect(proxy.writes().flatMap(({ input }) => input.RemoveEntries ?? [])).toEqual([{ Cidr: '10.66.0.0/16' }]);
  expect(await entriesInAws(sandbox, status.id)).toEqual([{ Cidr: '10.1.0.0/16', Description: 'new' }]);
});

test.for([
  ['ignore', 'NotConverging'],
  ['refuse', 'AwsRejected'],
])(
  'if AWS should %s a new description, the list stalls and keeps the CIDR',
  async ([behaviour, reason], { sandbox }) => {
    const { kube, proxy } = sandbox;
    proxy.settings.readdedPrefixListCidr = behaviour;
    await sandbox.startController();
    const [{ status }] = await kube.converge(prefixList('offices', { entries: entries(1) }));
    await kube.apply(prefixList('offices', { entries: [{ ...entries(1)[0], description: 'new' }] }));

    expect(await kube.stalled(OFFICES)).toMatchObject({
      reason,
      message: expect.stringContaining('stays in the list'),
    });
    expect(await entriesInAws(sandbox, status.id)).toEqual([{ Cidr: '10.0.0.0/24' }]);
  },
);

test("a resize that a group has no room for stalls with AWS's message", async ({ sandbox }) => {
  const { kube } = sandbox;
  await sandbox.startController();
  const ingressRules = [tcp(443, { prefixListIDs: [{ prefixListRef: ref('offices') }] })];
  const [, , group] = await kube.converge(vpc(), prefixList('offices'), securityGroup('web', { ingressRules }));

  await kube.apply(prefixList('offices', { maxEntries: 61 }));
  expect((await kube.stalled(OFFICES)).message).toContain(group.status.id);
  await kube.converge(prefixList('offices'));
});
