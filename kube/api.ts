import type { Status } from '../core/status.ts';

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: unknown;
  status?: Status;
}

export interface Resource {
  apiVersion: string;
  plural: string;
  /** Its calls have a deadline too short to work through the many idle connections to a server that has died. */
  hasOwnConnections?: boolean;
}

export interface Address {
  name: string;
  namespace?: string;
}

export interface Selection {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface WatchEvent<T = KubeObject> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

/** All that the controller asks of Kubernetes. Every call rejects with a `KubeError`. */
export interface KubeApi {
  /** Undefined when the object does not exist. A resource type that does not exist is a 404 error. */
  get<T = KubeObject>(resource: Resource, address: Address): Promise<T | undefined>;
  /** Calls `onItem` page by page, and returns the version to watch from. */
  list(resource: Resource, selection: Selection, onItem: (item: KubeObject) => void): Promise<string>;
  /** Resolves when the server or the signal ends the watch. */
  watch(
    resource: Resource,
    from: Selection & { resourceVersion: string },
    onEvent: (event: WatchEvent) => void,
    signal: AbortSignal,
  ): Promise<void>;
  create<T extends { metadata: Address }>(resource: Resource, object: T): Promise<T>;
  replace<T extends { metadata: Address }>(resource: Resource, object: T, subresource?: 'status'): Promise<T>;
  /** A JSON merge patch. With `metadata.resourceVersion` it fails on a stale copy. */
  patch<T = KubeObject>(resource: Resource, address: Address, patch: object): Promise<T>;
  /** A path that is not an object, such as a discovery document. */
  read<T>(path: string): Promise<T>;
}

export class KubeError extends Error {
  /** The HTTP status, or 0 when no answer came. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof KubeError && statuses.includes(error.status);
}

/** The API server passes etcd's refusals on as internal errors, with no code of their own. */
export function isTooLarge(error: unknown): boolean {
  return hasStatus(error, 413) || (hasStatus(error, 500) && /too large|larger than max/.test(String(error)));
}

/** Whether the server was away or busy, as opposed to refusing the call. */
export function isPassing(error: unknown): boolean {
  return hasStatus(error, 0, 410, 429, 500, 502, 503, 504);
}

export const NAMESPACES: Resource = { apiVersion: 'v1', plural: 'namespaces' };
export const EVENTS: Resource = { apiVersion: 'v1', plural: 'events' };
export const CRDS: Resource = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' };
