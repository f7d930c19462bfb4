import { parseCidr } from '../cidr.ts';
import { fail } from '../errors.ts';
import { holdersOf, type Context, type Module } from '../model.ts';
import { allGroups } from './group-store.ts';
import { beginTransition, existing, newId, notFound, pick, select, type Kind } from './kinds.ts';
import { page } from './paging.ts';
import { allLists, exceedsQuota } from './prefix-list-store.ts';

export const prefixListKind: Kind = {
  resourceType: 'prefix-list',
  idPrefix: 'pl',
  id: 'PrefixListId',
  notFound: 'InvalidPrefixListID.NotFound',
  describe: { operation: 'DescribeManagedPrefixLists', ids: 'PrefixListIds', list: 'PrefixLists', pageSizes: [1, 100] },
  create: { operation: 'CreateManagedPrefixList', result: 'PrefixList' },
  idFilter: 'prefix-list-id',
  filters: { 'owner-id': (list) => list.OwnerId, 'prefix-list-name': (list) => list.PrefixListName },
  noTagFilters: true,
  load: (context, ids) => pick(allLists(context), ids),
  pending: { State: 'create-in-progress' },
  async twin({ PrefixListId, AddressFamily }, context) {
    const copy = { PrefixListName: PrefixListId.replace('pl-', 'twin'), AddressFamily, MaxEntries: 1 };
    return (await context.moto('CreateManagedPrefixList', copy)).PrefixList.PrefixListId;
  },
};

const invalid = (message: string) => fail('InvalidParameterValue', message);

function checkedEntries(entries: any[] = [], family: string) {
  if (entries.length > 100) invalid('At most 100 entries can be added or removed in one call');
  const checked = entries.map(({ Cidr, Description }) => {
    const cidr = parseCidr(Cidr);
    if (`IPv${cidr?.family}` !== family) invalid(`The CIDR (${Cidr}) is not a valid ${family} CIDR`);
    if (Description?.length > 255) invalid('A description has at most 255 characters');
    return { Cidr: cidr.network, Description: Description || undefined };
  });
  if (new Set(checked.map(({ Cidr }) => Cidr)).size < checked.length) invalid('The request repeats a CIDR');
  return checked;
}

function checkList({ PrefixListName: name, MaxEntries, versions }: any) {
  if (!name || name.length > 255 || name.startsWith('com.amazonaws')) invalid(`The name '${name}' is not valid`);
  if (MaxEntries < 1 || MaxEntries > 1000) invalid(`MaxEntries (${MaxEntries}) must be from 1 to 1000`);
  if (versions.at(-1).length > MaxEntries) {
    fail('PrefixListMaxEntriesExceeded', `The prefix list would hold more than its maximum of ${MaxEntries} entries`);
  }
}

/** The list, if it is the caller's and ready for a change. */
async function changeable(context: Context, id: string) {
  const { State, OwnerId } = await existing(context, prefixListKind, id);
  if (State === 'delete-complete') notFound(prefixListKind, id);
  if (OwnerId === 'AWS') fail('UnsupportedOperation', 'The action is not supported for an AWS-managed prefix list.');
  if (State.endsWith('in-progress') && !context.direct) {
    fail('IncorrectState', `The request cannot be completed while the prefix list ${id} is in the state ${State}`);
  }
  return allLists(context).get(id);
}

function withChangedEntries(context: Context, list: any, input: any) {
  if (input.MaxEntries !== undefined) {
    fail('InvalidParameterCombination', 'The size and the entries of a prefix list cannot be modified together');
  }
  if (input.CurrentVersion === undefined)
    fail('MissingParameter', 'The request must contain the parameter CurrentVersion');
  const entries = new Map(list.versions.at(-1).map((entry) => [entry.Cidr, entry]));
  const added = checkedEntries(input.AddEntries, list.AddressFamily);
  const refuse = (message) => fail('InvalidPrefixListModification', message);
  for (const { Cidr } of checkedEntries(input.RemoveEntries, list.AddressFamily)) {
    if (added.some((entry) => entry.Cidr === Cidr)) invalid(`The CIDR (${Cidr}) cannot be both added and removed`);
    if (!entries.delete(Cidr)) refuse(`The CIDR (${Cidr}) is not in the prefix list`);
  }
  for (const entry of added) {
    const effect = entries.has(entry.Cidr) ? context.settings.readdedPrefixListCidr : 'update';
    if (effect === 'refuse') refuse(`The CIDR (${entry.Cidr}) is already in the prefix list`);
    if (effect === 'update') entries.set(entry.Cidr, entry);
  }
  return { ...list, Version: list.Version + 1, versions: [...list.versions, [...entries.values()]] };
}

