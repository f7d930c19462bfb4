import { cidrField } from '../../../cidr.ts';
import type { Reporter } from '../../../problems.ts';
import * as s from '../../../schema/schema.ts';
import { tagsField } from '../../../tags.ts';
import { compact, sameValue, type Path } from '../../../values.ts';
import { setOrAbsent } from '../../difference.ts';
import { idField, inVpc, SUBNET } from '../../fields.ts';
import { canonicalProtocol, hasPorts, protocolField, protocolNumber } from '../../security-group/protocol.ts';

/** The first of AWS's two final denies, one for each address family. */
export const BUILT_IN_RULE = 32767;

const port = s.needed(s.integer({ min: -1, max: 65535 }));
const icmpNumber = s.integer({ min: -1, max: 255, description: 'Default -1, for all.' });
const writtenByAck = s.string({ description: 'ACK wrote this into specs. It is dropped.' });

export const entryField = s.object({
  ruleNumber: s.needed(s.integer({ min: 1, max: BUILT_IN_RULE + 1, description: 'The lowest that matches decides.' })),
  egress: s.boolean({ description: 'Default false.' }),
  ruleAction: s.needed(s.oneOf(['allow', 'deny'])),
  protocol: s.needed(protocolField),
  portRange: s.object({ from: port, to: port }, { description: 'For TCP and UDP.' }),
  icmpTypeCode: s.object({ type_: icmpNumber, code: icmpNumber }),
  cidrBlock: cidrField('IPv4'),
  ipv6CIDRBlock: cidrField('IPv6'),
});

export const networkAclSpec = s.object({
  ...inVpc,
  entries: s.list(entryField, { maxItems: 200, description: 'What no entry allows is denied.' }),
  associations: s.set(
    s.object({
      subnetID: idField('subnet'),
      subnetRef: s.reference(SUBNET, 'subnetID', { oneRequired: true }),
      networkACLAssociationID: writtenByAck,
      networkACLID: writtenByAck,
    }),
    { description: 'The subnets that it guards. One that is in use leaves only for another ACL, or with consent.' },
  ),
  tags: tagsField,
});

export type AclEntry = s.Infer<typeof entryField>;
export type NetworkAclSpec = s.Infer<typeof networkAclSpec>;

export const networkAclStatus = s.object({ id: s.string(), isDefault: s.boolean(), ownerID: s.string() });

/** An entry as AWS reads it back: the protocol as a number, and ports or an ICMP type only where they count. */
export function canonicalEntry(entry: AclEntry): AclEntry {
  const { ruleNumber, egress = false, ruleAction, portRange, cidrBlock, ipv6CIDRBlock } = entry;
  const name = canonicalProtocol(entry.protocol);
  const hasType = name === 'icmp' || (name === 'icmpv6' && ipv6CIDRBlock !== undefined);
  return compact({
    ruleNumber,
    egress,
    ruleAction,
    protocol: protocolNumber(name),
    portRange: hasPorts(name) ? portRange : undefined,
    icmpTypeCode: hasType ? { type_: -1, code: -1, ...entry.icmpTypeCode } : undefined,
    cidrBlock,
    ipv6CIDRBlock,
  });
}

/** What identifies an entry, such as `ingress 100`. */
export function slotOf({ egress, ruleNumber }: AclEntry): string {
  return `${egress ? 'egress' : 'ingress'} ${ruleNumber}`;
}

/** Ingress, then egress, each in the order of evaluation. */
export function inRuleOrder(entries: Iterable<AclEntry>): AclEntry[] {
  return [...entries].sort(
    (a, b) => Number(a.egress ?? false) - Number(b.egress ?? false) || a.ruleNumber - b.ruleNumber,
  );
}

export function canonicalNetworkAcl(spec: NetworkAclSpec, report: Reporter): NetworkAclSpec {
  const bySlot = new Map<string, AclEntry>();
  for (const [index, written] of (spec.entries ?? []).entries()) {
    const path = ['spec', 'entries', index];
    if (written.ruleNumber >= BUILT_IN_RULE) {
      const fix = `use a number below ${BUILT_IN_RULE}`;
      if (written.ruleAction !== 'deny') report.error([...path, 'ruleNumber'], "is that of AWS's final deny", fix);
      continue;
    }
    const entry = canonicalEntry(written);
    checkEntry(entry, path, report);
    warnOfDropped(written, entry, path, report);
    if (!sameValue(bySlot.get(slotOf(entry)) ?? entry, entry)) {
      report.error([...path, 'ruleNumber'], `${slotOf(entry)} is used twice`, 'give each entry its own number');
    }
    bySlot.set(slotOf(entry), entry);
  }
  return compact({
    ...spec,
    entries: bySlot.size > 0 ? inRuleOrder(bySlot.values()) : undefined,
    associations: setOrAbsent(spec.associations?.map(({ subnetID, subnetRef }) => compact({ subnetID, subnetRef }))),
  });
}

function checkEntry(entry: AclEntry, path: Path, report: Reporter): void {
  const { cidrBlock, ipv6CIDRBlock, protocol, portRange, icmpTypeCode } = entry;
  if (!cidrBlock === !ipv6CIDRBlock) report.error(path, 'needs exactly one of cidrBlock and ipv6CIDRBlock');
  const all = 'for all ports write {from: 0, to: 65535}';
  if (hasPorts(canonicalProtocol(protocol)) && !portRange) {
    report.error([...path, 'portRange'], 'is required for TCP and UDP', all);
  }
  if (portRange && (portRange.from < 0 || portRange.from > portRange.to)) {
    report.error([...path, 'portRange'], `${portRange.from} to ${portRange.to} is not a range of ports`, all);
  }
  if (icmpTypeCode?.type_ === -1 && icmpTypeCode.code !== -1) {
    report.error([...path, 'icmpTypeCode'], 'has a code but no type', 'set type_, or remove code');
  }
}

function warnOfDropped(written: AclEntry, entry: AclEntry, path: Path, report: Reporter): void {
  for (const field of ['portRange', 'icmpTypeCode'] as const) {
    const narrows = Object.values(written[field] ?? {}).some((bound) => bound > 0 && bound < 65535);
    if (narrows && !entry[field]) {
      const message = `has no effect with protocol ${written.protocol}, so the entry matches more than it says`;
      report.warn([...path, field], message, 'remove it, or change the protocol');
    }
  }
}
