import { ANNOTATION } from '../core/directives.ts';
import { keyOf, type ObjectName } from '../core/identity.ts';
import { likelyMeant } from '../core/problems.ts';
import type { PersistedState } from '../core/status.ts';
import { compareText, sortedBy } from '../core/values.ts';
import type { KubeApi } from '../kube/api.ts';
import { conditionOf, isObserved, isOurs, type Trouble } from './condition.ts';
import { Graph, isTerminating, type Node } from './graph.ts';
import { Listing, type Failure } from './listings.ts';
import { CYCLE_REMEDY, remedyFor } from './remedies.ts';
import { awaitedBy, rootsOf, type Root } from './roots.ts';
import type { Scope } from './scope.ts';
import { OUR_TYPES } from './types.ts';

export type Result = 'synced' | 'unknown' | 'stuck' | 'waiting';

export interface Entry extends ObjectName {
  state: Trouble['state'] | 'synced';
  terminating?: boolean;
  reason?: string;
  message?: string;
  since?: string;
  waitsFor?: ObjectName[];
}

export interface Cause extends Entry {
  remedy: string;
  cycle?: ObjectName[];
  waiters: Entry[];
}

export type KeptDrift = NonNullable<PersistedState['keptDrift']>;

export interface Detail extends Entry, Pick<PersistedState, 'shard' | 'pending' | 'recentChanges' | 'repairedDrift'> {
  id?: string;
  arn?: string;
  account?: string;
  region?: string;
  generation?: number;
  syncedGeneration?: number;
  deadline?: string;
  guards: string[];
  keptDrift?: KeptDrift;
  waiters: Entry[];
}

/** What `--format json` prints. Its fields are public. */
export interface Report {
  result: Result;
  /** Absent for all namespaces. */
  namespace?: string;
  selector?: string;
  total: number;
  synced: number;
  object?: Detail;
  causes: Cause[];
  keptDrift: (ObjectName & { until: string })[];
  advisories: (ObjectName & { reason?: string; message?: string })[];
  unread: (Failure & { kind: string })[];
}

/** What waits for one object may be of any kind. */
export function listingsFor(kube: KubeApi, { types, name, namespace, selector }: Scope): Listing[] {
  return (name ? OUR_TYPES : types).map((type) => new Listing(kube, type, { namespace, labelSelector: selector }));
}

export async function reportOn(kube: KubeApi, scope: Scope, listings: Listing[], now: number): Promise<Report> {
  const graph = new Graph(kube, now);
  const listed = listings.flatMap(({ type, objects }) =>
    [...objects.values()].filter((object) => isOurs(type, object)).map((object) => graph.add(type, object)),
  );
  const unread = listings.flatMap(({ type, failure }) => (failure ? [{ kind: type.name, ...failure }] : []));
  const named = await namedIn(scope, { listed, unread }, graph);
  await graph.link();

  const subjects = named ? [named] : sortedBy(listed, ({ key }) => key);
  const causes = rootsOf(subjects).map(causeOf).sort(byUrgency);
  const isWhole = named ? named.object !== undefined : unread.every(({ why }) => why === 'not-installed');
  return {
    result: resultOf(causes, isWhole && subjects.length > 0),
    namespace: scope.namespace,
    selector: scope.selector,
    total: subjects.length,
    synced: subjects.filter(({ trouble }) => !trouble).length,
    object: named && detailOf(named, listed),
    causes,
    keptDrift: subjects.flatMap((node) => {
      const kept = keptDriftOf(node);
      return kept ? [{ ...node.name, until: kept.until }] : [];
    }),
    advisories: subjects.flatMap(({ name, object }) => {
      const advisory = object && conditionOf(object, 'ACK.Advisory');
      return advisory?.status === 'True' ? [{ ...name, reason: advisory.reason, message: advisory.message }] : [];
    }),
    unread,
  };
}

