import type { RouteTableAssociation, Subnet, SubnetIpv6CidrBlockAssociation } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../cidr.ts';
import type { Live, Phase } from '../../kind.ts';
import { fromAws } from '../../schema/from-aws.ts';
import { tagsFromAws } from '../../tags.ts';
import { compact } from '../../values.ts';
import { isHeld, isInTransition } from '../vpc/observe.ts';
import { subnetSpec, type SubnetSpec } from './schema.ts';

export interface RawSubnet extends Subnet {
  routeTableAssociation?: RouteTableAssociation;
}

export type LiveSubnet = Live<SubnetSpec, RawSubnet>;

export function ipv6BlockOf(raw: RawSubnet | undefined): SubnetIpv6CidrBlockAssociation | undefined {
  return raw?.Ipv6CidrBlockAssociationSet?.find((block) => isHeld(block.Ipv6CidrBlockState?.State));
}

export function observeSubnet(raw: RawSubnet): LiveSubnet {
  const ipv6Block = ipv6BlockOf(raw)?.Ipv6CidrBlock;
  const routeTable = raw.routeTableAssociation?.RouteTableId;
  return {
    id: raw.SubnetId ?? '',
    arn: raw.SubnetArn,
    phase: phaseOf(raw),
    notice: raw.State === 'available' ? undefined : raw.State,
    tags: tagsFromAws(raw.Tags),
    spec: compact({
      ...fromAws(subnetSpec, { ...raw, ...raw.PrivateDnsNameOptionsOnLaunch, Tags: undefined }),
      cidrBlock: raw.CidrBlock ? canonicalCidr(raw.CidrBlock) : undefined,
      ipv6CIDRBlock: ipv6Block && canonicalCidr(ipv6Block),
      customerOwnedIPv4Pool: (raw.MapCustomerOwnedIpOnLaunch && raw.CustomerOwnedIpv4Pool) || undefined,
      routeTables: routeTable ? [routeTable] : undefined,
    }),
    raw,
  };
}

function phaseOf({ State, Ipv6CidrBlockAssociationSet = [] }: RawSubnet): Phase {
  if (State !== 'available') return State === 'pending' ? 'pending' : 'failed';
  return Ipv6CidrBlockAssociationSet.some((block) => isInTransition(block.Ipv6CidrBlockState?.State))
    ? 'pending'
    : 'ready';
}
