import type { InstanceMetadataOptionsRequest, ModifyInstanceAttributeRequest } from '@aws-sdk/client-ec2';
import type { PlanContext } from '../../../plan/context.ts';
import { fixedFieldChanged } from '../../../plan/fixed.ts';
import type { PlanItem, Step } from '../../../plan/plan.ts';
import { toAws } from '../../../schema/to-aws.ts';
import { sameValue } from '../../../values.ts';
import { lastGroupRemoved } from '../../attached-groups.ts';
import { difference, setOrAbsent } from '../../difference.ts';
import { edit, modification, type Edit } from '../../edits.ts';
import { launchSchema } from '../launch-schemas.ts';
import type { LiveInstance } from './observe.ts';
import { RESTART_LANE, restartSteps } from './restart.ts';
import type { InstanceSpec } from './schema.ts';
import { renameSteps } from './tags.ts';

const METADATA_LANE = 'metadata';

type Attribute = Partial<ModifyInstanceAttributeRequest>;

export function updateInstance(spec: InstanceSpec, live: LiveInstance, context: PlanContext): PlanItem[] {
  const Value = spec.disableAPIStop;
  const protection = edit('disableAPIStop', Value, live.spec.disableAPIStop ?? false);
  const stopProtection = attributeSteps(live, protection, { DisableApiStop: { Value } }, RESTART_LANE);
  const restart = restartSteps(spec, live, context);
  return [
    ...groupItems(spec, live),
    ...settingSteps(spec, live),
    ...renameSteps(spec, live, context, METADATA_LANE),
    ...optionSteps(spec, live),
    // Protection from stopping goes off before a restart, and on after it.
    ...(Value ? [...restart, ...stopProtection] : [...stopProtection, ...restart]),
  ];
}

function attributeSteps({ id }: LiveInstance, change: Edit<unknown>, attribute: Attribute, lane?: string): Step[] {
  return modification('ModifyInstanceAttribute', { InstanceId: id, ...attribute }, [change], { lane });
}

/** AWS takes these through the instance only while it has a single interface. */
function interfaceSteps(
  live: LiveInstance,
  change: Edit<unknown>,
  attribute: Pick<Attribute, 'Groups' | 'SourceDestCheck'>,
  lane?: string,
): Step[] {
  const interfaces = live.raw?.NetworkInterfaces ?? [];
  if (interfaces.length < 2) return attributeSteps(live, change, attribute, lane);
  const primary = interfaces.find(({ Attachment }) => !Attachment?.DeviceIndex && !Attachment?.NetworkCardIndex);
  const input = { NetworkInterfaceId: primary?.NetworkInterfaceId, ...attribute };
  return modification('ModifyNetworkInterfaceAttribute', input, [change], { lane });
}

function groupItems({ securityGroupIDs: Groups, securityGroups }: InstanceSpec, live: LiveInstance): PlanItem[] {
  const { spec: actual, raw } = live;
  if (securityGroups) {
    const names = raw ? setOrAbsent(raw.SecurityGroups?.map((group) => group.GroupName)) : actual.securityGroups;
    return sameValue(securityGroups, names) ? [] : [fixedFieldChanged('securityGroups', securityGroups, names)];
  }
  if (!Groups) return [];
  if (Groups.length === 0) return lastGroupRemoved(actual.securityGroupIDs, raw?.SecurityGroups);
  // The call replaces the whole set at once.
  return interfaceSteps(live, difference('securityGroupIDs', Groups, actual.securityGroupIDs), { Groups }, 'groups');
}

function settingSteps(spec: InstanceSpec, live: LiveInstance): Step[] {
  const { sourceDestCheckEnabled: check, disableAPITermination: guard } = spec;
  const shutdown = spec.instanceInitiatedShutdownBehavior;
  const changed = (field: string, unset: unknown): Edit<unknown> => edit(field, spec[field], live.spec[field] ?? unset);
  return [
    ...interfaceSteps(live, changed('sourceDestCheckEnabled', true), { SourceDestCheck: { Value: check } }),
    ...attributeSteps(live, changed('disableAPITermination', false), { DisableApiTermination: { Value: guard } }),
    ...attributeSteps(live, changed('instanceInitiatedShutdownBehavior', 'stop'), {
      InstanceInitiatedShutdownBehavior: { Value: shutdown },
    }),
  ];
}

function optionSteps(spec: InstanceSpec, { id, spec: actual }: LiveInstance): Step[] {
  const metadata = Object.entries(spec.metadataOptions ?? {}).map(([name, wanted]) =>
    edit(`metadataOptions.${name}`, wanted, actual.metadataOptions?.[name]),
  );
  const options = toAws<InstanceMetadataOptionsRequest>(
    launchSchema('InstanceMetadataOptionsRequest'),
    spec.metadataOptions,
  );
  const monitored = edit('monitoring.enabled', spec.monitoring?.enabled, actual.monitoring?.enabled ?? false);
  const AutoRecovery = spec.maintenanceOptions?.autoRecovery;
  const recovery = edit(
    'maintenanceOptions.autoRecovery',
    AutoRecovery,
    actual.maintenanceOptions?.autoRecovery ?? 'default',
  );
  return [
    ...modification('ModifyInstanceMetadataOptions', { InstanceId: id, ...options }, metadata, { lane: METADATA_LANE }),
    ...modification(monitored.value ? 'MonitorInstances' : 'UnmonitorInstances', { InstanceIds: [id] }, [monitored]),
    ...modification('ModifyInstanceMaintenanceOptions', { InstanceId: id, AutoRecovery }, [recovery]),
  ];
}
