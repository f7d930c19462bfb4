import { OWNER_TAG } from '../../core/identity.ts';
import { groupedBy } from '../../core/values.ts';
import type { Found } from './select.ts';

/** The length of a label, so that a name also fits wherever Argo CD or Kustomize puts it in one. */
const MAX_LENGTH = 63;

function slug(text: string, maxLength = MAX_LENGTH): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-/, '')
    .slice(0, maxLength)
    .replace(/-$/, '');
}

function preferredName({ live: { id, tags, spec } }: Found): string {
  // Under its former name, the object is the owner that the tag names.
  const former = tags[OWNER_TAG]?.split('/').at(-1);
  if (former && /^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(former)) return former;
  const own = (spec as { name?: string }).name;
  return slug(tags.Name ?? '') || slug(own ?? '') || slug(id);
}

/** An object name for each resource. Those that would share one all get their id too, so order decides nothing. */
export function namesFor(resources: readonly Found[]): Map<string, string> {
  const groups = groupedBy(resources, (found) => `${found.kind.name}/${preferredName(found)}`);
  const nameOf = (found: Found, isShared: boolean): string => {
    const [name, id] = [preferredName(found), slug(found.live.id)];
    return isShared ? `${slug(name, MAX_LENGTH - id.length - 1)}-${id}` : name;
  };
  return new Map(
    [...groups.values()].flatMap((group) => group.map((found) => [found.live.id, nameOf(found, group.length > 1)])),
  );
}
