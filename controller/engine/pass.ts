import type { Logger } from 'pino';
import { observesOnly, readDirectives, type Directives } from '../../core/directives.ts';
import { identityTags, type ObjectName } from '../../core/identity.ts';
import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import type { Location } from '../../core/lifecycle/place.ts';
import { planContext, type PlanContext } from '../../core/plan/context.ts';
import type { Block } from '../../core/plan/plan.ts';
import type { Problem } from '../../core/problems.ts';
import type { Condition, PersistedState } from '../../core/status.ts';
import type { Adapter } from '../../aws/adapter.ts';
import type { Gateway } from '../../aws/gateway.ts';
import type { KubeObject } from '../../kube/api.ts';
import type { EventRecorder } from '../kube/events.ts';
import type { Store } from '../kube/store.ts';
import type { Commits } from '../order/commits.ts';
import { adviceOnLabel } from '../shards/assignment.ts';
import type { Catalog, WatchedKind } from './catalog.ts';
import type { Environment } from './environment.ts';
import { noteWindow } from './keep-window.ts';
import { transientFor, type TransientState } from './transient.ts';
import { keyOf, nameOf } from './objects.ts';

/** What all passes share. */
export interface Runtime extends Environment {
  catalog: Catalog;
  commits: Commits;
  /** When any object was last applied, edited or marked for deletion. */
  lastEditAt: number;
  /** Grows with every change to an object, a member list or the configuration. */
  revision: number;
  events: EventRecorder;
  transient: Map<string, TransientState>;
  /** Ids that a pass is about to store in its object's status. */
  beingTaken: Set<string>;
  startedAt: number;
  /** By key: the resolved spec that an edit replaced, for an object whose status does not say what was applied. */
  replacedSpecs: Map<string, TaggedSpec>;
  deletionsThisSweep: number;
}

/** One look at one generation of one object. It gathers what the status will say. */
export interface Pass {
  runtime: Runtime;
  adapter: Adapter;
  kind: Kind;
  store: Store;
  name: ObjectName;
  log: Logger;
  /** The object as the pass found it. */
  readonly found: KubeObject;
  /** The object after the pass's own writes. */
  object: KubeObject;
  directives: Directives;
  annotationErrors: Problem[];
  /** It reads its resource and never changes it. */
  readOnly: boolean;
  transient: TransientState;
  persisted: PersistedState;
  context: PlanContext;
  /** The spec with its references resolved. Absent when deleting, or only observing. */
  desired?: TaggedSpec;
  /** The versions of the member lists that its plan was ordered by. */
  orderedBy?: string;
  /** The latest read. */
  live?: Live;
  /** Conditions besides those on convergence. */
  extraConditions: Condition[];
  advisories: { reason: string; message: string }[];
}

/** A pass that knows where in AWS to look. */
export interface PlacedPass extends Pass {
  aws: Gateway;
  location: Location;
}

export type Outcome =
  | { type: 'synced' }
  | { type: 'blocked'; block: Block }
  /** The object is no longer ours to look after. */
  | { type: 'released' };

export function blocked(block: Block): Outcome {
  return { type: 'blocked', block };
}

/** The pass was overtaken, by an edit or a shutdown, and must end without a word. */
export class Superseded extends Error {}

export function beginPass(runtime: Runtime, { adapter, store }: WatchedKind, object: KubeObject): Pass {
  const { settings, clock } = runtime;
  const { kind } = adapter;
  const name = nameOf(object);
  const { directives, problems } = readDirectives(kind, object.metadata.annotations);
  const epoch = `${object.metadata.generation} ${directives.reconcileAt}`;
  const transient = transientFor(runtime.transient.get(keyOf(name)), object.metadata.uid, epoch, clock.now());
  const persisted = Object.assign(persistedFor(object, directives), transient.unsavedHistory);
  const readOnly = directives.readOnly || observesOnly(directives, object.spec);
  const advisories = noteWindow(persisted, readOnly ? { paused: false } : directives, runtime);
  return {
    runtime,
    adapter,
    kind,
    store,
    name,
    log: runtime.log.child({ ...name, generation: object.metadata.generation }),
    found: object,
    object,
    directives,
    annotationErrors: problems.filter((problem) => problem.severity === 'error'),
    readOnly,
    transient,
    persisted,
    context: planContext({
      identityTags: identityTags(settings.cluster, name),
      defaultTags: runtime.tenancy.defaultTags(kind, object),
      ledger: persisted.ledger ?? {},
      keptRuleMarkers: settings.keptRuleMarkers,
      ignoredFields: directives.ignoredFields,
      allowedDisruption: directives.allowedDisruption,
      objectNameOf: (id) => runtime.catalog.standInFor(id),
    }),
    extraConditions: [],
    advisories: [...advisories, ...adviceOnLabel(settings.shards, object)],
  };
}

/** An edit, or a request to reconcile now, gives the object a fresh deadline and fresh attempts. */
function persistedFor({ status, metadata }: KubeObject, { reconcileAt }: Directives): PersistedState {
  const stored: PersistedState = status?.ackord ?? {};
  if (status?.observedGeneration === metadata.generation && stored.reconciledAt === reconcileAt) return { ...stored };
  // An unrelated edit must not begin a refused restart again.
  const abandoned = stored.reconciledAt === reconcileAt ? stored.abandoned : undefined;
  return {
    ...stored,
    abandoned,
    reconciledAt: reconcileAt,
    attempts: undefined,
    waitingSince: undefined,
    failure: undefined,
    pending: undefined,
  };
}

/** Takes over what a decision says that the object must remember. */
export function remember(pass: Pass, persisted: PersistedState): void {
  Object.assign(pass.persisted, persisted);
  if ('ledger' in persisted) pass.context = { ...pass.context, ledger: persisted.ledger ?? {} };
}

/** Whether this generation has converged before, so that any difference now arose in AWS. */
export function isDrift({ persisted, found }: Pass): boolean {
  return persisted.syncedGeneration === found.metadata.generation;
}
