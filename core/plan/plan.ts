import type { ObjectName } from '../identity.ts';
import { SEVERITY_OF, type Reason, type Severity } from '../reasons.ts';

export type Service = 'ec2' | 'wafv2';

/** One difference between the spec and AWS. */
export interface Change {
  field: string;
  wanted?: unknown;
  actual?: unknown;
}

/** One AWS write. */
export interface Step {
  service: Service;
  operation: string;
  input: object;
  description: string;
  changes: Change[];
  /** A step that fails or is blocked holds back the later steps of its own lane, and no others. */
  lane?: string;
  /** AWS applies it in the background, so later steps need a new read. */
  settles?: boolean;
  /** It only makes way for other steps, or tidies up after them, so its changes are no record of what it did. */
  auxiliary?: boolean;
  /** The traffic that this step interrupts. It is sent only with consent. */
  disruption?: string;
  /** Names the change that this step is part of. If AWS refuses the step, that change is given up, and the next plan undoes it. */
  abandons?: string;
  /** Added to AWS's message when it refuses the step as invalid, or accepts it to no effect. */
  refusalNote?: string;
  /** Added to AWS's message when it refuses the step for a quota. */
  quotaNote?: string;
}

/** A reason to wait. The message says what blocks and what to do. */
export interface Block {
  reason: Reason;
  message: string;
  lane?: string;
  /** The objects that must get further for the block to end. */
  waitsFor?: readonly ObjectName[];
  /** A reason that usually passes by itself will not, because an object that it waits for needs a person. */
  stalled?: boolean;
}

/** What a kind proposes, in order. */
export type PlanItem = Step | Block;

/** Empty `steps` and `blocks` mean that AWS matches the spec. */
export interface Plan {
  steps: Step[];
  blocks: Block[];
  /** Steps behind a block, which follow once it is gone. */
  held: Step[];
}

/** In a step planned without a read, a value that only AWS knows, such as an association id. */
export const KNOWN_LATER = '<known later>';

export function isBlock(item: object): item is Block {
  return 'reason' in item;
}

export function isEmpty(plan: Plan): boolean {
  return plan.steps.length === 0 && plan.blocks.length === 0;
}

const RANK: Record<Severity, number> = { paused: 0, terminal: 1, stalled: 2, waiting: 3 };

/** One block for several: the gravest reason, with each distinct message. */
export function gravest(blocks: readonly Block[]): Block | undefined {
  // What is kept for another object fills a quota only until that object has taken it over.
  const isKeeping = blocks.some(({ reason, waitsFor }) => reason === 'AwaitingTakeover' && waitsFor);
  const rankOf = ({ reason }: Block): number =>
    isKeeping && reason === 'QuotaExceeded' ? RANK.waiting + 1 : RANK[SEVERITY_OF[reason]];
  const ordered = blocks.toSorted((a, b) => rankOf(a) - rankOf(b));
  const messages = [...new Set(ordered.map((block) => block.message))];
  const waitsFor = blocks.flatMap((block) => block.waitsFor ?? []);
  if (!ordered[0]) return undefined;
  return {
    reason: ordered[0].reason,
    message: messages.slice(0, 5).join(' '),
    ...(waitsFor.length > 0 && { waitsFor }),
  };
}
