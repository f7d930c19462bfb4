import { displayName, keyOf, type ObjectName } from '../../core/identity.ts';
import {
  MEMBER_ANNOTATION,
  MEMBERS_LABEL,
  parseEntry,
  parseMembers,
  type Entry,
  type Member,
} from '../../core/order/members.ts';
import { perObject } from '../../core/values.ts';
import type { Block } from '../../core/plan/plan.ts';
import { hasStatus, type KubeObject, type Resource } from '../../kube/api.ts';
import type { Catalog } from '../engine/catalog.ts';
import type { Environment } from '../engine/environment.ts';
import { isDeleting, nameOf } from '../engine/objects.ts';
import { isDrift, type Pass } from '../engine/pass.ts';
import { retentionOf } from '../engine/release.ts';
import { Store } from '../kube/store.ts';
import { namespacesToWatch } from '../engine/settings.ts';

interface MemberList extends KubeObject {
  data?: { members?: string };
}

interface FieldManager {
  time?: string;
  fieldsV1?: Record<string, unknown>;
}

type Members = Map<string, Member & { list: MemberList }>;

const CONFIG_MAPS: Resource = { apiVersion: 'v1', plural: 'configmaps' };

const membersIn = perObject((list: MemberList) => parseMembers(list.data?.members ?? ''));

function entryOf({ metadata }: KubeObject): Entry | undefined {
  return parseEntry(metadata.annotations?.[MEMBER_ANNOTATION]);
}

export function awaitingCommit(member: ObjectName): Block {
  const message = `Waiting for the rest of the commit: Argo CD has not applied ${displayName(member)} yet. If it does not, see why the sync failed, or sync the whole Application.`;
  return { reason: 'AwaitingCommit', message, waitsFor: [member] };
}

/** What each Application's latest commit holds, from the lists that the render adds. Objects applied otherwise have none. */
export class Commits {
  readonly #environment: Environment;
  readonly #catalog: Catalog;
  readonly #store: Store<MemberList>;
  readonly #applications = new Map<string, Members>();
  /** Members that have arrived outside this controller's label selector. */
  readonly #elsewhere = new WeakSet<Member>();
  #isDenied = false;
  #reading?: { startedAt: number; done: Promise<void> };

