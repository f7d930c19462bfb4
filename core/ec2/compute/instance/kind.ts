import type { Reservation, RunInstancesRequest } from '@aws-sdk/client-ec2';
import type { Kind, Phase } from '../../../kind.ts';
import { KNOWN_LATER, type Step } from '../../../plan/plan.ts';
import { toAws } from '../../../schema/to-aws.ts';
import { compact, unless } from '../../../values.ts';
import { ec2Step, tagSpecifications } from '../../calls.ts';
import { ec2Kind, phaseIn } from '../../declare.ts';
import { INSTANCE, statusColumn } from '../../fields.ts';
import { specOf, type LiveInstance, type RawInstance } from './observe.ts';
import { failedStart } from './restart.ts';
import { canonicalInstance, CREATE_ONLY, FIXED, instanceSpec, instanceStatus, type InstanceSpec } from './schema.ts';
import { retagInstance, tagsForLaunch, tagsOfInstance } from './tags.ts';
import { updateInstance } from './update.ts';

const STATES = { ready: ['running', 'stopped'], deleting: ['shutting-down'], gone: ['terminated'] };

/** What AWS fills in at a launch that says nothing. */
const USUAL = {
  capacityReservationSpecification: { capacityReservationPreference: 'open' },
  enclaveOptions: { enabled: false },
  hibernationOptions: { configured: false },
  privateDNSNameOptions: {
    hostnameType: 'ip-name',
    enableResourceNameDNSARecord: false,
    enableResourceNameDNSAAAARecord: false,
  },
};

/** Once interfaces are listed, AWS takes the subnet, address and groups only as part of the first one. */
function withNetworkInInterface(spec: InstanceSpec): InstanceSpec {
  const primary = spec.networkInterfaces?.find(
    ({ deviceIndex, networkCardIndex }) => !deviceIndex && !networkCardIndex,
  );
  if (!primary) return spec;
  const { subnetID, privateIPAddress, securityGroupIDs: groups, ...rest } = spec;
  const whole = { deviceIndex: 0, ...primary, ...compact({ subnetID, privateIPAddress, groups }) };
  return { ...rest, networkInterfaces: spec.networkInterfaces?.map((each) => (each === primary ? whole : each)) };
}

function launchInput(spec: InstanceSpec): RunInstancesRequest {
  const arn = spec.iamInstanceProfile?.arn;
  return toAws(instanceSpec, {
    ...withNetworkInInterface(spec),
    minCount: 1,
    maxCount: 1,
    // AWS takes one or the other. If both are set and disagree, the name is refused as a fixed field.
    iamInstanceProfile: arn ? { arn } : spec.iamInstanceProfile,
    sourceDestCheckEnabled: undefined,
    tags: undefined,
  });
}

function noticeOf(raw: RawInstance, phase: Phase): string | undefined {
  if (phase === 'ready') return failedStart(raw, tagsOfInstance(raw));
  return phase === 'pending' ? `it is ${raw.State?.Name}` : raw.StateReason?.Message;
}

/** A persistent request launches another instance as soon as its own is terminated. */
function cancelSpotRequest({ raw, spec }: LiveInstance): Step[] {
  const { Type, State, SpotInstanceRequestId: id = KNOWN_LATER } = raw?.spotRequest ?? {};
  const type = raw ? Type : spec.instanceMarketOptions?.spotOptions?.spotInstanceType;
  if (type !== 'persistent' || State === 'cancelled' || State === 'closed') return [];
  const description = `cancel Spot request ${id}, so that it launches no other instance`;
  return [ec2Step('CancelSpotInstanceRequests', { SpotInstanceRequestIds: [id] }, { description })];
}

const basics = ec2Kind<InstanceSpec, RawInstance>({
  target: INSTANCE,
  description: 'One virtual machine.',
  spec: instanceSpec,
  status: instanceStatus,
  columns: [statusColumn('ID', 'instanceID')],
  irreplaceable: true,
  // A reference that has broken must not keep a stopped instance from being started again.
  plansAroundUnresolved: true,
  progressDeadlineMs: 20 * 60_000,

  canonicalize: canonicalInstance,
  resets: {
    userData: '',
    securityGroupIDs: [],
    sourceDestCheckEnabled: true,
    disableAPIStop: false,
    disableAPITermination: false,
    instanceInitiatedShutdownBehavior: 'stop',
    monitoring: { enabled: false },
    maintenanceOptions: { autoRecovery: 'default' },
    // These are fixed, so their removal is refused. It must not look as if the instance had lost its role.
    iamInstanceProfile: { arn: null },
    'enclaveOptions.enabled': false,
    'hibernationOptions.configured': false,
  },
  fixed: FIXED,
  createOnly: CREATE_ONLY,

  see(raw) {
    const phase = phaseIn(STATES, raw.State?.Name);
    return { id: raw.InstanceId, phase, notice: noticeOf(raw, phase), spec: specOf(raw) };
  },
  create: (spec, { tags, clientToken }) => ({
    step: ec2Step(
      'RunInstances',
      {
        ...launchInput(spec),
        ClientToken: clientToken,
        TagSpecifications: tagSpecifications('instance', tagsForLaunch(tags)),
      },
      { description: `launch an instance from ${spec.imageID ?? 'its launch template'}` },
    ),
    repeatable: true,
    identify: (output: Reservation) => ({ id: output.Instances?.[0]?.InstanceId }),
    initial: { ...spec, sourceDestCheckEnabled: true },
  }),
  update: updateInstance,
  imported: ({ spec }) => ({
    spec: Object.fromEntries(Object.entries(USUAL).map(([field, usual]) => [field, unless(spec[field], usual)])),
  }),
  remove: (live) => [
    ...cancelSpotRequest(live),
    ec2Step(
      'TerminateInstances',
      { InstanceIds: [live.id] },
      {
        description: `terminate instance ${live.id}`,
        refusalNote: 'Protection from termination is never lifted for a delete: turn it off in AWS.',
      },
    ),
  ],
});

export const instance: Kind<InstanceSpec, RawInstance> = {
  ...basics,
  observe: (raw) => ({ ...basics.observe(raw), tags: tagsOfInstance(raw) }),
  retag: retagInstance,
};
