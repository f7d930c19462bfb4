import type { Logger } from 'pino';
import type { DeletionPolicy, Directives } from '../../core/directives.ts';
import type { Kind, Tags } from '../../core/kind.ts';
import type { Placement } from '../../core/lifecycle/place.ts';
import type { Block } from '../../core/plan/plan.ts';
import type { Adapter } from '../../aws/adapter.ts';
import type { Gateways } from '../../aws/gateways.ts';
import type { Clock } from '../../aws/clock.ts';
import type { KubeApi, KubeObject } from '../../kube/api.ts';
import type { ReleaseSchedule } from './delayed-releases.ts';
import type { Settings } from './settings.ts';

/** How a namespace's objects have reached their resources so far. */
export interface NamespaceHistory {
  usedRole: boolean;
  accounts: Set<string>;
}

/** What the cluster's configuration says about an object. */
export interface Tenancy {
  place(kind: Kind, object: KubeObject, directives: Directives, history?: NamespaceHistory): Placement | Block;
  /** Its namespace's policy, if that has one. */
  deletionPolicy(kind: Kind, object: KubeObject): DeletionPolicy | undefined;
  defaultTags(kind: Kind, object: KubeObject): Tags;
}

export interface Observer {
  /** A new generation converged, this long after it was first seen. */
  onConverged?(kind: Kind, ms: number): void;
  onDriftRepaired?(kind: Kind): void;
  onObjectChange?(kind: Kind, current: KubeObject | undefined, previous: KubeObject | undefined): void;
}

/** Everything outside the engine. */
export interface Environment {
  settings: Settings;
  adapters: readonly Adapter[];
  kube: KubeApi;
  gateways: Gateways;
  tenancy: Tenancy;
  clock: Clock;
  log: Logger;
  /** Aborting it stops the engine. */
  signal: AbortSignal;
  /** Asked just before each AWS write. A leader whose lease may have lapsed must answer false. */
  mayWrite?(): boolean;
  /** Whether another shard has been silent for so long that it cannot be writing. */
  hasShardStopped?(shard: string): Promise<boolean>;
  /** Set while another controller acts on the object's kind. */
  rivalController?(kind: Kind, object: KubeObject): Block | undefined;
  /** Without it, an object waits out the release delay itself. */
  releases?: ReleaseSchedule;
  observer?: Observer;
}
