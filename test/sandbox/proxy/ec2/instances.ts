import { fail } from '../errors.ts';
import type { Context, Handler, Module } from '../model.ts';
import { amend, beginTransition, existing, notFound, select, type Kind } from './kinds.ts';
import { launchData } from './launch-templates.ts';
import { onlyAttribute } from './vpcs.ts';

export const instanceKind: Kind = {
  resourceType: 'instance',
  idPrefix: 'i',
  id: 'InstanceId',
  notFound: 'InvalidInstanceID.NotFound',
  describe: {
    operation: 'DescribeInstances',
    ids: 'InstanceIds',
    list: (items, { account }) => ({ Reservations: items.map((item) => ({ OwnerId: account, Instances: [item] })) }),
  },
  create: { operation: 'RunInstances', result: 'Instances' },
  idFilter: 'instance-id',
  filters: {
    'instance-state-name': (instance) => instance.State.Name,
    'subnet-id': (instance) => instance.SubnetId,
    'vpc-id': (instance) => instance.VpcId,
  },
  async load(context, ids) {
    const Filters = ids && [{ Name: 'instance-id', Values: ids }];
    // Left to itself, moto stops at a hundred.
    const { Reservations = [] } = await context.moto('DescribeInstances', { Filters, MaxResults: 1000 });
    return Reservations.flatMap(({ Instances }) => Instances);
  },
  pending: { State: { Code: 0, Name: 'pending' } },
};

/** What AWS reports when a launch says nothing. moto forgets most of these. */
const DEFAULTS = {
  CapacityReservationSpecification: { CapacityReservationPreference: 'open' },
  CpuOptions: { CoreCount: 1, ThreadsPerCore: 2 },
  EnclaveOptions: { Enabled: false },
  HibernationOptions: { Configured: false },
  MaintenanceOptions: { AutoRecovery: 'default' },
  MetadataOptions: {
    State: 'applied',
    HttpTokens: 'optional',
    HttpPutResponseHopLimit: 1,
    HttpEndpoint: 'enabled',
    HttpProtocolIpv6: 'disabled',
    InstanceMetadataTags: 'disabled',
  },
  PrivateDnsNameOptions: {
    HostnameType: 'ip-name',
    EnableResourceNameDnsARecord: false,
    EnableResourceNameDnsAAAARecord: false,
  },
};

const NEED_STOPPING = {
  InstanceType: 'InstanceType',
  Kernel: 'KernelId',
  Ramdisk: 'RamdiskId',
  UserData: 'UserData',
  EbsOptimized: 'EbsOptimized',
};

function profileOf({ account }: Context, profile?: any) {
  if (profile?.Arn && profile.Name) fail('InvalidParameterCombination', 'Give the ARN or the name of the profile');
  return profile && { Arn: profile.Arn ?? `arn:aws:iam::${account}:instance-profile/${profile.Name}` };
}

/** An instance that shows its tags in its metadata is strict about their keys. */
function checkMetadataTags(options: any, tags: any[] = []) {
  const refused = options?.InstanceMetadataTags === 'enabled' && tags.find(({ Key }) => !/^[\w+=,.@:-]+$/.test(Key));
  if (!refused) return;
  fail(
    'InvalidParameterValue',
    `'${refused.Key}' is not a valid tag key. Tag keys must match pattern ([0-9a-zA-Z\\-_+=,.@:]{1,255})`,
  );
}

function checkLaunch({ settings }: Context, launch: any) {
  const { Name, Arn } = launch.IamInstanceProfile ?? {};
  const profile = Name ?? Arn?.split('/').at(-1);
  if (settings.unseenIamNames.includes(profile)) {
    fail(
      'InvalidParameterValue',
      `Value (${profile}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name`,
    );
  }
  if (settings.deregisteredImages.includes(launch.ImageId)) {
    fail('InvalidAMIID.Unavailable', `The image id '[${launch.ImageId}]' is no longer available`);
  }
  const own = launch.TagSpecifications?.find(({ ResourceType }) => ResourceType === 'instance');
  checkMetadataTags(launch.MetadataOptions, own?.Tags);
}

function launched(context: Context, launch: any, { Placement }: any) {
  const { KernelId, RamdiskId, UserData, DisableApiStop = false, DisableApiTermination = false } = launch;
  return {
    ...Object.fromEntries(Object.entries(DEFAULTS).map(([name, unset]) => [name, { ...unset, ...launch[name] }])),
    KernelId,
    RamdiskId,
    UserData,
    DisableApiStop,
    DisableApiTermination,
    InstanceInitiatedShutdownBehavior: launch.InstanceInitiatedShutdownBehavior ?? 'stop',
    IamInstanceProfile: profileOf(context, launch.IamInstanceProfile),
    Placement: { ...Placement, GroupName: '', ...launch.Placement },
  };
}

/** Stop, start and terminate: refused by a protection or in a passing state, and slow if the settings say so. */
const changingState =
  (passing: object, protection?: string, meanwhile = {}): Handler =>
  async (input, context, next) => {
    for (const id of input.InstanceIds) {
      const instance = await existing(context, instanceKind, id);
      if (instance[protection]) fail('OperationNotPermitted', `The instance '${id}' is protected by ${protection}.`);
      if (context.operation === 'StartInstances' && !['stopped', 'running', 'pending'].includes(instance.State.Name)) {
        fail('IncorrectInstanceState', `The instance '${id}' is not in a state from which it can be started.`);
      }
    }
    const output = await next(input);
    for (const id of input.InstanceIds) beginTransition(context, instanceKind, id, { State: passing, ...meanwhile });
    return output;
  };

