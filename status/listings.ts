import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus, type KubeApi, type KubeObject, type Selection, type WatchEvent } from '../kube/api.ts';
import { servedPlurals } from '../kube/discovery.ts';
import { resourceOf, type ObjectType } from './types.ts';

/** How soon a type that cannot be watched is listed again. */
const RELIST_MS = 3000;
/** A proxy may end each watch at once, which must not make a hot loop. */
const REWATCH_MS = 500;

export interface Failure {
  /** A type that is `not-installed` can have no objects. Those of the others are unknown. */
  why: 'not-installed' | 'forbidden' | 'failed';
  message: string;
}

/** The objects of one type, or why they could not be read. */
export class Listing {
  readonly type: ObjectType;
  objects = new Map<string, KubeObject>();
  failure?: Failure;
  readonly #kube: KubeApi;
  readonly #selection: Selection;
  #version?: string;

  constructor(kube: KubeApi, type: ObjectType, selection: Selection) {
    this.#kube = kube;
    this.type = type;
    this.#selection = selection;
  }

  async load(): Promise<void> {
    const objects = new Map<string, KubeObject>();
    try {
      const resource = resourceOf(this.type);
      this.#version = await this.#kube.list(resource, this.#selection, (one) => objects.set(addressOf(one), one));
      [this.objects, this.failure] = [objects, undefined];
    } catch (error) {
      await this.#fail(error);
    }
  }

  async #fail(error: unknown): Promise<void> {
    this.failure = await failureOf(this.#kube, this.type, error);
    [this.objects, this.#version] = [new Map(), undefined];
  }

  /** Keeps the objects current until the signal aborts. An account that may list but not watch gets new lists. */
  async follow(signal: AbortSignal, onChange: () => void): Promise<void> {
    const onEvent = ({ type, object }: WatchEvent): void => {
      this.#version = object.metadata.resourceVersion;
      if (type === 'BOOKMARK') return;
      if (type === 'DELETED') this.objects.delete(addressOf(object));
      else this.objects.set(addressOf(object), object);
      onChange();
    };
    while (!signal.aborted) {
      const canGoOn = await this.#watch(onEvent, signal).catch(async (error: unknown) => {
        // With the connection lost, the next list may hang, and what was last seen must not pass for current meanwhile.
        if (hasStatus(error, 0) && !signal.aborted) await this.#fail(error).then(onChange);
        return false;
      });
      await sleep(canGoOn ? REWATCH_MS : RELIST_MS, undefined, { signal }).catch(() => {});
      if (canGoOn || signal.aborted) continue;
      await this.load();
      onChange();
    }
  }

  /** Whether the watch ended in order, so that the next can go on from it. */
  async #watch(onEvent: (event: WatchEvent) => void, signal: AbortSignal): Promise<boolean> {
    if (this.#version === undefined) return false;
    const from = { ...this.#selection, resourceVersion: this.#version };
    await this.#kube.watch(resourceOf(this.type), from, onEvent, signal);
    return true;
  }
}

export async function failureOf(kube: KubeApi, type: ObjectType, error: unknown): Promise<Failure> {
  const { message } = error as Error;
  if (!hasStatus(error, 403)) return { why: hasStatus(error, 404) ? 'not-installed' : 'failed', message };
  // RBAC refuses a call before the server looks for its type.
  const served = await servedPlurals(kube, type.group).catch(() => [type.plural]);
  return { why: served.includes(type.plural) ? 'forbidden' : 'not-installed', message };
}

function addressOf({ metadata }: KubeObject): string {
  return `${metadata.namespace}/${metadata.name}`;
}
