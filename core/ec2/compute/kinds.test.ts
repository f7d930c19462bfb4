import { describe, expect, test } from 'vitest';
import type { Kind } from '../../kind.ts';
import { planContext } from '../../plan/context.ts';
import { ledgerBetween, ledgerOf } from '../../plan/ledger.ts';
import { planCreate, planUpdate } from '../../plan/planner.ts';
import { describeProblem } from '../../problems.ts';
import { readSpec } from '../../spec.ts';
import { capacityReservation } from './capacity-reservation.ts';
import { instance } from './instance/kind.ts';
import { launchTemplate } from './launch-template.ts';

function specOf(kind: Kind, written: object) {
  const { spec, problems } = readSpec(kind, written, { stored: true });
  if (!spec) throw new Error(problems.map(describeProblem).join('\n'));
  return spec;
}

const plan = (kind: Kind, written: object, raw: object, allowedDisruption?: string) =>
  planUpdate(kind, specOf(kind, written), kind.observe(raw), planContext({ allowedDisruption }));

const web = { imageID: 'ami-1', instanceType: 't3.micro' };
const PROFILE = 'arn:aws:iam::111122223333:instance-profile/team/web';
const rawWeb = {
  InstanceId: 'i-1',
  ImageId: 'ami-1',
  InstanceType: 't3.micro',
  State: { Name: 'running' },
  SubnetId: 'subnet-1',
  PrivateIpAddress: '10.0.1.7',
  SourceDestCheck: true,
  SecurityGroups: [{ GroupId: 'sg-2', GroupName: 'current' }],
  IamInstanceProfile: { Arn: PROFILE },
  CpuOptions: { CoreCount: 4, ThreadsPerCore: 2 },
  HibernationOptions: { Configured: false },
  MetadataOptions: { State: 'applied', HttpTokens: 'required', HttpPutResponseHopLimit: 2 },
  Monitoring: { State: 'disabled' },
  Placement: { AvailabilityZone: 'us-east-1a', AvailabilityZoneId: 'use1-az1', GroupName: '', Tenancy: 'default' },
  NetworkInterfaces: [{ NetworkInterfaceId: 'eni-1', Attachment: { DeviceIndex: 0 } }],
};
const reservation = { instanceType: 'm5.large', instancePlatform: 'Linux/UNIX', instanceCount: 2 };
const rawReservation = {
  State: 'active',
  InstanceType: 'm5.large',
  InstancePlatform: 'Linux/UNIX',
  TotalInstanceCount: 2,
  AvailabilityZone: 'us-east-1a',
  AvailabilityZoneId: 'use1-az1',
  StartDate: new Date('2026-03-01T10:00:00.250Z'),
  EndDateType: 'unlimited',
};
const rawTemplate = {
  LaunchTemplateId: 'lt-1',
  LaunchTemplateName: 'web',
  DefaultVersionNumber: 1,
  latest: {
    VersionNumber: 2,
    LaunchTemplateData: { SecurityGroupIds: ['sg-2', 'sg-1'], MetadataOptions: { State: 'pending' }, UserData: 'b25l' },
  },
};

