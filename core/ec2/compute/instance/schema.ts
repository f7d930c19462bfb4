import type { InstanceAutoRecoveryState } from '@aws-sdk/client-ec2';
import type { TaggedSpec } from '../../../kind.ts';
import type { Reporter } from '../../../problems.ts';
import * as s from '../../../schema/schema.ts';
import type { Fields } from '../../../values.ts';
import { withoutBlanks } from '../../blanks.ts';
import { launchSchema } from '../launch-schemas.ts';
import { checkInstanceTags } from './tags.ts';

/** The fields that a plan looks at one by one. The others only pass through to RunInstances. */
export interface InstanceSpec extends TaggedSpec, Fields {
  imageID?: string;
  instanceType?: string;
  kernelID?: string;
  ramDiskID?: string;
  userData?: string;
  ebsOptimized?: boolean;
  subnetID?: string;
  privateIPAddress?: string;
  securityGroupIDs?: string[];
  securityGroups?: string[];
  networkInterfaces?: Fields[];
  iamInstanceProfile?: { arn?: string | null; name?: string };
  sourceDestCheckEnabled?: boolean;
  disableAPIStop?: boolean;
  disableAPITermination?: boolean;
  instanceInitiatedShutdownBehavior?: string;
  metadataOptions?: Fields;
  monitoring?: { enabled?: boolean };
  instanceMarketOptions?: { spotOptions?: { spotInstanceType?: string } };
  maintenanceOptions?: { autoRecovery?: InstanceAutoRecoveryState };
}

export const instanceSpec: s.ObjectSchema & s.Of<InstanceSpec> = launchSchema('RunInstancesRequest');

export const FIXED = [
  'imageID',
  'keyName',
  'subnetID',
  'privateIPAddress',
  'placement',
  'iamInstanceProfile',
  'capacityReservationSpecification',
  'enclaveOptions',
  'hibernationOptions',
  'privateDNSNameOptions',
];

export const CREATE_ONLY = [
  'launchTemplate',
  'blockDeviceMappings',
  'networkInterfaces',
  'ipv6AddressCount',
  'ipv6Addresses',
  // AWS does report these, but changes them itself along with the instance type.
  'cpuOptions',
  'creditSpecification',
  'instanceMarketOptions',
  'licenseSpecifications',
  'elasticGPUSpecification',
  'elasticInferenceAccelerators',
];

const text = s.string();
const time = s.string({ format: 'date-time' });

export const instanceStatus = s.object({
  instanceID: text,
  state: s.object({ code: s.integer(), name: text }),
  stateReason: s.object({ code: text, message: text }),
  stateTransitionReason: text,
  launchTime: time,
  vpcID: text,
  privateDNSName: text,
  publicDNSName: text,
  publicIPAddress: text,
  ipv6Address: text,
  sourceDestCheck: s.boolean(),
  amiLaunchIndex: s.integer(),
  architecture: text,
  bootMode: text,
  capacityReservationID: text,
  elasticGPUAssociations: s.set(
    s.object({
      elasticGPUID: text,
      elasticGPUAssociationID: text,
      elasticGPUAssociationState: text,
      elasticGPUAssociationTime: text,
    }),
  ),
  elasticInferenceAcceleratorAssociations: s.set(
    s.object({
      elasticInferenceAcceleratorARN: text,
      elasticInferenceAcceleratorAssociationID: text,
      elasticInferenceAcceleratorAssociationState: text,
      elasticInferenceAcceleratorAssociationTime: time,
    }),
  ),
  enaSupport: s.boolean(),
  hypervisor: text,
  instanceLifecycle: text,
  licenses: s.set(s.object({ licenseConfigurationARN: text })),
  outpostARN: text,
  platform: text,
  platformDetails: text,
  productCodes: s.set(s.object({ productCodeID: text, productCodeType: text })),
  rootDeviceName: text,
  rootDeviceType: text,
  spotInstanceRequestID: text,
  sriovNetSupport: text,
  tpmSupport: text,
  usageOperation: text,
  usageOperationUpdateTime: time,
  virtualizationType: text,
});

export function canonicalInstance(spec: InstanceSpec, report: Reporter): InstanceSpec {
  for (const field of ['minCount', 'maxCount'].filter((name) => (spec[name] ?? 1) !== 1)) {
    report.error(['spec', field], 'must be 1, because an object is one instance', 'add an object for each');
  }
  if (!spec.imageID && !spec.launchTemplate) {
    report.error(['spec', 'imageID'], 'is required unless launchTemplate is set');
  }
  checkInstanceTags(spec, report);
  // ACK writes the groups' names beside their ids at launch, and leaves them there when the ids change.
  const hasIds = Boolean(spec.securityGroupIDs ?? spec.securityGroupRefs);
  if (hasIds && spec.securityGroups) {
    report.warn(['spec', 'securityGroups'], 'is not used when groups are given by id or reference', 'remove it');
  }
  return withoutBlanks({ ...spec, securityGroups: hasIds ? undefined : spec.securityGroups });
}
