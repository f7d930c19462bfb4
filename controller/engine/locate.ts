import { ownerOf } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import { namedId } from '../../core/lifecycle/claimant.ts';
import { soughtBy, storedId } from '../../core/lifecycle/find.ts';
import { collides } from '../../core/lifecycle/occupancy.ts';
import type { Block } from '../../core/plan/plan.ts';
import { withDefaults } from '../../core/plan/planner.ts';
import { timestamp } from '../../core/timestamp.ts';
import { sameValue } from '../../core/values.ts';
import { observe, type ReadRequest } from '../../aws/adapter.ts';
import { catchUpOnMoves } from '../shards/other-shards.ts';
import { claimantFor, clusterOf } from './claimants.ts';
import { isCreateRecent, isOutcomeUnknown } from './intent.ts';
import { conditionOf, idOf, SYNCED } from './objects.ts';
import type { Pass, PlacedPass } from './pass.ts';

/** In retry bases: how far apart two reads must be to confirm that a resource is gone. */
const ABSENCE_SPACING = 5;

export interface Lookout {
  /** There will be no second read, so one that lacks the resource settles that it is gone. */
  isOnlyRead?: boolean;
  /** Ask for whatever has the spec's name or range, which costs a call of its own. */
  expectsRival?: boolean;
}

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

/** Reads what `find` chooses from, or says why a read that lacks the object's resource proves nothing yet. */
export async function readCandidates(pass: PlacedPass, { isOnlyRead, expectsRival }: Lookout): Promise<Live[] | Block> {
  const { adapter, aws, runtime, desired } = pass;
  await catchUpOnMoves(pass);
  const [object, cluster] = [claimantFor(pass), clusterOf(runtime, pass.kind)];
  const id = storedId(object, cluster);
  const stored = id ? await readById(pass, id) : undefined;
  const doubt = id && !stored ? doubtAbsence(pass, id, isOnlyRead) : undefined;
  if (doubt) return doubt;
  const hasOwn = stored !== undefined && stored.phase !== 'gone';
  if (hasOwn) pass.persisted.missingSince = undefined;

  const { ids, owners } = soughtBy(object, cluster, hasOwn);
  const byId = await Promise.all(ids.filter((other) => other !== id).map((other) => readById(pass, other)));
  const known = [stored, ...byId].filter((live) => live !== undefined);
  if (!hasOwn && known.some((live) => live.id === namedId(object) && live.phase !== 'gone')) return known;
  const searches = owners.map((owner) => adapter.search(aws, ownerOf(runtime.settings.cluster.id, owner), desired));
  const raws = (await Promise.all(searches)).flat();
  if (!hasOwn && (expectsRival || mayHaveRival(pass))) raws.push(...(await rivalsOf(pass)));
  const distinct = new Map(raws.map((raw) => [adapter.idOf(raw), raw])).values();
  const lives = await Promise.all(Array.from(distinct, (raw) => observe(adapter, aws, raw, readRequest(pass, 'full'))));
  if (!hasOwn) await catchUpOnMoves(pass);
  // Another object may have taken or offered a resource meanwhile. Not having read that one would lead to a create.
  if (!hasOwn && !sameValue(soughtBy(claimantFor(pass), cluster, hasOwn), { ids, owners }))
    return {
      reason: 'AwaitingConsistency',
      message: 'An object that shares in a move with this one has just changed.',
    };
  return [...known, ...lives.filter((live) => live !== undefined)];
}

function doubtAbsence(pass: PlacedPass, id: string, isOnlyRead = false): Block | undefined {
  const { clock, settings } = pass.runtime;
  if (pass.transient.deletion === 'accepted') return undefined;
  if (isCreateRecent(pass) && !isOutcomeUnknown(pass)) return notListedYet(id);
  if (isOnlyRead) return undefined;
  pass.persisted.missingSince ??= timestamp(clock.now());
  if (clock.now() >= Date.parse(pass.persisted.missingSince) + ABSENCE_SPACING * settings.retryBaseMs) return undefined;
  return {
    reason: 'AwaitingConsistency',
    message: `AWS no longer lists ${id}. Looking again to confirm that it is gone.`,
  };
}

function mayHaveRival({ readOnly, directives, object }: Pass): boolean {
  return readOnly || directives.adoptionPolicy !== undefined || conditionOf(object, SYNCED)?.reason === 'NameConflict';
}

/** What occupies the spec's name or range. That may be the object's own, from a create whose reply was lost. */
async function rivalsOf({ adapter, aws, kind, desired, context }: PlacedPass): Promise<unknown[]> {
  if (!desired || !(kind.plansAroundUnresolved || context.unresolved.size === 0)) return [];
  return (await adapter.rivals?.(aws, desired))?.filter((raw) => collides(kind, desired, kind.observe(raw))) ?? [];
}
