import { MEMBER_ANNOTATION, MEMBERS_LABEL, printEntry, printMember } from '../core/order/members.ts';
import { digestOfText, type Fields } from '../core/values.ts';
import { annotate, ARGO, hookPhases } from './annotations.ts';
import type { App } from './app.ts';
import type { RenderedObject } from './objects.ts';
import type { Parameters } from './parameters.ts';
import { placeOfSource } from './source-place.ts';
import { stringAt } from './values.ts';
import { SHARED_WAVE } from './waves/assign.ts';

/** A client-side apply copies a list into an annotation, and annotations are capped at 256 KiB. */
const MOST_BYTES = 200_000;

export function isMemberList({ manifest }: RenderedObject): boolean {
  return stringAt(manifest, 'metadata', 'labels', MEMBERS_LABEL) !== undefined;
}

/**
 * Marks each of our objects with its entry, and gives the ConfigMaps that list them. There are none without an
 * Application, since two renders that shared a list would each take the other's objects for pruned ones.
 */
export function listMembers(objects: readonly RenderedObject[], app: App, parameters: Parameters): Fields[] {
  const members = objects.filter(({ managed, manifest }) => managed && hookPhases(manifest).length === 0);
  if (!app.name || members.length === 0) return [];
  const application = digestOfText(app.name);
  const parts = [''];
  for (const { manifest, kind, namespace, name, wave } of members) {
    // A canonical spec always prints alike.
    const digest = digestOfText(JSON.stringify(manifest.spec ?? null));
    annotate(manifest, MEMBER_ANNOTATION, printEntry({ application, digest }));
    if ((parts.at(-1) as string).length > MOST_BYTES) parts.push('');
    parts[parts.length - 1] += printMember({ kind, namespace, name, wave, digest });
  }
  const { suffix, namespace } = placeOfSource(members, app, parameters);
  const firstWave = members.reduce((first, { wave }) => Math.min(first, wave), Infinity);
  return parts.map((text, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: `ackord-members-${suffix}${index > 0 ? `-${index + 1}` : ''}`,
      ...(namespace && { namespace }),
      labels: { [MEMBERS_LABEL]: application },
      annotations: { [ARGO.wave]: String(Math.min(firstWave, SHARED_WAVE) - 1) },
    },
    data: { members: text },
  }));
}
