import type { Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import type { Condition } from '../../core/status.ts';
import { compact } from '../../core/values.ts';
import { timestamp } from '../../core/timestamp.ts';
import { conditionOf, SYNCED } from './objects.ts';
import type { Pass } from './pass.ts';

const MAX_MESSAGE_LENGTH = 4000;

export function convergenceConditions(block: Block | undefined): Condition[] {
  if (!block) return [SYNCED, 'Ready'].map((type) => ({ type, status: 'True', reason: 'Synced' }));
  const why = { reason: block.reason, message: block.message.slice(0, MAX_MESSAGE_LENGTH) };
  // Argo CD's built-in check for ACK takes the first condition that it knows, so the gravest leads.
  const raised = {
    paused: [],
    waiting: [],
    stalled: ['Stalled', 'ACK.Recoverable'],
    terminal: ['ACK.Terminal', 'Stalled'],
  };
  return [
    ...raised[block.stalled ? 'stalled' : SEVERITY_OF[block.reason]].map((type) => ({ type, status: 'True', ...why })),
    ...[SYNCED, 'Ready'].map((type) => ({ type, status: 'False', ...why })),
  ];
}

function advisoryConditions({ advisories, transient: { contested }, runtime }: Pass): Condition[] {
  const isContested = contested !== undefined && runtime.clock.now() < contested.until;
  const all = [...(isContested ? [{ reason: 'Contested', message: contested.message }] : []), ...advisories];
  const message = all.map((advisory) => advisory.message).join(' ');
  return all[0] ? [{ type: 'ACK.Advisory', status: 'True', reason: all[0].reason, message }] : [];
}

/** With no block, the object has converged. */
export function conditionsFor(pass: Pass, block: Block | undefined): Condition[] {
  const now = timestamp(pass.runtime.clock.now());
  return [...convergenceConditions(block), ...pass.extraConditions, ...advisoryConditions(pass)].map(
    ({ type, status, reason, message }) => {
      const earlier = conditionOf(pass.object, type);
      const lastTransitionTime = (earlier?.status === status && earlier.lastTransitionTime) || now;
      return compact({ type, status, reason, message, lastTransitionTime });
    },
  );
}
