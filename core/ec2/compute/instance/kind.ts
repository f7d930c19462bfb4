import type { Reservation, RunInstancesRequest } from '@aws-sdk/client-ec2';
import { toAws } from '../../../schema/to-aws.ts';
import { compact, unless } from '../../../values.ts';
import { ec2Step, tagSpecifications } from '../../calls.ts';
import { ec2Kind, phaseIn } from '../../declare.ts';
import { INSTANCE, statusColumn } from '../../fields.ts';
import { specOf, type RawInstance } from './observe.ts';
import { canonicalInstance, CREATE_ONLY, FIXED, instanceSpec, instanceStatus, type InstanceSpec } from './schema.ts';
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

export const instance = ec2Kind<InstanceSpec, RawInstance>({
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
    const notice = phase === 'pending' ? `it is ${raw.State?.Name}` : raw.StateReason?.Message;
    return { id: raw.InstanceId, phase, notice: phase === 'ready' ? undefined : notice, spec: specOf(raw) };
  },
  create: (spec, { tags, clientToken }) => ({
    step: ec2Step(
      'RunInstances',
      { ...launchInput(spec), ClientToken: clientToken, TagSpecifications: tagSpecifications('instance', tags) },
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
  remove: ({ id }) => [
    ec2Step(
      'TerminateInstances',
      { InstanceIds: [id] },
      {
        description: `terminate instance ${id}`,
        refusalNote: 'Protection from termination is never lifted for a delete: turn it off in AWS.',
      },
    ),
  ],
});
