import { collides } from '../../core/lifecycle/occupancy.ts';
import { ANNOTATION } from '../../core/directives.ts';
import { OWNER_TAG, ownerOf, type ObjectName } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { withDefaults } from '../../core/plan/planner.ts';
import { listed } from '../../core/values.ts';
import { observe, type ReadRequest } from '../../aws/adapter.ts';
import { timestamp } from '../../core/timestamp.ts';
import { isCreateRecent, isOutcomeUnknown } from './intent.ts';
import { conditionOf, idOf, isDeleting, SYNCED } from './objects.ts';
import type { Pass, PlacedPass } from './pass.ts';

/** In retry bases: how far apart two reads must be to confirm that a resource is gone. */
const ABSENCE_SPACING = 5;

/** `adopting`: it was neither in the status nor tagged as this object's. */
export type Sighting = { type: 'found'; live: Live; adopting: boolean } | { type: 'blocked'; block: Block };

export interface Absence {
  type: 'absent';
  /** The resource that the object had, now confirmed gone. */
  lostId?: string;
  /** AWS's last word on it. */
  notice?: string;
}

export type Location = Sighting | Absence;

export function notListedYet(id: string): Block {
  return {
    reason: 'AwaitingConsistency',
    message: `AWS does not list ${id} yet. A new resource can take minutes to show.`,
  };
}

export function readRequest(pass: Pass, depth: ReadRequest<unknown>['depth']): ReadRequest<object> {
  return {
    depth,
    ledger: pass.context.ledger,
    spec: pass.desired && withDefaults(pass.kind, pass.desired, pass.context),
  };
}

export async function readById(pass: PlacedPass, id: string): Promise<Live | undefined> {
  const { adapter, aws, object, directives } = pass;
  const arn = id === idOf(pass.kind, object) ? object.status?.ackResourceMetadata?.arn : undefined;
  const raw = await adapter.get(aws, { id, arn, adoptionFields: directives.adoptionFields });
  return observe(adapter, aws, raw, readRequest(pass, 'full'));
}

export function formerName({ directives: { movedFrom }, name }: Pass): ObjectName | undefined {
  return movedFrom && { kind: name.kind, namespace: movedFrom.namespace ?? name.namespace, name: movedFrom.name };
}

/** Finds the object's resource: by its stored id, its owner tag, or what it was told to adopt. It writes nothing. */
export async function locate(pass: PlacedPass): Promise<Location> {
  const named = pass.directives.adoptionFields?.[pass.kind.idField];
  const stored = pass.readOnly && named ? undefined : idOf(pass.kind, pass.object);
  const live = stored ? await readById(pass, stored) : undefined;
  if (live && live.phase !== 'gone') {
    pass.persisted.missingSince = undefined;
    return { type: 'found', live, adopting: false };
  }
  const doubt = stored && !live ? doubtAbsence(pass, stored) : undefined;
  if (doubt) return { type: 'blocked', block: doubt };
  // Deleting an object must never reach a resource that it had not taken yet.
  const sighting = isDeleting(pass.object)
    ? pickOwn(pass, await searchFor(pass, pass.name), pass.name)
    : await discover(pass, named === stored ? undefined : named);
  return sighting ?? { type: 'absent', lostId: stored, notice: live?.notice };
}

function doubtAbsence(pass: PlacedPass, id: string): Block | undefined {
  const { clock, settings } = pass.runtime;
  if (pass.transient.deletion === 'accepted') return undefined;
  if (isCreateRecent(pass) && !isOutcomeUnknown(pass)) return notListedYet(id);
  pass.persisted.missingSince ??= timestamp(clock.now());
  if (clock.now() >= Date.parse(pass.persisted.missingSince) + ABSENCE_SPACING * settings.retryBaseMs) return undefined;
  return {
    reason: 'AwaitingConsistency',
    message: `AWS no longer lists ${id}. Looking again to confirm that it is gone.`,
  };
}

