import { displayName } from '../../core/identity.ts';
import type { TaggedSpec } from '../../core/kind.ts';
import { attachedBy } from '../../core/order/attachments.ts';
import { needsAmong, PROVIDER_KINDS } from '../../core/order/needs.ts';
import type { Block } from '../../core/plan/plan.ts';
import { waitsFor } from '../engine/deadline.ts';
import { nameOf } from '../engine/objects.ts';
import { isDrift, type Pass } from '../engine/pass.ts';
import { ClusterPeers } from './cluster-peers.ts';
import { awaitingCommit } from './commits.ts';

/** The values in a resolved spec that no call may begin to use yet, for a reason that no reference shows. */
export async function unusableValues(pass: Pass, desired: TaggedSpec): Promise<[string, Block][]> {
  return [...(isDrift(pass) ? [] : await unmetNeeds(pass, desired)), ...foreignAttachments(pass, desired)];
}

async function unmetNeeds(pass: Pass, desired: TaggedSpec): Promise<[string, Block][]> {
  const { runtime, kind, name } = pass;
  const needs = needsAmong(kind.name, desired, new ClusterPeers(runtime));
  const missing = needs.length > 0 ? await runtime.commits.missing(pass, PROVIDER_KINDS[kind.name] ?? []) : undefined;
  return needs.flatMap(({ value, providers }): [string, Block][] => {
    const [provider] = providers;
    if (!provider) return missing ? [[value, awaitingCommit(missing)]] : [];
    if (providers.some((one) => !one.isPending || waitsFor(runtime, one.name, name))) return [];
    const message = `Waiting for ${displayName(provider.name)}, which must come first and is not synced yet. See its conditions.`;
    return [[value, { reason: 'ReferenceNotReady', message, waitsFor: [provider.name] }]];
  });
}

/** An id must not get an object further into another namespace than a reference would. */
function foreignAttachments(
  { runtime: { settings, catalog }, kind, name }: Pass,
  desired: TaggedSpec,
): [string, Block][] {
  if (settings.crossNamespaceReferences) return [];
  return attachedBy(kind.name, desired).flatMap((id): [string, Block][] => {
    const managers = catalog.withId(id).filter((object) => !object.status?.ackord?.guards?.includes('read-only'));
    const [owner] = managers.map(nameOf);
    if (!owner || managers.some(({ metadata }) => metadata.namespace === name.namespace)) return [];
    const message = `${id} belongs to ${displayName(owner)}, and --enable-cross-namespace=false forbids attaching to another namespace's resource. Take it off the spec, or move this object to that namespace.`;
    return [[id, { reason: 'ReferenceNotAllowed', message }]];
  });
}