/** The change is stored at once, but reads show the list as it was until provisioning ends. */
function change(context: Context, before: any, after: any, State: string) {
  allLists(context).set(after.PrefixListId, after);
  const inProgress = { ...before, State, StateMessage: undefined };
  beginTransition(context, prefixListKind, after.PrefixListId, inProgress);
  return { PrefixList: inProgress };
}

export const prefixLists: Module = {
  service: 'ec2',
  kinds: [prefixListKind],
  operations: {
    CreateManagedPrefixList({ PrefixListName, MaxEntries, AddressFamily, Entries }, context) {
      const { account, region, settings } = context;
      if (!['IPv4', 'IPv6'].includes(AddressFamily)) invalid(`The address family '${AddressFamily}' is not valid`);
      const PrefixListId = newId(context, prefixListKind);
      const list = {
        PrefixListId,
        PrefixListName,
        PrefixListArn: `arn:aws:ec2:${region}:${account}:prefix-list/${PrefixListId}`,
        MaxEntries,
        AddressFamily,
        OwnerId: account,
        State: 'create-complete',
        Version: 1,
        Tags: [],
        versions: [checkedEntries(Entries, AddressFamily)],
      };
      checkList(list);
      const own = pick(allLists(context)).filter(
        (each) => each.OwnerId === account && each.State !== 'delete-complete',
      );
      if (own.length >= settings.prefixListsPerRegion) {
        fail('PrefixListLimitExceeded', 'The maximum number of prefix lists has been reached.');
      }
      allLists(context).set(PrefixListId, list);
      return { PrefixList: list };
    },

    async ModifyManagedPrefixList(input, context) {
      const list = await changeable(context, input.PrefixListId);
      const {
        CurrentVersion = list.Version,
        PrefixListName = list.PrefixListName,
        MaxEntries = list.MaxEntries,
      } = input;
      if (CurrentVersion !== list.Version) {
        fail('PrefixListVersionMismatch', `The prefix list has the version ${list.Version}, not ${CurrentVersion}`);
      }
      const edited = input.AddEntries || input.RemoveEntries ? withChangedEntries(context, list, input) : list;
      const wanted = { ...edited, PrefixListName, MaxEntries, State: 'modify-complete', StateMessage: undefined };
      checkList(wanted);
      const groups = MaxEntries > list.MaxEntries ? pick(await allGroups(context)) : [];
      const full = groups
        .filter(({ rules }) => exceedsQuota(context, rules, rules, wanted))
        .map(({ GroupId }) => GroupId);
      const StateMessage = `Unable to modify maximum entries from (${list.MaxEntries}) to (${MaxEntries}). These resources do not support the size: ${full.slice(0, 10).join(', ')}`;
      const result = full.length > 0 ? { ...list, State: 'modify-failed', StateMessage } : wanted;
      return change(context, list, result, 'modify-in-progress');
    },

    async DeleteManagedPrefixList({ PrefixListId }, context) {
      const list = await changeable(context, PrefixListId);
      if ((await holdersOf(PrefixListId, context)).length > 0) {
        fail('DependencyViolation', `The prefix list ${PrefixListId} is in use and cannot be deleted.`);
      }
      return change(context, list, { ...list, State: 'delete-complete' }, 'delete-in-progress');
    },

    async GetManagedPrefixListEntries(input, context) {
      const { PrefixListId: id, TargetVersion } = input;
      const entries = async () => {
        const list = (await select(context, prefixListKind, { ids: [id] })).get(id);
        if (!list || list.State === 'delete-complete') notFound(prefixListKind, id);
        const version = list.versions[(TargetVersion ?? list.versions.length) - 1];
        return version ?? invalid(`The prefix list has no version ${TargetVersion}`);
      };
      const { items, NextToken } = await page(context, { MaxResults: 100, ...input }, entries, [1, 100]);
      return { Entries: items, NextToken };
    },

    async GetManagedPrefixListAssociations(input, context) {
      await existing(context, prefixListKind, input.PrefixListId);
      const { items, NextToken } = await page(context, input, () => holdersOf(input.PrefixListId, context), [5, 255]);
      const PrefixListAssociations = items.map((ResourceId) => ({ ResourceId, ResourceOwner: context.account }));
      return { PrefixListAssociations, NextToken };
    },
  },
};
