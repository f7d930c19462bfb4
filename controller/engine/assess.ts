import { keyOf } from '../../core/identity.ts';
import type { TaggedSpec } from '../../core/kind.ts';
import { blockedBy, decide, decideUnread, type Decision } from '../../core/lifecycle/decide.ts';
import { find, type Found } from '../../core/lifecycle/find.ts';
import { ownerNamedBy } from '../../core/lifecycle/ownership.ts';
import { isBlock } from '../../core/plan/plan.ts';
import { readSpec } from '../../core/spec.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { claimantFor, clusterOf } from './claimants.ts';
import { intentOf } from './intent.ts';
import { readCandidates, type Lookout } from './locate.ts';
import { idOf, isDeleting } from './objects.ts';
import type { Pass, PlacedPass } from './pass.ts';
import { invalidBlock, place, prepare } from './prepare.ts';

/** The decision if it can be made without reading AWS, and otherwise the pass, ready to read. It writes nothing. */
export async function assessUnread(pass: Pass): Promise<Decision | PlacedPass> {
  const { runtime, kind, object } = pass;
  const rival = pass.readOnly ? undefined : runtime.rivalController?.(kind, object);
  if (rival) return blockedBy(rival);
  const decision = decideUnread(claimantFor(pass), clusterOf(runtime, kind));
  if (decision) return decision;
  if (!isDeleting(object)) {
    const placed = await prepare(pass);
    if (isBlock(placed)) return blockedBy(placed);
    const dropped = runtime.commits.droppedBlock(placed);
    return dropped ? blockedBy(dropped) : placed;
  }
  // The annotation in error may be one that was meant to protect the resource.
  if (pass.annotationErrors.length > 0) return blockedBy(invalidBlock(pass.annotationErrors));
  const placed = place(pass, readSpec<TaggedSpec>(kind, object.spec, { stored: true }).spec);
  if (!isBlock(placed)) return placed;
  const mayHaveResource = idOf(kind, object) !== undefined || intentOf(pass)?.sentAt !== undefined;
  return mayHaveResource ? blockedBy(placed) : { action: 'retain' };
}

/** Reads AWS, and decides what to do about the object. It writes nothing. */
export async function assess(pass: PlacedPass, lookout: Lookout = {}): Promise<Decision> {
  const { runtime, kind, desired, location } = pass;
  const candidates = await readCandidates(pass, lookout);
  if (isBlock(candidates)) return blockedBy(candidates);
  const findNow = (): Found => find(claimantFor(pass), desired, candidates, clusterOf(runtime, kind));
  const owner = await unwatchedOwner(pass, findNow());
  // Nothing is awaited from here on, so the decision rests on one state of the other objects.
  return decide(claimantFor(pass), { found: findNow(), desired, location }, clusterOf(runtime, kind, owner));
}

/** The object that a resource's owner tag names may be outside what this controller watches. */
async function unwatchedOwner({ runtime, store, name, readOnly }: Pass, found: Found): Promise<KubeObject | undefined> {
  const owner = 'live' in found && !readOnly ? ownerNamedBy(found.live) : undefined;
  if (owner?.kind !== name.kind || keyOf(owner) === keyOf(name) || runtime.catalog.get(owner)) return undefined;
  return runtime.kube.get(store.resource, owner).catch((error: unknown) => {
    // An object that may not be read may well exist.
    if (hasStatus(error, 403)) return { apiVersion: store.resource.apiVersion, kind: owner.kind, metadata: owner };
    throw error;
  });
}
