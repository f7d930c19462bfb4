import type { ModifyInstanceAttributeRequest } from '@aws-sdk/client-ec2';
import { ANNOTATION } from '../../../directives.ts';
import type { Tags } from '../../../kind.ts';
import type { PlanContext } from '../../../plan/context.ts';
import type { Block, Change, PlanItem, Step } from '../../../plan/plan.ts';
import { digest, listed } from '../../../values.ts';
import { ec2Step } from '../../calls.ts';
import { edit, modification, type Edit } from '../../edits.ts';
import { concealed } from '../fields.ts';
import type { LiveInstance, RawInstance } from './observe.ts';
import type { InstanceSpec } from './schema.ts';
import { RESTART_TAG, retagInstance } from './tags.ts';

export const RESTART_LANE = 'restart';
const lane = RESTART_LANE;

/** The calls that AWS takes only while the instance is stopped. User data is last, as it alone cannot be put back. */
function stoppedSteps(spec: InstanceSpec, { id, spec: actual }: LiveInstance): Step[] {
  const step = (change: Edit<unknown>, attribute: Partial<ModifyInstanceAttributeRequest>): Step[] =>
    modification('ModifyInstanceAttribute', { InstanceId: id, ...attribute }, [change], { lane });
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

/** The value of the restart tag: what the instance ran with, so that any process can put that back. */
function markOf({ instanceType, kernelID, ramDiskID, ebsOptimized = false }: InstanceSpec): string {
  const settings = Object.entries({ instanceType, kernelID, ramDiskID, ebsOptimized });
  return settings.flatMap(([field, value]) => (value === undefined ? [] : `${field}=${value}`)).join(' ');
}

function settingsIn(mark: string): InstanceSpec {
  const settings = new URLSearchParams(mark.replaceAll(' ', '&'));
  const { instanceType, kernelID, ramDiskID, ebsOptimized } = Object.fromEntries(settings);
  return { instanceType, kernelID, ramDiskID, ebsOptimized: ebsOptimized ? ebsOptimized === 'true' : undefined };
}

/** Both need consent, so that the tag is not set without it, nor the instance stopped once it is withdrawn. */
function stopSteps(live: LiveInstance, changes: Change[]): Step[] {
  const { id } = live;
  const fields = listed(changes.map(({ field }) => `spec.${field}`));
  const value = markOf(live.spec);
  const marks = live.tags[RESTART_TAG] === value ? [] : retagInstance(live, { [RESTART_TAG]: value }, []);
  const stop = ec2Step(
    'StopInstances',
    { InstanceIds: [id] },
    {
      description: `stop instance ${id}`,
      auxiliary: true,
      changes,
      lane,
      settles: true,
      disruption: `A stop and start of ${id} interrupts it, erases its instance store, and changes a public address that is not elastic.`,
    },
  );
  const purpose = {
    description: 'note in a tag that the instance must be started again',
    auxiliary: true,
    changes,
    lane,
    disruption: `AWS can change ${fields} only while the instance is stopped.`,
  };
  return [...marks.map((mark) => ({ ...mark, ...purpose })), stop];
}

function startStep({ id }: LiveInstance): Step {
  return ec2Step(
    'StartInstances',
    { InstanceIds: [id] },
    {
      description: `start instance ${id}`,
      auxiliary: true,
      changes: [{ field: 'state', wanted: 'running', actual: 'stopped' }],
      lane,
      settles: true,
      refusalNote: 'Fix that cause, or revert the edit.',
    },
  );
}

function unmarkSteps(live: LiveInstance): Step[] {
  const changes = [{ field: `tags.${RESTART_TAG}`, actual: 'set' }];
  return retagInstance(live, {}, [RESTART_TAG]).map((step) => ({ ...step, changes, lane, auxiliary: true }));
}

function refusal(message: string): Block {
  const remedy = `To stop it and try the same again, give ${ANNOTATION.reconcileAt} a new value.`;
  return {
    reason: 'AwsRejected',
    message: `The instance runs as it was, because AWS refused the edit. ${message} ${remedy}`,
    lane,
  };
}

export function restartSteps(spec: InstanceSpec, live: LiveInstance, { abandoned }: PlanContext): PlanItem[] {
  const mark = live.tags[RESTART_TAG];
  const isStopped = live.raw?.State?.Name === 'stopped';
  const edits = stoppedSteps(spec, live);
  if (isStopped && mark === undefined) return edits;
  if (!isStopped && edits.length === 0) return mark === undefined ? [] : unmarkSteps(live);

  const change = digest([markOf(spec), spec.userData]);
  if (abandoned?.change === change) {
    if (isStopped) return [...stoppedSteps(settingsIn(mark ?? ''), live), startStep(live), ...unmarkSteps(live)];
    return [...(mark === undefined ? [] : unmarkSteps(live)), refusal(abandoned.message)];
  }
  // AWS takes some types for a stopped instance, and refuses them only at the start.
  const attempt = [...edits, startStep(live)].map((step) => ({ ...step, abandons: change }));
  const changes = edits.flatMap((step) => step.changes);
  return [...(isStopped ? [] : stopSteps(live, changes)), ...attempt, ...unmarkSteps(live)];
}

/** Why AWS stopped an instance that we had started, as it does when it may not use a volume's key. */
export function failedStart({ State, StateReason }: RawInstance, tags: Tags): string | undefined {
  const isFailure =
    State?.Name === 'stopped' && RESTART_TAG in tags && StateReason?.Code !== 'Client.UserInitiatedShutdown';
  return isFailure ? StateReason?.Message : undefined;
}
