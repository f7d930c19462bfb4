import * as s from '../../schema/schema.ts';
import { schemasOf } from '../../schema/shapes.ts';
import { tagsField } from '../../tags.ts';
import { idField, SECURITY_GROUP, SUBNET } from '../fields.ts';
import { CAPACITY_RESERVATION, LAUNCH_TEMPLATE, timeField, userDataField } from './fields.ts';
import { shapes } from './shapes.generated.ts';

type Table<Value> = Readonly<Record<string, Value>>;

const NEWER_INTERFACE_FIELDS = ['enaSrdSpecification', 'connectionTrackingSpecification', 'enaQueueCount'];
const NEWER_VOLUME_FIELDS = ['volumeInitializationRate', 'ebsCardIndex', 'multiAvailabilityZoneConfiguration'];

/** Members of the SDK's structures that ACK's API lacks. */
const ADDITIONS: Table<string[]> = {
  CpuOptionsRequest: ['amdSevSnp'],
  EbsBlockDevice: [...NEWER_VOLUME_FIELDS, 'availabilityZone', 'availabilityZoneID'],
  InstanceIpv6Address: ['isPrimaryIPv6'],
  InstanceNetworkInterfaceSpecification: [...NEWER_INTERFACE_FIELDS, 'groups', 'primaryIPv6'],
  InstanceRequirementsRequest: ['requireEncryptionInTransit'],
  LaunchTemplateEbsBlockDeviceRequest: NEWER_VOLUME_FIELDS,
  LaunchTemplateInstanceNetworkInterfaceSpecificationRequest: NEWER_INTERFACE_FIELDS,
  LaunchTemplatePlacementRequest: ['availabilityZoneID'],
  LaunchTemplatesMonitoringRequest: ['metricCategoryIDs'],
  RequestLaunchTemplateData: ['networkPerformanceOptions', 'secondaryInterfaces'],
};

/** Members that belong to the call or to AWS's own services, or that could not be kept in step afterwards. */
const LEFT_OUT: Table<string[]> = {
  Placement: ['availabilityZoneID', 'groupID'],
  RequestLaunchTemplateData: ['operator'],
  RunInstancesMonitoringEnabled: ['metricCategoryIDs'],
  RunInstancesRequest: [
    'additionalInfo',
    'clientToken',
    'dryRun',
    'enablePrimaryIPv6',
    'networkPerformanceOptions',
    'operator',
    'ramdiskID',
    'secondaryInterfaces',
    'tagSpecifications',
  ],
  ElasticInferenceAccelerator: ['type'],
};

const addition = true;
const fraction: s.Schema = { type: 'number' };
const range = { min: fraction, max: fraction };
const groupRefs = (fills: string): s.Schema => s.set(s.reference(SECURITY_GROUP, fills), { addition });
const interfaceRefs = { subnetRef: s.reference(SUBNET, 'subnetID', { addition }), groupRefs: groupRefs('groups') };
const exactlyOne = s.integer({ description: 'Must be 1 if set: an object is one instance.' });

/** Fields that are added, or that replace the SDK's. */
const OURS: Table<Table<s.Schema>> = {
  CapacityReservationTarget: {
    capacityReservationRef: s.reference(CAPACITY_RESERVATION, 'capacityReservationID', { addition }),
  },
  ElasticInferenceAccelerator: { type_: s.string({ awsName: 'Type' }) },
  InstanceNetworkInterfaceSpecification: interfaceRefs,
  LaunchTemplateInstanceNetworkInterfaceSpecificationRequest: interfaceRefs,
  LaunchTemplateSpecification: { launchTemplateRef: s.reference(LAUNCH_TEMPLATE, 'launchTemplateID') },
  LaunchTemplateSpotMarketOptionsRequest: { validUntil: timeField() },
  MemoryGiBPerVCpuRequest: range,
  NetworkBandwidthGbpsRequest: range,
  RequestLaunchTemplateData: { userData: userDataField, securityGroupRefs: groupRefs('securityGroupIDs') },
  RunInstancesRequest: {
    // AWS reports the image that an SSM alias led to, so an edit of an alias could not be noticed.
    imageID: idField('ami', { awsName: 'ImageId' }),
    minCount: exactlyOne,
    maxCount: exactlyOne,
    ramDiskID: s.string({ awsName: 'RamdiskId' }),
    userData: userDataField,
    subnetRef: s.reference(SUBNET, 'subnetID'),
    securityGroupRefs: groupRefs('securityGroupIDs'),
    sourceDestCheckEnabled: s.boolean({ awsName: 'SourceDestCheck' }),
    tags: tagsField,
  },
  SpotMarketOptions: { validUntil: timeField() },
  TotalLocalStorageGBRequest: range,
};

/** What launches an instance, by the name of the SDK's structure. */
export const launchSchema = schemasOf(shapes, (structure, fields) => {
  for (const name of LEFT_OUT[structure] ?? []) delete fields[name];
  for (const [name, field] of Object.entries(fields)) {
    // ACK writes back structures without their required members, such as `monitoring: {}`.
    delete field.required;
    // Devices and interfaces carry their own name or index, and AWS returns every list in any order.
    if (field.type === 'list') field.unordered = true;
    if (ADDITIONS[structure]?.includes(name)) field.addition = true;
  }
  Object.assign(fields, OURS[structure]);
});
