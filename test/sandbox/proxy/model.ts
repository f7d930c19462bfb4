import type { Kind } from './ec2/kinds.ts';
import type { Settings } from './settings.ts';
import type { Staleness } from './spans.ts';

export interface Clock {
  now(): number;
  sleep(ms: number): Promise<unknown>;
}

export interface Place {
  account: string;
  region: string;
}

export interface Request extends Place {
  service: string;
  operation: string;
  input: any;
  accessKey?: string;
}

/** What answers the calls that no model owns: moto, or its stand-in in memory. */
export type Upstream = (request: Request) => Promise<any>;

export interface Context extends Place {
  service: string;
  operation: string;
  /** True for the test's own calls and for nested ones. They see the truth and use up no stale or pending reads. */
  direct: boolean;
  /** Set when a fault asks that this write stay invisible for a while. */
  stale?: Staleness;
  settings: Settings;
  modules: Module[];
  /** Those of all modules. */
  kinds: Kind[];
  now(): number;
  random(): number;
  hex(digits: number): string;
  /** This account and region's one value made by `create`, which is also its key. */
  state<T>(create: () => T): T;
  /** A direct context, here or in another account or region. */
  at(place?: Partial<Place>): Context;
  /** Calls this service with every correction applied. */
  call(operation: string, input?: any): Promise<any>;
  /** Calls this service in moto, uncorrected. */
  moto(operation: string, input?: any): Promise<any>;
}

/** Owns an operation by never calling `next`, or corrects what goes into and comes out of it. */
export type Handler = (input: any, context: Context, next: (input: any) => Promise<any>) => any;

export interface Module {
  service: string;
  operations?: Record<string, Handler>;
  /** Runs around every operation of the service. */
  around?: Handler;
  kinds?: Kind[];
  /** The ids of this module's resources that keep `id` from being deleted. */
  holders?(id: string, context: Context): string[] | Promise<string[]>;
}

export const isRead = (operation: string) => /^(Describe|Get|List|Search|Check|AssumeRole)/.test(operation);

export async function holdersOf(id: string, context: Context) {
  const found = await Promise.all(context.modules.map(async (module) => (await module.holders?.(id, context)) ?? []));
  return [...new Set(found.flat())];
}