/** An account may be allowed to get the one object, and to list nothing. */
async function namedIn(
  scope: Scope,
  { listed, unread }: { listed: readonly Node[]; unread: Report['unread'] },
  graph: Graph,
): Promise<Node | undefined> {
  const [type] = scope.types;
  if (!scope.name || !type) return undefined;
  const name = { kind: type.name, namespace: scope.namespace ?? '', name: scope.name };
  const failure = unread.find(({ kind, why }) => kind === type.name && why === 'failed');
  // A get could hang on the same fault, while a watch went on showing its last report.
  if (failure) return graph.addUnreadable({ type, name }, failure.message);
  const node = listed.find(({ key }) => key === keyOf(name)) ?? (await graph.fetch({ type, name }));
  if (node.trouble?.reason !== 'Missing') return node;
  const names = listed.filter((other) => other.type === type).map((other) => other.name.name);
  const meant = likelyMeant(scope.name, names);
  if (meant) node.trouble.message += ` Did you mean ${meant}?`;
  return node;
}

function entryOf(node: Node): Entry {
  const { name, trouble, awaited } = node;
  return {
    ...name,
    state: trouble?.state ?? 'synced',
    terminating: isTerminating(node) || undefined,
    reason: trouble?.reason,
    message: trouble?.message,
    since: trouble?.since,
    waitsFor: awaited.length > 0 ? awaited.map((one) => one.name) : undefined,
  };
}

function causeOf({ node, cycle, waiters }: Root): Cause {
  const entry = entryOf(node);
  // An object that does not exist may be about to, until a wait for it has run out.
  const isOverdue = entry.reason === 'Missing' && waiters.some(({ trouble }) => trouble?.state === 'stalled');
  return {
    ...entry,
    state: isOverdue ? 'stalled' : entry.state,
    remedy: cycle ? CYCLE_REMEDY : remedyFor(entry.reason ?? ''),
    cycle: cycle?.map(({ name }) => name),
    waiters: waiters.map(entryOf),
  };
}

function needsPerson({ state, waiters = [] }: Entry & { waiters?: Entry[] }): boolean {
  return ['terminal', 'stalled', 'paused'].includes(state) || waiters.some(needsPerson);
}

function byUrgency(a: Cause, b: Cause): number {
  const rankOf = (cause: Cause): number => {
    if (!needsPerson(cause)) return 2;
    return cause.state === 'paused' && cause.waiters.length === 0 ? 1 : 0;
  };
  return rankOf(a) - rankOf(b) || b.waiters.length - a.waiters.length || compareText(keyOf(a), keyOf(b));
}

function resultOf(causes: readonly Cause[], isKnown: boolean): Result {
  if (causes.some(needsPerson)) return 'stuck';
  if (!isKnown) return 'unknown';
  return causes.length > 0 ? 'waiting' : 'synced';
}

function keptDriftOf({ object }: Node): KeptDrift | undefined {
  return object?.status?.ackord?.keptDrift;
}

function detailOf(node: Node, others: readonly Node[]): Detail {
  const { type, object } = node;
  const { status = {}, metadata } = object ?? {};
  const { ackord = {}, ackResourceMetadata: place } = status;
  const isCurrent = type && object && isObserved(type, object);
  const waiters = others.filter((other) => other !== node && awaitedBy(other).has(node));
  return {
    ...entryOf(node),
    id: type?.kind && (status[type.kind.idField] as string | undefined),
    arn: place?.arn,
    account: place?.ownerAccountID,
    region: place?.region,
    shard: ackord.shard,
    generation: metadata?.generation,
    syncedGeneration: ackord.syncedGeneration,
    ...(isCurrent && { deadline: ackord.waitingUntil, pending: ackord.pending }),
    guards: guardsOf(node),
    recentChanges: ackord.recentChanges,
    repairedDrift: ackord.repairedDrift,
    keptDrift: keptDriftOf(node),
    waiters: sortedBy(waiters, ({ key }) => key).map(entryOf),
  };
}

function guardsOf({ object }: Node): string[] {
  const policy = object?.metadata.annotations?.[ANNOTATION.deletionPolicy];
  return [...(object?.status?.ackord?.guards ?? []), ...(policy ? [`deletion-policy ${policy}`] : [])];
}
