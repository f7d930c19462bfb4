import type { Block } from '../../plan/plan.ts';

/** In place of the steps for a field that AWS would not show, since they would be a guess. */
export function unreadable(field: string, denial: string, lane: string): Block {
  const message = `spec.${field} is not applied, as it cannot be read. ${denial} Grant the controller's role that action.`;
  return { reason: 'AccessDenied', message, lane };
}
