import { AwsError } from './errors.ts';
import type { Request } from './model.ts';
import { shuffled } from './random.ts';
import type { Staleness } from './spans.ts';
import { mapShape, shapesOf } from './wire/shapes.ts';

export interface Call extends Request {
  write: boolean;
  requestId: string;
  /** When it arrived, in the clock's milliseconds. */
  time: number;
  duration?: number;
  /** `lost`: performed, but never answered. `dropped`: neither. `ignored`: answered, but not performed. */
  outcome: 'pending' | 'ok' | 'error' | 'throttled' | 'lost' | 'dropped' | 'ignored';
  /** The error's code. */
  error?: string;
  /** Kept for writes only, so that a long run stays small. */
  output?: any;
}

export interface Effects {
  /** `throttle`, `denied` and `internal` take each service's own form. Any other string is an error code. */
  error?: string | { code: string; message?: string; status?: number };
  /** Perform the call, then close the connection without a reply. */
  loseReply?: boolean;
  /** Close the connection at once. On every call, that is an outage. */
  drop?: boolean;
  /** Report success and do nothing. A function gives the reply. */
  ignore?: boolean | ((call: Call) => any);
  /** Milliseconds to wait before performing the call. */
  delay?: number;
  /** Milliseconds to wait between performing the call and replying. */
  delayReply?: number;
  /** Neither perform nor answer until the fault is removed; then close the connection. */
  hang?: boolean;
  /** Reads go on showing the state from before this write. */
  stale?: Staleness;
  /** Reorder every list in the reply whose order AWS does not promise. */
  shuffle?: boolean;
}

export interface Fault extends Effects {
  /** Operation names, or a test of the call. Every call when absent. */
  on?: string | string[] | RegExp | ((call: Call) => boolean);
  /** The first matching call to affect, counted from 1. */
  nth?: number;
  /** How many calls to affect: by default one with `nth`, and otherwise all. */
  times?: number;
}

function matches({ on }: Fault, call: Call) {
  if (on === undefined) return true;
  if (typeof on === 'function') return on(call);
  return on instanceof RegExp ? on.test(call.operation) : [on].flat().includes(call.operation);
}

export class Faults {
  #active = new Set<{ fault: Fault; seen: number; hits: Call[]; removed: Promise<void>; remove(): void }>();

  add(fault: Fault) {
    let release;
    const removed = new Promise<void>((resolve) => (release = resolve));
    const remove = () => {
      this.#active.delete(entry);
      release();
    };
    const entry = { fault, seen: 0, hits: [] as Call[], removed, remove };
    this.#active.add(entry);
    return { hits: entry.hits, remove };
  }

  clear() {
    for (const entry of this.#active) entry.remove();
  }

  /** The effects of every fault that strikes this call, merged. */
  strike(call: Call) {
    const effects: Effects & { released?: Promise<void> } = {};
    for (const entry of this.#active) {
      const { nth, times = nth ? 1 : Infinity } = entry.fault;
      if (!matches(entry.fault, call) || ++entry.seen < (nth ?? 1) || entry.hits.length >= times) continue;
      entry.hits.push(call);
      Object.assign(effects, entry.fault, entry.fault.hang && { released: entry.removed });
    }
    return effects;
  }
}

const commonErrors = {
  throttle: { ec2: ['RequestLimitExceeded', 503], sts: ['Throttling', 400], other: ['ThrottlingException', 400] },
  denied: { ec2: ['UnauthorizedOperation', 403], sts: ['AccessDenied', 403], other: ['AccessDeniedException', 400] },
  internal: { ec2: ['InternalError', 500], wafv2: ['WAFInternalErrorException', 500], other: ['InternalFailure', 500] },
};

export function injectedError(error: Effects['error'], { service, operation, account }: Call) {
  const {
    code,
    message = `${operation} failed with ${code}`,
    status,
  } = typeof error === 'string' ? { code: error } : error;
  const common = commonErrors[code];
  if (!common) return new AwsError(code, message, status);
  const messages = {
    throttle: service === 'ec2' ? 'Request limit exceeded.' : 'Rate exceeded',
    denied: `User: arn:aws:iam::${account}:user/sandbox is not authorized to perform: ${service}:${operation}`,
    internal: 'An internal error has occurred',
  };
  const [name, commonStatus] = common[service] ?? common.other;
  return new AwsError(name, messages[code], commonStatus);
}

export const ignoredReply = (call: Call, ignore: Effects['ignore']) =>
  typeof ignore === 'function' ? ignore(call) : { Return: true, NextLockToken: call.input.LockToken };

// Order carries meaning in these: DNS servers are tried, and WAF's operands, keys and filters kept, as sent.
const orderedItems = new Set(['AttributeValue', 'Statement', 'RateBasedStatementCustomKey', 'Condition']);

export function shuffleLists({ service, operation }: Call, output: any, random: () => number) {
  return mapShape(shapesOf(service, operation).output, output, (value, { type, item }) => {
    const ordered = orderedItems.has(item?.name) || (service === 'wafv2' && item?.name === 'Filter');
    return type === 'list' && !ordered ? shuffled(value, random) : value;
  });
}