/** An instance loses these as soon as it begins to shut down. */
const DETACHED = {
  SubnetId: undefined,
  PrivateIpAddress: undefined,
  IamInstanceProfile: undefined,
  SecurityGroups: [],
};

const starting = (context: Context, next: (input: any) => Promise<any>) => async (input) => {
  const { refusedInstanceTypes, instancesWithoutKey } = context.settings;
  const [id] = input.InstanceIds;
  const { InstanceType } = await existing(context, instanceKind, id);
  if (refusedInstanceTypes[InstanceType] === 'unsupported') {
    fail('Unsupported', 'The requested configuration is currently not supported.');
  }
  if (refusedInstanceTypes[InstanceType] === 'no capacity')
    fail('InsufficientInstanceCapacity', 'Insufficient capacity.', 500);
  const lacksKey = instancesWithoutKey.includes(id);
  const Code = 'Client.InvalidKMSKey.InvalidState';
  amend(context, id, {
    StateReason: lacksKey ? { Code, Message: `${Code}: The KMS key provided is in an incorrect state` } : undefined,
  });
  return lacksKey
    ? { StartingInstances: [{ InstanceId: id, CurrentState: { Code: 0, Name: 'pending' } }] }
    : next(input);
};

const merging =
  (member: string): Handler =>
  async ({ InstanceId, ...options }, context) => {
    const instance = await existing(context, instanceKind, InstanceId);
    checkMetadataTags(options, instance.Tags);
    amend(context, InstanceId, { [member]: { ...instance[member], ...options } });
  };

const monitoring =
  (State: string): Handler =>
  ({ InstanceIds }, context) => {
    for (const id of InstanceIds) amend(context, id, { Monitoring: { State } });
  };

export const instances: Module = {
  service: 'ec2',
  kinds: [instanceKind],
  operations: {
    async RunInstances({ LaunchTemplate, ...input }, context, next) {
      const launch = { ...(LaunchTemplate && (await launchData(context, LaunchTemplate))), ...input };
      if (!launch.ImageId) fail('MissingParameter', 'The request must contain the parameter ImageId');
      if (launch.NetworkInterfaces && (launch.SubnetId || launch.SecurityGroupIds || launch.PrivateIpAddress)) {
        fail(
          'InvalidParameterCombination',
          'Network interfaces and instance-level network settings cannot be combined',
        );
      }
      profileOf(context, launch.IamInstanceProfile);
      checkLaunch(context, launch);
      // moto wants the profile to exist in IAM, and gives an interface's groups to the interface alone.
      const SecurityGroupIds = launch.SecurityGroupIds ?? launch.NetworkInterfaces?.[0].Groups;
      const output = await next({ ...launch, IamInstanceProfile: undefined, SecurityGroupIds });
      for (const made of output.Instances) amend(context, made.InstanceId, launched(context, launch, made));
      return output;
    },

    async DescribeInstanceAttribute({ InstanceId, Attribute }, context) {
      const seen = await select(context, instanceKind, { ids: [InstanceId] });
      const instance = seen.get(InstanceId) ?? notFound(instanceKind, InstanceId);
      const name = Attribute[0].toUpperCase() + Attribute.slice(1);
      return { InstanceId, [name]: { Value: instance[name] } };
    },

    async ModifyInstanceAttribute(input, context, next) {
      const { InstanceId, ...attributes } = input;
      const instance = await existing(context, instanceKind, InstanceId);
      const [name, { Value }] = onlyAttribute(attributes);
      if (name === 'Groups') {
        await next(input);
        const { SecurityGroups } = await context.call('DescribeSecurityGroups', { GroupIds: input.Groups });
        return amend(context, InstanceId, { SecurityGroups });
      }
      if (name in NEED_STOPPING && instance.State.Name !== 'stopped') {
        fail('IncorrectInstanceState', `The instance '${InstanceId}' is not in the 'stopped' state.`);
      }
      if (name === 'InstanceType' && context.settings.refusedInstanceTypes[Value] === 'unknown') {
        fail('InvalidInstanceAttributeValue', `The instanceType '${Value}' is not supported for this instance.`);
      }
      const value = name === 'UserData' ? Buffer.from(Value ?? '').toString('base64') || undefined : Value;
      amend(context, InstanceId, { [NEED_STOPPING[name] ?? name]: value });
    },

    ModifyInstanceMetadataOptions: merging('MetadataOptions'),
    ModifyInstanceMaintenanceOptions: merging('MaintenanceOptions'),
    MonitorInstances: monitoring('enabled'),
    UnmonitorInstances: monitoring('disabled'),
    StopInstances: changingState({ Code: 64, Name: 'stopping' }, 'DisableApiStop'),
    StartInstances: (input, context, next) =>
      changingState({ Code: 0, Name: 'pending' })(input, context, starting(context, next)),
    TerminateInstances: changingState({ Code: 32, Name: 'shutting-down' }, 'DisableApiTermination', DETACHED),
  },
};

/** Comes before the module that holds the tags. */
export const instanceTagChecks: Module = {
  service: 'ec2',
  operations: {
    async CreateTags(input, context, next) {
      for (const id of input.Resources.filter((each) => each.startsWith('i-'))) {
        checkMetadataTags((await existing(context, instanceKind, id)).MetadataOptions, input.Tags);
      }
      return next(input);
    },
  },
};
