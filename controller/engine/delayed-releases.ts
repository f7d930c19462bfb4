import { ANNOTATION } from '../../core/directives.ts';
import { formatDuration } from '../../core/duration.ts';
import { elasticIp } from '../../core/ec2/routing/elastic-ip.ts';
import { displayName, keyOf, OWNER_TAG, type ObjectName } from '../../core/identity.ts';
import type { Kind, Live } from '../../core/kind.ts';
import { claimantOf } from '../../core/lifecycle/claimant.ts';
import { formerNames } from '../../core/lifecycle/moves.ts';
import { heldElsewhere } from '../../core/lifecycle/ownership.ts';
import { timestamp } from '../../core/timestamp.ts';
import { sameValue } from '../../core/values.ts';
import { observe } from '../../aws/adapter.ts';
import type { Scope } from '../../aws/transport.ts';
import { hasStatus, type KubeApi, type KubeObject } from '../../kube/api.ts';
import { CONFIG_MAPS, type ConfigMap } from '../kube/named-object.ts';
import { freshRead } from '../shards/fresh-read.ts';
import { removeFinalizer } from './object-writes.ts';
import { idOf, nameOf, resourceOf } from './objects.ts';
import { blocked, Superseded, type Outcome, type PlacedPass, type Runtime } from './pass.ts';

// A released address is gone for good, and an object that moves between Applications may be pruned by one before the
// other applies it. A terminating object cannot be applied again, so the object goes at once and the release waits.

const RELEASES_CONFIG_MAP = 'ackord-releases';

interface Release {
  /** What is left of the object: enough for the revert of a rename to find the address. */
  object: KubeObject;
  scope: Scope;
  owner: string;
  dueAt: string;
}

/** The addresses that have outlived their objects, by id. A ConfigMap keeps them across restarts. */
export class ReleaseSchedule {
  readonly #kube: KubeApi;
  readonly #address: { namespace: string; name: string };
  #releases = new Map<string, Release>();
  #lastChange: Promise<unknown> = Promise.resolve();
  /** Other shards write to the ConfigMap too. */
  readonly load = freshRead(() =>
    this.#inTurn(() => this.#load()).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
    }),
  );

  constructor(kube: KubeApi, namespace: string) {
    this.#kube = kube;
    this.#address = { namespace, name: RELEASES_CONFIG_MAP };
  }

  get configMap(): KubeObject {
    return { apiVersion: 'v1', kind: 'ConfigMap', metadata: this.#address };
  }

  entries(): [id: string, release: Release][] {
    return [...this.#releases];
  }

  covers(kind: Kind): boolean {
    return kind.name === elasticIp.name;
  }

  /** A read that overlapped a write would undo it in memory. */
  #inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.#lastChange.then(change);
    this.#lastChange = done.catch(() => {});
    return done;
  }

  async #load(): Promise<void> {
    const stored = await this.#kube.get<ConfigMap>(CONFIG_MAPS, this.#address);
    this.#releases = new Map(Object.entries(stored?.data ?? {}).flatMap(([id, text]) => parseRelease(id, text)));
  }

  add(id: string, release: Release): Promise<void> {
    return this.#inTurn(() => this.#add(id, release));
  }

  async #add(id: string, release: Release): Promise<void> {
    const data = { [id]: JSON.stringify(release) };
    // Noted first: a write whose reply is lost may have been stored, and must then be cancelled like any other.
    this.#releases.set(id, release);
    try {
      await this.#kube.patch(CONFIG_MAPS, this.#address, { data }).catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
        return this.#kube.create(CONFIG_MAPS, { ...this.configMap, data });
      });
    } catch (error) {
      if (hasStatus(error, 403)) this.#releases.delete(id);
      throw error;
    }
  }

  /** Keeps the address with this id, or whichever an object of this name had. */
  async cancel(id: string | undefined, name?: ObjectName): Promise<void> {
    for (const [other, { object }] of this.entries()) {
      if (other !== id && !(name && keyOf(nameOf(object)) === keyOf(name))) continue;
      await this.#inTurn(async () => {
        await this.#kube.patch(CONFIG_MAPS, this.#address, { data: { [other]: null } }).catch((error: unknown) => {
          if (!hasStatus(error, 404)) throw error;
        });
        this.#releases.delete(other);
      });
    }
  }

  /** Whether the ConfigMap still says so. An operator may have taken the entry out to keep the address. */
  async isStillDue(id: string, release: Release): Promise<boolean> {
    await this.#inTurn(() => this.#load());
    // A cancellation may have begun during that read.
    await this.#lastChange;
    return sameValue(this.#releases.get(id), release);
  }
}

/** An entry that has been damaged releases nothing. */
function parseRelease(id: string, text: string): [string, Release][] {
  try {
    const release = JSON.parse(text) as Release;
    return release.object.metadata.name && release.scope.region ? [[id, release]] : [];
  } catch {
    return [];
  }
}

