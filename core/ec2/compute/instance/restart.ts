import type { ModifyInstanceAttributeRequest } from '@aws-sdk/client-ec2';
import type { Change, Step } from '../../../plan/plan.ts';
import { listed } from '../../../values.ts';
import { ec2Step } from '../../calls.ts';
import { edit, modification, type Edit } from '../../edits.ts';
import { concealed } from '../fields.ts';
import type { LiveInstance } from './observe.ts';
import type { InstanceSpec } from './schema.ts';

/**
 * On the instance from before we stop it until it runs again. It tells any later process that the instance is to be
 * started, where one that a person stopped is not.
 */
const RESTART_TAG = 'ackord/restart';

export const RESTART_LANE = 'restart';
const lane = RESTART_LANE;

/** The calls that AWS takes only while the instance is stopped. */
function stoppedSteps(spec: InstanceSpec, { id, spec: actual }: LiveInstance, refusalNote?: string): Step[] {
  const step = (change: Edit<unknown>, attribute: Partial<ModifyInstanceAttributeRequest>): Step[] =>
    modification('ModifyInstanceAttribute', { InstanceId: id, ...attribute }, [change], { lane, refusalNote });
  const { instanceType, kernelID, ramDiskID, ebsOptimized, userData } = spec;
  const wantedData = userData === undefined ? undefined : concealed(userData);
  return [
    ...step(edit('instanceType', instanceType, actual.instanceType), { InstanceType: { Value: instanceType } }),
    ...step(edit('kernelID', kernelID, actual.kernelID), { Kernel: { Value: kernelID } }),
    ...step(edit('ramDiskID', ramDiskID, actual.ramDiskID), { Ramdisk: { Value: ramDiskID } }),
    ...step(edit('ebsOptimized', ebsOptimized, actual.ebsOptimized ?? false), {
      EbsOptimized: { Value: ebsOptimized },
    }),
    // Unlike RunInstances, this call takes bytes, which the SDK encodes.
    ...step(edit('userData', wantedData, concealed(actual.userData)), {
      UserData: { Value: Buffer.from(userData ?? '', 'base64') },
    }),
  ];
}

/** Both need consent, so that the tag is not set without it, nor the instance stopped once it is withdrawn. */
function stopSteps(id: string, changes: Change[], isMarked: boolean): Step[] {
  const fields = listed(changes.map(({ field }) => `spec.${field}`));
  const mark = ec2Step(
    'CreateTags',
    { Resources: [id], Tags: [{ Key: RESTART_TAG, Value: 'true' }] },
    {
      description: `note in the tag ${RESTART_TAG} that the instance must be started again`,
      changes,
      lane,
      disruption: `AWS can change ${fields} only while the instance is stopped.`,
    },
  );
  const stop = ec2Step(
    'StopInstances',
    { InstanceIds: [id] },
    {
      description: `stop instance ${id}`,
      changes,
      lane,
      settles: true,
      disruption: `A stop and start of ${id} interrupts it, erases its instance store, and changes a public address that is not elastic.`,
    },
  );
  return isMarked ? [stop] : [mark, stop];
}

export function restartSteps(spec: InstanceSpec, live: LiveInstance): Step[] {
  const { id } = live;
  const isMarked = RESTART_TAG in live.tags;
  const isStopped = live.raw?.State?.Name === 'stopped';
  if (isStopped && !isMarked) return stoppedSteps(spec, live);

  const edits = stoppedSteps(spec, live, 'The instance is stopped. Correct or revert the edit, and it is started.');
  const start = ec2Step(
    'StartInstances',
    { InstanceIds: [id] },
    { description: `start instance ${id}`, changes: [{ field: 'state', wanted: 'running' }], lane, settles: true },
  );
  const unmark = ec2Step(
    'DeleteTags',
    { Resources: [id], Tags: [{ Key: RESTART_TAG }] },
    { description: `remove the tag ${RESTART_TAG}`, changes: [{ field: `tags.${RESTART_TAG}`, actual: 'true' }], lane },
  );
  if (isStopped) return [...edits, start, unmark];
  if (edits.length === 0) return isMarked ? [unmark] : [];
  const changes = edits.flatMap((step) => step.changes);
  return [...stopSteps(id, changes, isMarked), ...edits, start, unmark];
}