async function discover(pass: PlacedPass, namedId: string | undefined): Promise<Sighting | undefined> {
  const { adoptionPolicy } = pass.directives;
  const mayAdopt = pass.readOnly || adoptionPolicy !== undefined;
  if (mayAdopt && namedId) {
    const live = await readById(pass, namedId);
    if (live && live.phase !== 'gone') return { type: 'found', live, adopting: true };
    if (pass.readOnly || adoptionPolicy === 'adopt') return undefined;
  }
  const candidates = await searchFor(pass, pass.name);
  const own = pickOwn(pass, candidates, pass.name) ?? (await findMoved(pass));
  if (own) return own;
  const expectsRival = mayAdopt || conditionOf(pass.object, SYNCED)?.reason === 'NameConflict';
  return expectsRival ? findRival(pass, candidates) : pickRival(pass, candidates);
}

async function searchFor(pass: PlacedPass, owner: ObjectName): Promise<Live[]> {
  const { adapter, aws, runtime, desired } = pass;
  return observeAll(pass, await adapter.search(aws, ownerOf(runtime.settings.cluster.id, owner), desired));
}

async function findMoved(pass: PlacedPass): Promise<Sighting | undefined> {
  const { aws, runtime } = pass;
  const former = formerName(pass);
  if (!former) return undefined;
  const id = former.namespace === pass.name.namespace ? idOf(pass.kind, runtime.catalog.get(former)) : undefined;
  if (!id) return pickOwn(pass, await searchFor(pass, former), former);
  const live = await readById(pass, id);
  if (live && live.phase !== 'gone') return { type: 'found', live, adopting: false };
  const message = `${former.name}, named by ${ANNOTATION.movedFrom}, has ${id}, which AWS does not list in ${aws.scope.region}.`;
  return { type: 'blocked', block: { reason: 'AwaitingConsistency', message } };
}

/** Looks for whatever occupies the spec's name or range. That may be our own, from a create whose reply was lost. */
export async function findRival(pass: PlacedPass, known: Live[] = []): Promise<Sighting | undefined> {
  const { adapter, aws, kind, desired, context } = pass;
  if (!desired) return undefined;
  const canAsk = adapter.rivals && (kind.plansAroundUnresolved || context.unresolved.size === 0);
  const listedNow = canAsk ? await adapter.rivals?.(aws, desired) : undefined;
  const colliding = listedNow?.filter((raw) => collides(kind, desired, kind.observe(raw))) ?? [];
  const candidates = [...known, ...(await observeAll(pass, colliding))];
  return pickOwn(pass, candidates, pass.name) ?? pickRival(pass, candidates);
}

async function observeAll(pass: PlacedPass, raws: unknown[]): Promise<Live[]> {
  const lives = await Promise.all(raws.map((raw) => observe(pass.adapter, pass.aws, raw, readRequest(pass, 'full'))));
  return lives.filter((live): live is Live => live !== undefined && live.phase !== 'gone' && live.phase !== 'deleting');
}

function pickOwn(pass: PlacedPass, candidates: Live[], name: ObjectName): Sighting | undefined {
  const owner = ownerOf(pass.runtime.settings.cluster.id, name);
  const owned = new Map(candidates.filter((live) => live.tags[OWNER_TAG] === owner).map((live) => [live.id, live]));
  const [live] = owned.values();
  if (owned.size < 2) return live && { type: 'found', live, adopting: false };
  const message = `${listed([...owned.keys()].sort())} all bear the tag ${OWNER_TAG}=${owner}. Remove the tag from all but one.`;
  return { type: 'blocked', block: { reason: 'DuplicateResources', message } };
}

function pickRival({ kind, desired, directives, readOnly }: PlacedPass, candidates: Live[]): Sighting | undefined {
  const live = candidates.find((other) => desired && collides(kind, desired, other));
  if (!live) return undefined;
  if (readOnly || directives.adoptionPolicy) return { type: 'found', live, adopting: true };
  const owner = live.tags[OWNER_TAG];
  const message =
    `${live.id} already has this name or range, and ${owner ? `belongs to ${owner}` : 'was not created by this object'}, so it is left alone. ` +
    `Choose another, or adopt it with the annotations ${ANNOTATION.adoptionPolicy}: adopt and ` +
    `${ANNOTATION.adoptionFields}: '{"${kind.idField}": "${live.id}"}'.`;
  return { type: 'blocked', block: { reason: 'NameConflict', message } };
}
