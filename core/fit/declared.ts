import type { Directives } from '../directives.ts';
import type { Kind, TaggedSpec } from '../kind.ts';
import type { Problem } from '../problems.ts';
import type { ObjectReference } from '../references.ts';
import { withValueAt, type Path } from '../values.ts';

/** An object of one of our kinds, as Git declares it. */
export interface Declared {
  kind: Kind;
  namespace: string;
  name: string;
  /** Canonical. */
  spec: TaggedSpec | undefined;
  references: readonly ObjectReference[];
  directives: Directives;
  /** Where it will be, if the caller knows more than the object says. */
  region?: string;
}

/** An object with only the facts that AWS will be held to. */
export interface Member<Spec = unknown> {
  declared: Declared;
  kind: string;
  /** Such as `Subnet private-a`. */
  title: string;
  region: string | undefined;
  /** Empty for a read-only object, and without the fields that are left to others. */
  spec: Partial<Spec>;
  links: Link[];
}

/** A reference to an object that is in sight. */
export interface Link<Spec = unknown> {
  /** The reference's own field, such as `subnetRefs`. */
  field: string;
  path: Path;
  target: Member<Spec>;
}

export type Misfit = Omit<Problem, 'severity'> & { severity?: 'warning' };

/** What of one object does not fit the objects that it names. */
export type Check = (member: Member) => Misfit[];

/** Whether the object makes its resource, and so describes all of it. */
export function createsResource({ readOnly, adoptionPolicy, adopted }: Directives): boolean {
  return !readOnly && !adoptionPolicy && !adopted;
}

export function membersOf(objects: readonly Declared[]): Member[] {
  const members = objects.map(memberOf);
  const byName = new Map(members.map((member) => [keyOf(member.kind, member.declared), member]));
  for (const { declared, links } of members) {
    for (const reference of declared.directives.readOnly ? [] : declared.references) {
      const { path } = reference;
      const target = byName.get(keyOf(reference.target.kind, reference));
      if (!target || declared.directives.ignoredFields.includes(String(path[1]))) continue;
      links.push({ field: String(path.findLast((part) => typeof part === 'string')), path, target });
    }
  }
  return members;
}

function keyOf(kind: string, { namespace, name }: { namespace: string; name: string }): string {
  return `${kind}/${namespace}/${name}`;
}

function memberOf(declared: Declared): Member {
  const { kind, name, spec, directives } = declared;
  const binding = directives.readOnly ? {} : (spec ?? {});
  return {
    declared,
    kind: kind.name,
    title: `${kind.name} ${name}`,
    region: (spec && kind.regionOf?.(spec)) ?? declared.region ?? directives.region,
    spec: directives.ignoredFields.reduce((rest, field) => withValueAt(rest, field, undefined), binding),
    links: [],
  };
}

export function linksOf<Spec>(member: Member, field: string): Link<Spec>[] {
  return member.links.filter((link) => link.field === field) as Link<Spec>[];
}

/** One check for each kind that has one. */
export function byKind(checks: Record<string, (member: Member<never>) => Misfit[]>): Check {
  return (member) => checks[member.kind]?.(member as Member<never>) ?? [];
}
