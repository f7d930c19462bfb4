import { displayName, type ObjectName } from '../../core/identity.ts';
import { API_VERSION, type TaggedSpec } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { standInFor, type ObjectReference } from '../../core/references.ts';
import type { Condition } from '../../core/status.ts';
import { valueAt } from '../../core/values.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { awaitingCommit } from '../order/commits.ts';
import { unusableValues } from '../order/unusable.ts';
import { waitsFor } from './deadline.ts';
import { conditionOf, isDeleting, nameOf, SYNCED } from './objects.ts';
import { isDrift, type Pass } from './pass.ts';
import { referencesIn, resolvedWith } from './resolved-spec.ts';
import { isPausedWithNoEdit } from './unapplied.ts';

/** A value may be known and still not be ready for a new use. */
interface Resolution {
  value?: string;
  block?: Block;
}

function nameOfTarget({ target, namespace, name }: ObjectReference): ObjectName {
  return { kind: target.kind, namespace, name };
}

function identityOf(reference: ObjectReference): string {
  return `${standInFor(reference)} ${reference.target.field} ${reference.needs}`;
}

/** Sets the pass's desired spec, and tells its plans which references cannot be used yet. */
export async function resolveSpec(pass: Pass, spec: TaggedSpec): Promise<void> {
  const { kind, name } = pass;
  const references = referencesIn(kind, spec, name.namespace);
  pass.runtime.catalog.noteReferences(name, references.map(nameOfTarget));
  if (!isDrift(pass)) await pass.runtime.commits.catchUp(pass);
  const values = new Map<string, string>();
  const [unresolved, unready] = [new Map<string, Block>(), new Map<string, Block>()];
  for (const [identity, reference] of new Map(references.map((one) => [identityOf(one), one]))) {
    const { value, block } = await resolve(pass, reference);
    values.set(identity, value ?? standInFor(reference));
    if (block) (value ? unready : unresolved).set(value ?? standInFor(reference), block);
  }
  const valueOf = (reference: ObjectReference): string => values.get(identityOf(reference)) ?? '';
  pass.desired = resolvedWith(kind, spec, name.namespace, valueOf);
  for (const [value, block] of await unusableValues(pass, pass.desired)) unready.set(value, block);
  pass.context = { ...pass.context, unresolved, unready };
  if (references.length === 0) return;
  const [missing] = unresolved.values();
  pass.extraConditions.push({ type: 'ACK.ReferencesResolved', status: missing ? 'False' : 'True', ...missing });
}

async function resolve(pass: Pass, reference: ObjectReference): Promise<Resolution> {
  const { runtime, name } = pass;
  const { target, namespace } = reference;
  const targetName = nameOfTarget(reference);
  const label = displayName(targetName);
  if (namespace !== name.namespace && !runtime.settings.crossNamespaceReferences) {
    const message = `${label} is in another namespace, which --enable-cross-namespace=false forbids. Give its id instead, or move the object there if it attaches to it.`;
    return { block: { reason: 'ReferenceNotAllowed', message } };
  }
  const resource = { apiVersion: `${target.group}/${API_VERSION}`, plural: target.plural };
  const cached = runtime.catalog.get(targetName);
  try {
    const object = cached?.apiVersion === resource.apiVersion ? cached : await runtime.kube.get(resource, targetName);
    if (object) return judge(pass, object, reference);
    return {
      block: { reason: 'ReferenceNotFound', message: `${label} does not exist. Create it, or correct the reference.` },
    };
  } catch (error) {
    const crd = `${target.plural}.${target.group}`;
    if (hasStatus(error, 403)) {
      return {
        block: {
          reason: 'ReferenceNotAllowed',
          message: `The controller may not read ${label}. Grant it get on ${crd}.`,
        },
      };
    }
    if (!hasStatus(error, 404)) throw error;
    const message = `${label} cannot exist, as the CRD ${crd} is not installed. Install its controller, or give the value itself.`;
    return { block: { reason: 'ReferenceNotFound', message } };
  }
}

function judge(pass: Pass, object: KubeObject, { target, needs }: ObjectReference): Resolution {
  const label = displayName(nameOf(object));
  const value = (valueAt(object, target.field) as string | undefined) || undefined;
  // ACK's own controllers record no generation.
  const isCurrent = (object.status?.observedGeneration ?? object.metadata.generation) === object.metadata.generation;
  const synced = isCurrent ? conditionOf(object, SYNCED) : undefined;
  const isAwaited = needs === 'synced' && !isDrift(pass) && pass.runtime.commits.awaits(pass.found, nameOf(object));
  if (isAwaited) return { value, block: awaitingCommit(nameOf(object)) };
  // A target that is held back for this very object would never be synced first.
  const isUsable = needs === 'id' || isReady(object, synced) || waitsFor(pass.runtime, nameOf(object), pass.name);
  if (value && isUsable && !isDeleting(object)) return { value };
  const state = isDeleting(object) ? 'is being deleted' : describeLack(needs, synced);
  const message = `Waiting for ${label}, which ${state}. See its conditions.`;
  return { value, block: { reason: 'ReferenceNotReady', message, waitsFor: [nameOf(object)] } };
}

function isReady(object: KubeObject, synced: Condition | undefined): boolean {
  return synced?.status === 'True' || isPausedWithNoEdit(object);
}

function describeLack(needs: ObjectReference['needs'], synced: Condition | undefined): string {
  const why = synced?.status === 'False' && synced.reason ? ` (${synced.reason})` : '';
  return `${needs === 'id' ? 'has no id yet' : 'is not synced yet'}${why}`;
}
