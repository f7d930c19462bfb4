import { timestamp } from '../timestamp.ts';

/** What an object remembers of `ackord/keep-drift-until`, so that the limit on its length holds. */
export interface WindowRecord {
  /** The time that the annotation last asked for. */
  asked: string;
  /** When keeping began. It stays until a repair has been tried, so no later time in the annotation can put that off. */
  since?: string;
}

export interface Window {
  /** Set while changes made by hand are kept. */
  until?: string;
  record?: WindowRecord;
}

interface Request {
  /** The annotation's time. */
  asked: string | undefined;
  now: number;
  longestMs: number;
}

export function windowOf(record: WindowRecord | undefined, { asked, now, longestMs }: Request): Window {
  const isSpent = record?.since === undefined && record?.asked === asked;
  if (asked === undefined || Date.parse(asked) <= now || isSpent) return { record };
  const since = record?.since ?? timestamp(now);
  const end = timestamp(Math.min(Date.parse(asked), Date.parse(since) + longestMs));
  return { until: now < Date.parse(end) ? end : undefined, record: { asked, since } };
}

/** The record once the repair has been tried. A time that the limit cut short must not open a second window. */
export function closedRecord({ asked, now }: Omit<Request, 'longestMs'>): WindowRecord | undefined {
  return asked !== undefined && Date.parse(asked) > now ? { asked } : undefined;
}
