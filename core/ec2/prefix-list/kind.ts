import type { CreateManagedPrefixListResult } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../cidr.ts';
import type { Kind, Phase } from '../../kind.ts';
import { described } from '../../plan/effects.ts';
import { tagsFromAws } from '../../tags.ts';
import { asSet, compact } from '../../values.ts';
import { ec2Step, retagEc2, tagSpecifications } from '../calls.ts';
import { statusColumn } from '../fields.ts';
import { canonicalPrefixList, prefixListSpec, prefixListStatus, type PrefixListSpec } from './schema.ts';
import { ENTRIES_PER_CALL, entriesToAws, updatePrefixList, type RawPrefixList } from './update.ts';

/** After any other `-failed` state the list is as it was, and usable. */
const PHASES: Record<string, Phase> = {
  'create-in-progress': 'pending',
  'modify-in-progress': 'pending',
  'restore-in-progress': 'pending',
  'create-failed': 'failed',
  'delete-in-progress': 'deleting',
  'delete-complete': 'gone',
};

export const managedPrefixList: Kind<PrefixListSpec, RawPrefixList> = {
  name: 'ManagedPrefixList',
  service: 'ec2',
  plural: 'managedprefixlists',
  description: 'A named set of CIDRs for security group rules and routes.',
  spec: prefixListSpec,
  status: prefixListStatus,
  idField: 'id',
  columns: [statusColumn('ID', 'id'), statusColumn('STATE', 'state'), statusColumn('VERSION', 'version', 'integer')],

  canonicalize: canonicalPrefixList,
  fixed: ['addressFamily'],

  observe(raw) {
    const entries = (raw.entries ?? []).map(({ Cidr = '', Description }) =>
      compact({ cidr: canonicalCidr(Cidr), description: Description || undefined }),
    );
    return {
      id: raw.PrefixListId ?? '',
      arn: raw.PrefixListArn,
      phase: PHASES[raw.State ?? ''] ?? 'ready',
      notice: raw.StateMessage || undefined,
      tags: tagsFromAws(raw.Tags),
      spec: compact({
        name: raw.PrefixListName ?? '',
        addressFamily: raw.AddressFamily === 'IPv6' ? 'IPv6' : 'IPv4',
        maxEntries: raw.MaxEntries ?? 0,
        entries: entries.length > 0 ? asSet(entries) : undefined,
      }),
      raw,
    };
  },

  create(spec, { tags, clientToken }) {
    const entries = (spec.entries ?? []).slice(0, ENTRIES_PER_CALL);
    const input = {
      PrefixListName: spec.name,
      AddressFamily: spec.addressFamily,
      MaxEntries: spec.maxEntries,
      Entries: entriesToAws(entries),
      ClientToken: clientToken,
      TagSpecifications: tagSpecifications('prefix-list', tags),
    };
    return {
      step: ec2Step('CreateManagedPrefixList', input, { description: `create prefix list ${spec.name}` }),
      repeatable: true,
      identify: (output: CreateManagedPrefixListResult) => ({ id: output.PrefixList?.PrefixListId }),
      initial: { ...spec, entries },
    };
  },
  update: updatePrefixList,
  itemsOf: ({ spec }) => ({
    entries: new Map(spec.entries?.map(({ cidr, description }) => [cidr, described(cidr, description)])),
  }),
  retag: retagEc2,
  remove: ({ id }) => [
    ec2Step('DeleteManagedPrefixList', { PrefixListId: id }, { description: `delete prefix list ${id}` }),
  ],
};