describe.each<[string, Kind, object, object]>([
  [
    'an instance',
    instance,
    {
      ...web,
      minCount: 1,
      maxCount: 1,
      subnetID: 'subnet-1',
      privateIPAddress: '10.0.1.7',
      securityGroupIDs: ['sg-2'],
      securityGroups: ['at-launch'],
      iamInstanceProfile: { arn: PROFILE },
      blockDeviceMappings: [{ deviceName: '/dev/xvda', ebs: { deleteOnTermination: true } }],
      networkInterfaces: [{ networkInterfaceID: 'eni-1', description: '', subnetID: 'subnet-1' }],
      cpuOptions: { coreCount: 1, threadsPerCore: 2 },
      hibernationOptions: { configured: false },
      metadataOptions: { httpTokens: 'required', httpPutResponseHopLimit: 2 },
      monitoring: {},
      placement: { availabilityZone: 'us-east-1a', groupName: '', tenancy: 'default' },
      sourceDestCheckEnabled: true,
    },
    rawWeb,
  ],
  [
    'a template',
    launchTemplate,
    { name: 'web', defaultVersion: 1, data: { securityGroupIDs: ['sg-1', 'sg-2'], userData: 'b25l\n' } },
    rawTemplate,
  ],
  [
    'a reservation',
    capacityReservation,
    { ...reservation, availabilityZoneID: 'use1-az1', startDate: '2026-03-01T10:00:00Z', endDateType: 'unlimited' },
    rawReservation,
  ],
])('%s', (_name, kind, rewritten, raw) => {
  const nothing = { steps: [], blocks: [], held: [] };

  test('needs no write for a spec that ACK rewrote', () => {
    expect(plan(kind, rewritten, raw)).toEqual(nothing);
  });

  test('is observed as a canonical spec that needs no write', () => {
    const { spec } = kind.observe(raw);
    expect(readSpec(kind, spec)).toMatchObject({ spec, problems: [] });
    expect(plan(kind, spec, raw)).toEqual(nothing);
  });
});

test.each<[Kind, object, string]>([
  [instance, { ...web, maxCount: 3 }, 'spec.maxCount: must be 1'],
  [instance, {}, 'spec.imageID: is required'],
  [instance, { imageID: 'resolve:ssm:/images/web' }, 'starts with ami-'],
  [instance, { ...web, userData: 'A'.repeat(21_852) }, 'the limit is 16384'],
  [
    launchTemplate,
    { name: 'web', data: { tagSpecifications: [{ resourceType: 'launch-template' }] } },
    'use spec.tags',
  ],
  [capacityReservation, { ...reservation, endDateType: 'limited' }, 'spec.endDate: is required'],
  [capacityReservation, { ...reservation, endDate: 'next week' }, 'must be a date and time'],
  [capacityReservation, { ...reservation, additionalInfo: 'x' }, 'spec.additionalInfo: is reserved'],
])('mistake %# is named', (kind, written, message) => {
  expect(readSpec(kind, written).problems.map(describeProblem)).toEqual([expect.stringContaining(message)]);
});

test('user data is quoted neither in an error nor in a change', () => {
  const { problems } = readSpec(instance, { ...web, userData: 'PASSWORD=hunter2' });
  expect(problems.map(describeProblem)).toEqual(['spec.userData: is not base64; encode it with base64']);
  const { steps } = plan(launchTemplate, { name: 'web', data: { userData: 'dHdv' } }, rawTemplate);
  expect(steps).toMatchObject([{ input: { LaunchTemplateData: { UserData: 'dHdv' } } }]);
  expect(JSON.stringify(steps.map(({ description, changes }) => [description, changes]))).not.toMatch(/dHdv|b25l/);
});

test('a default version beyond the one being added is refused by name', () => {
  const edited = (defaultVersion: number) =>
    plan(launchTemplate, { name: 'web', data: {}, defaultVersion }, rawTemplate);
  expect(edited(3).blocks).toEqual([]);
  expect(edited(4).blocks).toMatchObject([{ message: expect.stringContaining('spec.defaultVersion is 4') }]);
});

test('with interfaces listed, the subnet and groups are sent as part of the first', () => {
  const networkInterfaces = [{ deviceIndex: 1, subnetID: 'subnet-2' }, { associatePublicIPAddress: true }];
  const spec = specOf(instance, { ...web, subnetID: 'subnet-1', securityGroupIDs: ['sg-1'], networkInterfaces });
  const { input } = planCreate(instance, spec, planContext(), 'token').step;
  expect(Object.keys(input).filter((name) => /Subnet|Group/.test(name))).toEqual([]);
  expect(input).toHaveProperty('NetworkInterfaces', [
    { DeviceIndex: 0, AssociatePublicIpAddress: true, SubnetId: 'subnet-1', Groups: ['sg-1'] },
    { DeviceIndex: 1, SubnetId: 'subnet-2' },
  ]);
});