  constructor(environment: Environment, catalog: Catalog, onChange?: (application: string) => void) {
    const { settings, kube, clock, log } = environment;
    const namespaces = namespacesToWatch(settings);
    this.#environment = environment;
    this.#catalog = catalog;
    this.#store = new Store<MemberList>(CONFIG_MAPS, {
      kube,
      clock,
      log,
      retryBaseMs: settings.retryBaseMs,
      selections: namespaces.map((namespace) => ({ namespace, labelSelector: MEMBERS_LABEL })),
      onChange: (current, previous) => {
        const application = (current ?? previous)?.metadata.labels?.[MEMBERS_LABEL] ?? '';
        this.#applications.delete(application);
        onChange?.(application);
      },
    });
  }

  /** For a run that does not watch. */
  async load(): Promise<void> {
    await this.#store.load().catch((error: unknown) => this.#doWithout(error));
  }

  async start(): Promise<void> {
    await this.#store.start(this.#environment.signal).catch((error: unknown) => this.#doWithout(error));
  }

  /** A role that was written by hand may not grant ConfigMaps. */
  #doWithout(error: unknown): void {
    if (!hasStatus(error, 403)) throw error;
    if (!this.#isDenied)
      this.#environment.log.warn('may not list ConfigMaps, so only objects that have arrived are ordered');
    this.#isDenied = true;
  }

  /** Whether the object belongs to the Application with this key. */
  static isOf(object: KubeObject, application: string): boolean {
    return entryOf(object)?.application === application;
  }

  /** Whether the two are known to belong to different Applications. */
  static areApart(one: KubeObject, other: KubeObject): boolean {
    const [first, second] = [entryOf(one), entryOf(other)];
    return first !== undefined && second !== undefined && first.application !== second.application;
  }

  /** False when Argo CD is about to prune the object. Undefined when no list says. */
  isInGit(object: KubeObject): boolean | undefined {
    const members = this.#membersFor(object);
    return members.size > 0 ? members.has(keyOf(nameOf(object))) : undefined;
  }

  /**
   * A list is applied before its members, but its watch may lag theirs. So the lists are read again when they do not
   * name this version, and with `always` before a step that a missing member could make harmful.
   */
  async catchUp({ found, transient, persisted }: Pass, always = false): Promise<void> {
    if (entryOf(found) && (always || !this.#isListed(found))) await this.#readSince(transient.epochStartedAt);
    if (this.#isListed(found) || this.#isOvertaken(found)) persisted.listedGeneration = found.metadata.generation;
  }

  /** Changes whenever a list of the object's Application does. */
  versionFor(object: KubeObject): string {
    return this.#listsOf(entryOf(object)?.application)
      .map(({ metadata }) => metadata.resourceVersion)
      .join();
  }

  /** Whether the lists describe the commit that this version came with. They do not after a sync of the object alone. */
  knows({ found, persisted }: Pick<Pass, 'found' | 'persisted'>): boolean {
    return (
      this.#isListed(found) ||
      (persisted.listedGeneration === found.metadata.generation && this.isInGit(found) !== undefined)
    );
  }

  /** A revert prunes last, and until then must not let an object finish the very change that it takes back. */
  droppedBlock(pass: Pass): Block | undefined {
    const { found, runtime, kind } = pass;
    const isDropped = this.knows(pass) && this.isInGit(found) === false && !retentionOf(runtime, kind, found);
    if (!isDropped || isDrift(pass)) return undefined;
    const message =
      'Git no longer has this object, so its unfinished change is not carried on. Prune it, or put it back.';
    return { reason: 'AwaitingCommit', message };
  }

  /** Whether the object's commit has a version of the target that has yet to arrive. */
  awaits(object: KubeObject, target: ObjectName): boolean {
    const member = this.#isListed(object) ? this.#membersFor(object).get(keyOf(target)) : undefined;
    return member !== undefined && this.#catalog.get(target) !== undefined && this.#isMissing(member, object);
  }

  /** A member of one of these kinds that has yet to arrive. It is the last, so that it changes rarely as they come. */
  async missing(pass: Pass, kinds: readonly string[]): Promise<Member | undefined> {
    const members = this.knows(pass) ? [...this.#membersFor(pass.found).values()] : [];
    for (const member of members.reverse()) {
      if (!kinds.includes(member.kind) || !this.#isMissing(member, pass.found)) continue;
      if (!(await this.#hasArrivedElsewhere(member))) return member;
    }
    return undefined;
  }

  /** Whether Git wants a terminating object after all: its list names it, and was applied after the deletion began. */
  async wantsBack(object: KubeObject): Promise<boolean> {
    if (!entryOf(object)) return false;
    await this.#readSince(this.#environment.clock.now());
    const list = this.#membersFor(object).get(keyOf(nameOf(object)))?.list;
    // The store drops the record of when each field was written.
    const whole = list && (await this.#environment.kube.get(CONFIG_MAPS, list.metadata));
    const managers = (whole?.metadata as { managedFields?: FieldManager[] } | undefined)?.managedFields ?? [];
    const deletedAt = Date.parse(object.metadata.deletionTimestamp ?? '');
    return managers.some(({ time = '', fieldsV1 = {} }) => 'f:data' in fieldsV1 && Date.parse(time) > deletedAt);
  }

  #isListed(object: KubeObject): boolean {
    const listed = this.#membersFor(object).get(keyOf(nameOf(object)));
    return listed !== undefined && listed.digest === entryOf(object)?.digest;
  }

  /** The next commit's list can arrive before an object's first pass. After a sync of the object alone, the list is the older. */
  #isOvertaken(object: KubeObject): boolean {
    const list = this.#membersFor(object).get(keyOf(nameOf(object)))?.list;
    return Number(list?.metadata.resourceVersion) > Number(object.metadata.resourceVersion);
  }

  /** A member of a later wave is applied only after the waiting object is healthy, so it cannot be waited for. */
  #isMissing(member: Member, waiter: KubeObject): boolean {
    const { watchNamespaces } = this.#environment.settings;
    const ownWave = this.#membersFor(waiter).get(keyOf(nameOf(waiter)))?.wave ?? Infinity;
    if (member.wave > ownWave || (watchNamespaces.length > 0 && !watchNamespaces.includes(member.namespace)))
      return false;
    return !isVersion(this.#catalog.get(member), member) && !this.#elsewhere.has(member);
  }

  async #hasArrivedElsewhere(member: Member): Promise<boolean> {
    const { settings, kube } = this.#environment;
    const resource = this.#catalog.kinds.get(member.kind)?.store.resource;
    if (!resource) return true;
    if (!settings.labelSelector || this.#catalog.get(member)) return false;
    const hasArrived = isVersion(await kube.get(resource, member), member);
    if (hasArrived) this.#elsewhere.add(member);
    return hasArrived;
  }

  #membersFor(object: KubeObject): Members {
    const { application } = entryOf(object) ?? {};
    if (!application) return new Map();
    const members = this.#applications.get(application) ?? this.#merge(application);
    this.#applications.set(application, members);
    return members;
  }

  /** A source that is renamed gets a new list, and its old one stays until it is pruned. The newer counts. */
  #merge(application: string): Members {
    const members: Members = new Map();
    for (const list of this.#listsOf(application)) {
      if (membersIn(list).some((member) => members.has(keyOf(member)))) continue;
      for (const member of membersIn(list)) members.set(keyOf(member), { ...member, list });
    }
    return members;
  }

  /** Newest first. */
  #listsOf(application: string | undefined): MemberList[] {
    return [...this.#store.values()]
      .filter((list) => list.metadata.labels?.[MEMBERS_LABEL] === application && !isDeleting(list))
      .sort((a, b) => Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion));
  }

  /** One read at a time serves all who ask meanwhile. */
  async #readSince(time: number): Promise<void> {
    if (this.#isDenied) return;
    const earlier = this.#reading;
    if (earlier && earlier.startedAt > time) return earlier.done;
    await earlier?.done.catch(() => {});
    if (this.#reading === earlier || !this.#reading) {
      const reading = { startedAt: this.#environment.clock.now(), done: this.load() };
      this.#reading = reading;
      reading.done.catch(() => (reading.startedAt = -Infinity));
    }
    await this.#reading.done;
  }
}

function isVersion(object: KubeObject | undefined, { digest }: Member): boolean {
  return object !== undefined && !isDeleting(object) && entryOf(object)?.digest === digest;
}
