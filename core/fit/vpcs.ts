import { valueAt } from '../values.ts';
import { createsResource, linksOf, type Link, type Member, type Misfit } from './declared.ts';

/** A VPC is known by the object that creates it or by its id. One of each sort may still be the same VPC. */
type KnownVpc = { title: string } & ({ creator: Member } | { id: string });

/** The references whose target must be in the VPC of their source. */
const SAME_VPC: Record<string, string[]> = {
  Subnet: ['routeTableRefs'],
  NetworkACL: ['subnetRef'],
  InternetGateway: ['routeTableRefs'],
  RouteTable: ['gatewayRef', 'natGatewayRef', 'egressOnlyInternetGatewayRef', 'vpcEndpointRef'],
  VPCEndpoint: ['routeTableRefs', 'subnetRefs', 'securityGroupRefs'],
  TransitGatewayVPCAttachment: ['subnetRefs'],
  Instance: ['securityGroupRefs'],
};

export function checkVpcs(member: Member): Misfit[] {
  const fields = SAME_VPC[member.kind];
  const own = fields && vpcOf(member);
  if (!own) return [];
  const strangers = member.links.flatMap((link) => {
    const other = fields.includes(link.field) ? vpcOf(link.target) : undefined;
    return other && differ(own, other) ? [inAnotherVpc(member, link, own, other)] : [];
  });
  const unpeered = linksOf(member, 'vpcPeeringConnectionRef')
    .filter(({ target }) =>
      [vpcOf(target), vpcIn(target, 'peerVPCRef', 'peerVPCID')].every((end) => end && differ(own, end)),
    )
    .map(({ path, target }) => ({ path, message: `${target.title} has neither end in ${own.title}` }));
  return [...strangers, ...unpeered];
}

function inAnotherVpc({ kind }: Member, { path, target }: Link, own: KnownVpc, other: KnownVpc): Misfit {
  const misfit = { path, message: `${target.title} is in ${other.title}, and this ${kind} in ${own.title}` };
  if (target.kind !== 'SecurityGroup') return { ...misfit, fix: `name one in ${own.title}` };
  return { ...misfit, severity: 'warning', fix: `name one in ${own.title}, unless it is associated with that VPC too` };
}

function vpcOf(member: Member): KnownVpc | undefined {
  const subnet = ['NATGateway', 'Instance'].includes(member.kind) && ownLink(member, 'subnetRef');
  if (subnet) return vpcOf(subnet.target);
  return vpcIn(member, 'vpcRef', member.kind === 'InternetGateway' ? 'vpc' : 'vpcID');
}

function vpcIn(member: Member, referenceField: string, idField: string): KnownVpc | undefined {
  const id = valueAt(member.spec, idField);
  if (typeof id === 'string') return { id, title: id };
  const vpc = ownLink(member, referenceField)?.target;
  if (!vpc) return undefined;
  const { directives } = vpc.declared;
  if (createsResource(directives)) return { creator: vpc, title: vpc.title };
  const adopted = directives.adoptionPolicy === 'adopt' ? directives.adoptionFields?.vpcID : undefined;
  return adopted ? { id: adopted, title: vpc.title } : undefined;
}

/** Not one of the same name further down, such as the VPC of a rule's peer. */
function ownLink(member: Member, field: string): Link | undefined {
  return member.links.find(({ path }) => path[1] === field);
}

function differ(a: KnownVpc, b: KnownVpc): boolean {
  return 'id' in a ? 'id' in b && a.id !== b.id : 'creator' in b && a.creator !== b.creator;
}
