import { inRuleOrder, slotOf, type AclEntry } from '../ec2/routing/network-acl/schema.ts';
import { destinationOf } from '../ec2/routing/route-table/routes.ts';
import { canonicalRules, PEER_LISTS } from '../ec2/security-group/canonical.ts';
import type { Direction, Entry } from '../ec2/security-group/entries.ts';
import { entriesOn, type LiveGroup } from '../ec2/security-group/observe.ts';
import { canonicalPorts } from '../ec2/security-group/protocol.ts';
import type { GroupSpec, Rule as GroupRule } from '../ec2/security-group/schema.ts';
import type { Kind, Live, TaggedSpec } from '../kind.ts';
import { Reporter } from '../problems.ts';
import { sortSets } from '../schema/read.ts';
import { referenceIn, type Schema } from '../schema/schema.ts';
import { perObject, sameValue, valueAt, withValueAt, type Fields } from '../values.ts';
import type { Rule as WafRule } from '../wafv2/rules.ts';

/** The least that Git or a person can change without touching the rest: a rule, a route, an address, a setting. */
export interface Part {
  /** Its dotted path under spec. */
  field: string;
  /** What tells it from the field's other parts. Empty when it is the whole field. */
  key: string;
  value: unknown;
  /** What an edit can change while the key stays. Undefined when the part can only be there or not. */
  content: unknown;
}

/** By names that read well in a message. */
export type Parts = Map<string, Part>;

type Piece = Omit<Part, 'field'>;

/** How one field comes apart, and goes together again. */
interface Splitter<Value = never> {
  split(value: Value, live: Live): Piece[];
  join(pieces: Piece[]): unknown;
}

const whole: Splitter<unknown> = {
  split: (value) => [{ key: '', value, content: value }],
  join: ([piece]) => piece?.value,
};

function valuesOf<Item>(pieces: Piece[]): Item[] {
  return pieces.map(({ value }) => value as Item);
}

function members<Item>(keyOf: (item: Item) => string): Splitter<Item[]> {
  return { split: (items) => items.map((value) => ({ key: keyOf(value), value, content: undefined })), join: valuesOf };
}

function keyed<Item>(
  keyOf: (item: Item) => string,
  contentOf: (item: Item) => unknown = (item) => item,
): Splitter<Item[]> {
  return {
    split: (items) => items.map((value) => ({ key: keyOf(value), value, content: contentOf(value) })),
    join: valuesOf,
  };
}

const byKey: Splitter<Fields> = {
  split: (fields) => Object.entries(fields).map(([key, value]) => ({ key, value, content: value })),
  join: (pieces) => (pieces.length > 0 ? Object.fromEntries(pieces.map(({ key, value }) => [key, value])) : undefined),
};

/** Each peer keeps its spelling, so that a rule for the group itself does not come back with an id. */
function groupRules(direction: Direction): Splitter<GroupRule[]> {
  const pieceOf = (value: GroupRule, live: Live): Piece => {
    const spec = { [`${direction}Rules`]: [value] } as Partial<GroupSpec> as GroupSpec;
    const [{ key, description }] = entriesOn(live as LiveGroup, spec, direction) as [Entry];
    return { key, value, content: description };
  };
  return {
    split: (rules, live) =>
      rules.flatMap((rule) => {
        const ports = canonicalPorts(rule.ipProtocol, rule.fromPort, rule.toPort);
        return PEER_LISTS.flatMap(
          (list) => rule[list]?.map((peer) => pieceOf({ ...ports, [list]: [peer] }, live)) ?? [],
        );
      }),
    join: (pieces) => canonicalRules(valuesOf(pieces), [], new Reporter()),
  };
}

/** AWS's console renumbers every rule to make room for one, so a priority is a part of its own. */
const wafRules: Splitter<WafRule[]> = {
  split: (rules) =>
    rules.flatMap((rule) => [
      { key: rule.name, value: rule, content: { ...rule, priority: undefined } },
      { key: `${rule.name} priority`, value: rule.priority, content: rule.priority },
    ]),
  join(pieces) {
    const values = new Map(pieces.map(({ key, value }) => [key, value]));
    return valuesOf<WafRule>(pieces.filter(({ value }) => typeof value === 'object')).map((rule) => ({
      ...rule,
      priority: (values.get(`${rule.name} priority`) as number | undefined) ?? rule.priority,
    }));
  },
};

