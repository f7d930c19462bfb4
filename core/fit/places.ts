import type { ReservationSpec } from '../ec2/compute/capacity-reservation.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { PeeringSpec } from '../ec2/connectivity/peering.ts';
import type { SubnetSpec } from '../ec2/subnet/schema.ts';
import { valueAt } from '../values.ts';
import type { WafSpec } from '../wafv2/resource.ts';
import type { WebAclSpec } from '../wafv2/web-acl/types.ts';
import { byKind, createsResource, linksOf, type Link, type Member, type Misfit } from './declared.ts';

const ZONE_FIELDS = ['availabilityZone', 'availabilityZoneID'] as const;

function scopeOf({ spec }: Member): string | undefined {
  return (spec as Partial<WafSpec>).scope;
}

export function checkScopes(member: Member): Misfit[] {
  const own = scopeOf(member);
  return member.links
    .filter(({ target }) => own && (scopeOf(target) ?? own) !== own)
    .map(({ path, target }) => ({
      path,
      message: `${target.title} has the scope ${scopeOf(target)}, and this ${member.kind} has ${own}`,
      fix: `name one with the scope ${own}`,
    }));
}

export function checkRegions(member: Member): Misfit[] {
  const misfits = member.links.flatMap((link): Misfit[] => {
    const [wanted, { region, title }] = [regionWanted(member, link), link.target];
    if (!wanted || !region || region === wanted || scopeOf(member) !== scopeOf(link.target)) return [];
    const setting = { peerVPCRef: 'peerRegion', serviceRef: 'serviceRegion' }[link.field];
    const fix = setting ? `set ${setting} to ${region}` : `name one in ${wanted}`;
    return [{ path: link.path, message: `${title} is in ${region}, not in ${wanted}`, fix }];
  });
  return [...misfits, ...checkOwnRegion(member)];
}

function regionWanted({ kind, declared, region, spec }: Member, { field }: Link): string | undefined {
  // A peering connection has one id in both its regions.
  if (field === 'vpcPeeringConnectionRef') return undefined;
  // An object that adopts one may stand in either of them.
  if (kind === 'VPCPeeringConnection' && !createsResource(declared.directives)) return undefined;
  if (field === 'peerVPCRef') return (spec as PeeringSpec).peerRegion ?? region;
  return field === 'serviceRef' ? ((spec as EndpointSpec).serviceRegion ?? region) : region;
}

/** A zone's name and an ARN tell their region. */
function checkOwnRegion({ region, spec }: Member): Misfit[] {
  if (!region) return [];
  const { availabilityZone: zone, scope, resourceARNs = [] } = spec as Partial<SubnetSpec & WebAclSpec>;
  // A CLOUDFRONT web ACL protects Amplify apps of any region.
  const regional = scope === 'CLOUDFRONT' ? [] : resourceARNs;
  const outside = (field: string, value: string): Misfit => ({
    path: ['spec', field],
    message: `${value} is not in this object's region, ${region}`,
  });
  return [
    ...(zone && !zone.startsWith(region) ? [outside('availabilityZone', zone)] : []),
    ...regional.filter((arn) => arn.split(':')[3] !== region).map((arn) => outside('resourceARNs', arn)),
  ];
}

function oneSubnetEach(member: Member): Misfit[] {
  const firstIn = new Map<string, Member>();
  return linksOf<SubnetSpec>(member, 'subnetRefs').flatMap(({ path, target }) =>
    ZONE_FIELDS.flatMap((field) => target.spec[field] ?? [])
      .flatMap((zone) => {
        const first = firstIn.get(zone) ?? target;
        firstIn.set(zone, first);
        const message = `${first.title} and ${target.title} are both in ${zone}`;
        return first === target ? [] : [{ path, message, fix: 'name one subnet for each zone' }];
      })
      .slice(0, 1),
  );
}

function oneZoneForAll(instance: Member): Misfit[] {
  // Accounts give the same zone different names, and another namespace may be another account.
  const placed = (instance.links as Link<SubnetSpec | ReservationSpec>[])
    .filter(({ target }) => target.declared.namespace === instance.declared.namespace)
    .map(({ path, target }) => ({ path, title: target.title, zone: target.spec.availabilityZone }));
  const own = {
    path: [],
    title: 'spec.placement',
    zone: valueAt(instance.spec, 'placement.availabilityZone') as string,
  };
  const [first, ...others] = [own, ...placed].filter(({ zone }) => zone);
  return others
    .filter(({ zone }) => zone !== first?.zone)
    .map(({ path, title, zone }) => ({
      path,
      message: `${title} is in ${zone}, and ${first?.title} in ${first?.zone}`,
    }));
}

export const checkZones = byKind({
  VPCEndpoint: oneSubnetEach,
  TransitGatewayVPCAttachment: oneSubnetEach,
  Instance: oneZoneForAll,
});
