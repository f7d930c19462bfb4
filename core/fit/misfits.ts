import { attachingOf, listedBy } from '../order/attachments.ts';
import type { Problem } from '../problems.ts';
import { resolveReferences, standInFor } from '../references.ts';
import { checkAddresses } from './addresses.ts';
import { checkCapabilities } from './capabilities.ts';
import { membersOf, type Declared, type Link, type Member, type Misfit } from './declared.ts';
import { checkRegions, checkScopes, checkZones } from './places.ts';
import { checkVpcs } from './vpcs.ts';

const CHECKS = [checkScopes, checkRegions, checkVpcs, checkZones, checkAddresses, checkCapabilities];

/**
 * What AWS would refuse because objects of one cluster do not fit each other. An object or a fact that is out of sight
 * is taken to fit. Each path ends at a field of spec, since the canonical order of a list is not the written one.
 */
export function misfitsAmong<T extends Declared>(objects: readonly T[]): { object: T; problem: Problem }[] {
  const [claimed, listed] = [claims(), listings()];
  return membersOf(objects).flatMap((member) => {
    const misfits = [...CHECKS.flatMap((check) => check(member)), ...claimed(member), ...listed(member)];
    const distinct = new Map(misfits.map((misfit) => [misfit.message, misfit]));
    return Array.from(distinct.values(), (misfit) => ({
      object: member.declared as T,
      problem: { severity: 'error' as const, ...misfit, path: misfit.path.slice(0, 2) },
    }));
  });
}

/** The references by which a kind takes its target for itself. */
const EXCLUSIVE: Record<string, string[]> = {
  NATGateway: ['allocationRef', 'allocationRefs'],
  InternetGateway: ['vpcRef'],
  EgressOnlyInternetGateway: ['vpcRef'],
};

/** A check that remembers, from one object to the next, who has taken what. */
function claims(): (member: Member) => Misfit[] {
  const takers = new Map<Member, Member[]>();
  const rivalOf = (member: Member, { target }: Link): Member | undefined => {
    const earlier = takers.get(target) ?? [];
    const rival = earlier.find(({ kind }) => kind === member.kind);
    if (!rival) takers.set(target, [...earlier, member]);
    return rival;
  };
  return (member) =>
    member.links
      .filter(({ field }) => EXCLUSIVE[member.kind]?.includes(field))
      .flatMap((link) => {
        const rival = rivalOf(member, link);
        if (!rival) return [];
        const message = `${link.target.title} can have one ${member.kind}, and ${rival.title} also names it`;
        return [{ path: link.path, message, fix: 'remove one of them, or name another' }];
      });
}

/** The same for what a kind lists, by reference or by id: a subnet has one ACL, and a load balancer one web ACL. */
function listings(): (member: Member) => Misfit[] {
  const listers = new Map<string, Member>();
  return (member) => {
    const { kind, declared, spec } = member;
    const attaching = attachingOf(kind);
    if (!attaching) return [];
    return listedBy(kind, resolveReferences(declared.kind, spec, declared.namespace, standInFor)).flatMap((id) => {
      const first = listers.get(`${kind} ${id}`) ?? member;
      listers.set(`${kind} ${id}`, first);
      if (first === member) return [];
      const message = `${id.replace(/^<|>$/g, '')} can have one ${kind}, and ${first.title} also lists it`;
      return [{ path: ['spec', attaching.field], message, fix: 'take it off one of the two; a move is one commit' }];
    });
  };
}
