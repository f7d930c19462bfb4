import { movedAway as hasMovedAway } from '../../core/lifecycle/ownership.ts';
import type { Block } from '../../core/plan/plan.ts';
import { claimantFor, clusterOf } from './claimants.ts';
import type { Pass } from './pass.ts';

export function movedAway(pass: Pass): Block | undefined {
  return hasMovedAway(claimantFor(pass), clusterOf(pass.runtime, pass.kind));
}
