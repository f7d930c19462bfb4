import type { PrefixListEntry } from '@aws-sdk/client-ec2';
import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import type { PrefixListSpec } from '../../core/ec2/prefix-list/schema.ts';
import type { RawPrefixList } from '../../core/ec2/prefix-list/update.ts';
import type { Adapter } from '../adapter.ts';
import { tolerate } from '../errors.ts';
import { described, listing } from './describe.ts';
import { prefixLists } from './listings.ts';

const entries = listing('GetManagedPrefixListEntries', (page) => page.Entries, 100);
const associations = listing('GetManagedPrefixListAssociations', (page) => page.PrefixListAssociations, 255);

type EntryCache = Map<string, { version: number | undefined; entries: PrefixListEntry[] }>;

export const prefixListAdapter: Adapter<PrefixListSpec, RawPrefixList> = {
  kind: managedPrefixList,
  ...described({
    source: prefixLists,
    idFilter: 'prefix-list-id',
    idOf: (raw) => raw.PrefixListId,
    filtersOnTags: false,
  }),

  async complete(aws, raw, { depth }) {
    const { PrefixListId = '', Version: version, State = '' } = raw;
    const cache = aws.state(entries, (): EntryCache => new Map());
    if (State.startsWith('delete-') && State !== 'delete-failed') cache.delete(PrefixListId);
    if (/in-progress|create-failed|delete-complete/.test(State)) return raw;
    // Every change to the entries makes a new version, so a sweep need not read an unchanged list.
    const cached = cache.get(PrefixListId);
    if (depth === 'sweep' && cached && cached.version === version) return { ...raw, entries: cached.entries };
    const read = await entries.all(aws, { PrefixListId, TargetVersion: version }).catch(tolerate('not-found'));
    if (read) cache.set(PrefixListId, { version, entries: read });
    return read && { ...raw, entries: read };
  },

  async dependents(aws, { id }) {
    // AWS itself refuses to delete a list in use, so the delete need not wait for these names.
    const users = (await associations.all(aws, { PrefixListId: id }).catch(tolerate('denied', 'unavailable'))) ?? [];
    return users.map(({ ResourceId = '' }) => ({ id: ResourceId, description: ResourceId }));
  },
};
