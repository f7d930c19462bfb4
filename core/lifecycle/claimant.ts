import { observesOnly, readDirectives, type DeletionPolicy, type Directives } from '../directives.ts';
import type { ObjectName } from '../identity.ts';
import type { Kind } from '../kind.ts';
import type { PersistedState, Status } from '../status.ts';
import type { Policy } from './policy.ts';

/** An object, as far as it bears on who has which resource. */
export interface Claimant {
  kind: Kind;
  name: ObjectName;
  directives: Directives;
  /** It reads its resource and never changes it. */
  readOnly: boolean;
  isDeleting: boolean;
  /** Whether the latest commit has the object. Undefined where nothing tells, as under kubectl. */
  isInGit?: boolean;
  /** The id in its status. */
  id?: string;
  persisted: PersistedState;
  namespacePolicy?: DeletionPolicy;
}

/** The objects of one cluster, and the policy that they are under. */
export interface Cluster {
  policy: Policy;
  get(name: ObjectName): Claimant | undefined;
  withId(id: string): Claimant[];
  /** Those that have this name among their `formerNames`. */
  movedFrom(name: ObjectName): Claimant[];
}

interface StoredObject {
  metadata: { name: string; namespace?: string; deletionTimestamp?: string; annotations?: Record<string, string> };
  spec?: unknown;
  status?: Status;
}

export function claimantOf(kind: Kind, { metadata, spec, status }: StoredObject): Claimant {
  const { directives } = readDirectives(kind, metadata.annotations);
  return {
    kind,
    name: { kind: kind.name, namespace: metadata.namespace ?? '', name: metadata.name },
    directives,
    readOnly: directives.readOnly || observesOnly(directives, spec),
    isDeleting: metadata.deletionTimestamp !== undefined,
    id: (status?.[kind.idField] as string | undefined) || undefined,
    persisted: status?.ackord ?? {},
  };
}

export function isLeaving({ isDeleting, isInGit }: Claimant): boolean {
  return isDeleting || isInGit === false;
}

/** The id that the object was told to adopt or read. */
export function namedId({ kind, directives, readOnly }: Claimant): string | undefined {
  return readOnly || directives.adoptionPolicy ? directives.adoptionFields?.[kind.idField] : undefined;
}