/** By kind and field, or by field for every kind. */
const SPLITTERS: Record<string, Splitter | undefined> = {
  tags: keyed<{ key: string; value?: string }>(
    ({ key }) => key,
    ({ value }) => value ?? '',
  ),
  // A subnet or a gateway has one table, so two changes to the list cannot both hold.
  routeTables: whole,
  'SecurityGroup.ingressRules': groupRules('ingress'),
  'SecurityGroup.egressRules': groupRules('egress'),
  'ManagedPrefixList.entries': keyed<{ cidr: string; description?: string }>(
    ({ cidr }) => cidr,
    ({ description }) => description,
  ),
  'RouteTable.routes': keyed(destinationOf),
  'NetworkACL.entries': { ...keyed(slotOf), join: (pieces) => inRuleOrder(valuesOf<AclEntry>(pieces)) },
  'NetworkACL.associations': members<{ subnetID: string }>(({ subnetID }) => subnetID),
  'RegexPatternSet.regularExpressionList': members<{ regexString: string }>(({ regexString }) => regexString),
  'RuleGroup.rules': wafRules,
  'WebACL.rules': wafRules,
};

interface Field {
  splitter: Splitter<unknown>;
  keepsEmpty: boolean;
}

/** The fields that can change in place. An EC2 structure holds separate settings; a WAF one often holds alternatives. */
const fieldsOf = perObject((kind: Kind): Map<string, Field> => {
  const fields = new Map<string, Field>();
  const add = (path: string, schema: Schema): void => {
    if (referenceIn(schema) || kind.fixed.includes(path) || kind.createOnly?.includes(path)) return;
    if (schema.type === 'object' && kind.service === 'ec2' && !path.includes('.')) {
      for (const [name, inner] of Object.entries(schema.fields)) add(`${path}.${name}`, inner);
      return;
    }
    const splitter = SPLITTERS[`${kind.name}.${path}`] ?? SPLITTERS[path] ?? splitterFor(schema);
    // With no list, a web ACL would leave its associations alone.
    const keepsEmpty = schema.required !== undefined || path === 'resourceARNs';
    fields.set(path, { splitter: splitter as Splitter<unknown>, keepsEmpty });
  };
  for (const [name, schema] of Object.entries(kind.spec.fields)) add(name, schema);
  return fields;
});

function splitterFor(schema: Schema): Splitter {
  if (schema.type === 'map') return byKey;
  return schema.type === 'list' && schema.item.type === 'string' ? members<string>(String) : whole;
}

/** The parts of a resolved spec, as they apply to this resource. */
export function partsOf(kind: Kind, spec: TaggedSpec, live: Live): Parts {
  const parts: Parts = new Map();
  for (const [field, { splitter }] of fieldsOf(kind)) {
    const value = valueAt(spec, field);
    if (value === undefined) continue;
    for (const piece of splitter.split(value, live))
      parts.set(piece.key ? `${field} ${piece.key}` : field, { field, ...piece });
  }
  return parts;
}

export function isSamePart(a: Part | undefined, b: Part | undefined): boolean {
  return a && b ? sameValue(a.content, b.content) : a === b;
}

/** The spec with these parts in place of all that it has in these fields. */
export function withParts(kind: Kind, spec: TaggedSpec, fields: Iterable<string>, parts: Part[]): TaggedSpec {
  let result = spec;
  for (const field of fields) {
    const { splitter, keepsEmpty } = fieldsOf(kind).get(field) as Field;
    const pieces = parts.filter((part) => part.field === field);
    const value = splitter.join(pieces);
    const isAbsent = Array.isArray(value) && value.length === 0 && !keepsEmpty;
    result = withValueAt(result, field, isAbsent ? undefined : value);
  }
  return sortSets(kind.spec, result) as TaggedSpec;
}