test('the groups of an instance with two interfaces are set on the first', () => {
  const NetworkInterfaces = [
    { NetworkInterfaceId: 'eni-2', Attachment: { DeviceIndex: 1 } },
    ...rawWeb.NetworkInterfaces,
  ];
  expect(plan(instance, { ...web, securityGroupIDs: ['sg-3'] }, { ...rawWeb, NetworkInterfaces }).steps).toMatchObject([
    { operation: 'ModifyNetworkInterfaceAttribute', input: { NetworkInterfaceId: 'eni-1', Groups: ['sg-3'] } },
  ]);
});

describe('a restart', () => {
  const larger = { ...web, instanceType: 't3.large' };
  const consent = /"([\da-f-]+)"/.exec(plan(instance, larger, rawWeb).blocks[0]?.message ?? '')?.[1];
  const all = ['CreateTags', 'StopInstances', 'ModifyInstanceAttribute', 'StartInstances', 'DeleteTags'];
  const marked = (
    Name: string,
    InstanceType: string,
    Key = 'ackord:restart',
    Value = 'instanceType=t3.micro ebsOptimized=false',
  ) => ({
    ...rawWeb,
    State: { Name },
    InstanceType,
    Tags: [{ Key, Value }],
  });
  const sent = (raw: object, allowed?: string) =>
    plan(instance, larger, raw, allowed).steps.map((step) => step.operation);

  test.each([
    [0, rawWeb],
    [1, marked('running', 't3.micro')],
    [2, marked('stopped', 't3.micro')],
    [3, marked('stopped', 't3.large')],
    [4, marked('running', 't3.large')],
  ])('goes on from what AWS shows after %i calls, and needs consent only until the stop', (done, raw) => {
    expect(sent(raw, consent)).toEqual(all.slice(done));
    expect(sent(raw)).toEqual(done < 2 ? [] : all.slice(done));
  });

  test('that an earlier release began ends once the edit is reverted', () => {
    const stopped = marked('stopped', 't3.micro', 'ackord/restart', 'true');
    expect(plan(instance, web, stopped).steps).toMatchObject([
      { operation: 'StartInstances' },
      { operation: 'DeleteTags', input: { Tags: [{ Key: 'ackord/restart' }] } },
    ]);
  });

  test('is not covered by the consent for another edit', () => {
    expect(plan(instance, { ...web, instanceType: 't3.nano' }, rawWeb, consent).steps).toEqual([]);
  });
});

test.for([
  ['team', 'enabled', []],
  ['app.kubernetes.io/name', 'disabled', []],
  ['app.kubernetes.io/name', 'enabled', [/AWS refuses.*instanceMetadataTags/]],
  ['ackord:owner', 'disabled', [/reserved/]],
] as const)('the tag key %s of an instance whose metadata tags are %s', ([key, instanceMetadataTags, messages]) => {
  const { problems } = readSpec(instance, { ...web, tags: [{ key }], metadataOptions: { instanceMetadataTags } });
  expect(problems.map(describeProblem)).toEqual(messages.map((message) => expect.stringMatching(message)));
});

describe("an instance's profile", () => {
  const ledgerWith = (name) => ledgerOf(instance, specOf(instance, { ...web, iamInstanceProfile: { name } }));
  const withoutProfile = (raw, ledger) =>
    planUpdate(instance, specOf(instance, web), instance.observe(raw), planContext({ ledger })).blocks;

  test('cannot leave the spec while the instance has it', () => {
    expect(withoutProfile(rawWeb, ledgerWith('web'))).toMatchObject([
      { reason: 'FixedFieldChanged', message: expect.stringContaining('spec.iamInstanceProfile') },
    ]);
    expect(withoutProfile({ ...rawWeb, IamInstanceProfile: undefined }, ledgerWith('web'))).toEqual([]);
  });

  test("is left alone if it is another's, also after a refused edit is reverted", () => {
    expect(withoutProfile(rawWeb, {})).toEqual([]);
    expect(withoutProfile(rawWeb, ledgerBetween(instance, {}, ledgerWith('other')))).toEqual([]);
  });
});