/** What becomes of the object in place of a release now, if its resource is an address and there is a delay. */
export async function delayRelease(pass: PlacedPass, { id, tags }: Live): Promise<Outcome | undefined> {
  const { runtime, kind, object, aws } = pass;
  const { clock, settings, releases, events } = runtime;
  if (kind.name !== elasticIp.name || settings.releaseDelayMs === 0) return undefined;
  const { name, namespace, deletionTimestamp = '', annotations } = object.metadata;
  const owner = tags[OWNER_TAG];
  const dueAt = timestamp(clock.now() + settings.releaseDelayMs);
  const remains = {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: {
      name,
      namespace,
      deletionTimestamp,
      annotations: { [ANNOTATION.movedFrom]: annotations?.[ANNOTATION.movedFrom] ?? '' },
    },
    status: { [kind.idField]: id, ackord: { move: pass.persisted.move, ledger: pass.persisted.ledger } },
  };
  try {
    // Without the tag, an object that came back would not find the address.
    if (releases && owner) {
      await releases.add(id, { object: remains, scope: aws.scope, owner, dueAt });
      await removeFinalizer(pass);
      const message = `${id} is released after ${dueAt}, unless this object comes back before.`;
      events.record(pass.object, { type: 'Normal', reason: 'ReleaseScheduled', message });
      return { type: 'released' };
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  if (clock.now() >= Date.parse(deletionTimestamp) + settings.releaseDelayMs) return undefined;
  const message = `${id} is released ${formatDuration(settings.releaseDelayMs)} after this deletion. To keep it, set ${ANNOTATION.deletionPolicy}: retain.`;
  return blocked({ reason: 'AwaitingRelease', message });
}

/** Releases each address once it is due, until the signal aborts. */
export async function releaseWhenDue(runtime: Runtime, releases: ReleaseSchedule): Promise<void> {
  const { clock, settings, signal, events, log } = runtime;
  const failures = new Map<string, string>();
  while (!signal.aborted) {
    await releases.load().catch((error: unknown) => log.warn({ error: String(error) }, 'releases not read'));
    for (const [id, release] of releases.entries()) {
      if (!(clock.now() >= Date.parse(release.dueAt)) || settings.mode === 'paused') continue;
      await settle(runtime, releases, id, release).catch((error: unknown) => {
        if (error instanceof Superseded || signal.aborted) return;
        const message = `${id}, left by ${displayName(nameOf(release.object))}, could not be released, and will be tried again: ${String(error)}`;
        log.warn({ id, error: String(error) }, 'release failed');
        if (failures.get(id) !== message)
          events.record(releases.configMap, { type: 'Warning', reason: 'ReleaseFailed', message });
        failures.set(id, message);
      });
    }
    await clock.sleep(settings.sweepIntervalMs, signal);
  }
}

async function settle(runtime: Runtime, releases: ReleaseSchedule, id: string, release: Release): Promise<void> {
  const { catalog, settings, kube, log } = runtime;
  const { adapter } = catalog.kinds.get(elasticIp.name) ?? {};
  const name = nameOf(release.object);
  const isWatched = settings.watchNamespaces.length === 0 || settings.watchNamespaces.includes(name.namespace);
  if (!adapter || !isWatched || settings.maxDeletionsPerSweep === 0) return;
  const aws = runtime.gateways(release.scope);
  const live = await observe(adapter, aws, await adapter.get(aws, { id }), { depth: 'full', ledger: {} });
  if (live?.tags[OWNER_TAG] !== release.owner || heldElsewhere(settings, live)) return releases.cancel(id);

  // An object that is back may be paused or waiting, or outside this controller's selector.
  const names = [name, ...formerNames(claimantOf(adapter.kind, release.object))];
  const returned = await Promise.all(names.map((one) => kube.get(resourceOf(adapter.kind), one)));
  const mayWantIt = (object: KubeObject | undefined): boolean =>
    object !== undefined && (idOf(adapter.kind, object) ?? id) === id;
  if ([...returned, ...catalog.movedFrom(name)].some(mayWantIt)) return;
  // In a default VPC, AWS would take the address from whatever has begun to use it during the delay.
  const [user] = (await adapter.dependents?.(aws, live)) ?? [];
  if (user) throw new Error(`it is used by ${user.description}. To keep it, remove its key from this ConfigMap.`);
  for (const step of adapter.kind.remove(live, { beingDeleted: new Set() })) {
    await aws.write(step, async () => {
      if (!(await releases.isStillDue(id, release)) || runtime.mayWrite?.() === false || settings.mode === 'paused')
        throw new Superseded('the release is no longer wanted');
    });
    log.info({ ...name, operation: step.operation, description: step.description, cause: 'deletion' }, 'aws write');
  }
  await releases.cancel(id);
}
