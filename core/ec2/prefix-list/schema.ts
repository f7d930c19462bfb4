import { cidrField } from '../../cidr.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { compact } from '../../values.ts';

const entry = s.object({ cidr: s.needed(cidrField()), description: s.string({ maxLength: 255 }) });

export const prefixListSpec = s.object({
  name: s.required(
    s.string({
      minLength: 1,
      maxLength: 255,
      pattern: { regex: /^(?!com\.amazonaws)/, means: 'a name that does not start with com.amazonaws' },
    }),
  ),
  addressFamily: s.required(s.oneOf(['IPv4', 'IPv6'], { description: 'Fixed.' })),
  maxEntries: s.required(
    s.integer({ min: 1, description: 'Each security group rule that uses the list counts as this many rules.' }),
  ),
  entries: s.set(entry),
  tags: tagsField,
});

export type PrefixListSpec = s.Infer<typeof prefixListSpec>;
export type ListEntry = s.Infer<typeof entry>;

export const prefixListStatus = s.object({
  id: s.string(),
  state: s.string(),
  stateMessage: s.string(),
  version: s.integer(),
  ownerID: s.string(),
});

export function canonicalPrefixList(spec: PrefixListSpec, report: Reporter): PrefixListSpec {
  if (!spec.entries) return spec;
  const entries = new Map<string, ListEntry>();
  for (const [index, { cidr, description }] of spec.entries.entries()) {
    if (!cidr) continue;
    const path = ['spec', 'entries', index, 'cidr'];
    const canonical = compact({ cidr, description: description || undefined });
    if (spec.addressFamily && cidr.includes(':') !== (spec.addressFamily === 'IPv6')) {
      report.error(path, `${cidr} is not ${spec.addressFamily}`, 'a list holds one address family');
    }
    if (entries.has(cidr) && entries.get(cidr)?.description !== canonical.description) {
      report.error(path, `${cidr} is listed twice with different descriptions`, 'keep one');
    }
    entries.set(cidr, canonical);
  }
  if (entries.size > spec.maxEntries) {
    report.error(['spec', 'maxEntries'], `is ${spec.maxEntries}, but there are ${entries.size} entries`, 'raise it');
  }
  return { ...spec, entries: [...entries.values()] };
}
