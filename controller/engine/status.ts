import type { Live } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { fromAws } from '../../core/schema/from-aws.ts';
import type { Status } from '../../core/status.ts';
import { compact, type Fields } from '../../core/values.ts';
import { isSharded } from '../shards/assignment.ts';
import { mayReadLag } from './breaker.ts';
import { conditionsFor } from './conditions.ts';
import { notePause, withDeadline } from './deadline.ts';
import { idOf } from './objects.ts';
import type { Pass, PlacedPass } from './pass.ts';

/** The stored status with a new resource's identity, which is saved before anything else is done to it. */
export function statusWithId(pass: PlacedPass, id: string, arn: string | undefined): Status {
  const block: Block = { reason: 'Provisioning', message: `Applying the spec to ${id}.` };
  return { ...settledFields(pass, block), ...identityFields(pass, id, arn) };
}

/** The whole status at the end of a pass. With no block, the object has converged. */
export function statusFor(pass: Pass | PlacedPass, block: Block | undefined): Status {
  const { live, object } = pass;
  const resource = live && 'aws' in pass ? resourceFields(pass, live) : object.status;
  return compact({ ...resource, ...settledFields(pass, block) });
}

function settledFields(pass: Pass, block: Block | undefined): Status {
  const { generation } = pass.found.metadata;
  notePause(pass, block);
  const shown = block && withDeadline(pass, block);
  const persisted = {
    ...pass.persisted,
    ...(!block && {
      syncedGeneration: generation,
      waitingSince: undefined,
      waitingUntil: undefined,
      waitsFor: undefined,
      abandoned: undefined,
      pending: undefined,
    }),
    guards: guardsOf(pass),
    handedOverAt: undefined,
    readsMayLag: (block && isSharded(pass.runtime.settings.shards) && mayReadLag(pass)) || undefined,
  };
  return { observedGeneration: generation, conditions: conditionsFor(pass, shown), ackord: compact(persisted) };
}

function guardsOf({ directives, readOnly, runtime: { settings } }: Pass): string[] | undefined {
  const guards = [
    directives.paused && 'paused',
    directives.deletionProtection && 'deletion-protection',
    directives.movedFrom && `moved-from ${directives.movedFrom.name}`,
    readOnly && 'read-only',
    directives.ignoredFields.length > 0 && `ignore-field-drift ${directives.ignoredFields.join(',')}`,
    settings.mode !== 'enforce' && `mode ${settings.mode}`,
  ].filter((guard) => typeof guard === 'string');
  return guards.length > 0 ? guards : undefined;
}

function resourceFields(pass: PlacedPass, live: Live): Fields {
  const { kind, desired, context } = pass;
  const described = fromAws(kind.status, live.raw) as Fields | undefined;
  return { ...described, ...kind.statusOf?.(live, desired, context), ...identityFields(pass, live.id, live.arn) };
}

function identityFields({ kind, aws, object }: PlacedPass, id: string, arn: string | undefined): Status {
  const { account, region, partition } = aws.scope;
  const storedArn = id === idOf(kind, object) ? object.status?.ackResourceMetadata?.arn : undefined;
  return {
    [kind.idField]: id,
    ackResourceMetadata: compact({ arn: arn ?? storedArn, ownerAccountID: account, partition, region }),
  };
}
