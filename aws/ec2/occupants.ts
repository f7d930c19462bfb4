import type { NetworkInterface } from '@aws-sdk/client-ec2';
import type { Dependent } from '../../core/order/dependents.ts';
import type { Gateway } from '../gateway.ts';
import { lookup } from './describe.ts';
import { interfaceDependent, interfaces, natGateways } from './listings.ts';

const gatewaysWith = lookup(natGateways, undefined, (gateway) =>
  gateway.NatGatewayAddresses?.map((address) => address.NetworkInterfaceId),
);

const interfacesIn = {
  subnet: lookup(interfaces, 'subnet-id', (raw) => raw.SubnetId),
  vpc: lookup(interfaces, 'vpc-id', (raw) => raw.VpcId),
};

/** What lives in a subnet or a VPC. */
export async function occupantsOf(aws: Gateway, place: 'subnet' | 'vpc', id: string): Promise<Dependent[]> {
  return ownersOf(aws, await interfacesIn[place](aws, id));
}

/** The interface of a NAT gateway, an endpoint or a transit attachment comes and goes with it. Any other is a workload. */
export async function ownersOf(aws: Gateway, held: readonly NetworkInterface[]): Promise<Dependent[]> {
  const ownerOf = async (one: NetworkInterface): Promise<Dependent[]> => {
    const [gateway] = await gatewaysWith(aws, one.NetworkInterfaceId ?? '');
    if (gateway) {
      const { NatGatewayId: id = '', State } = gateway;
      return State === 'deleted' || State === 'failed' ? [] : [{ id, description: `NAT gateway ${id}` }];
    }
    const [owner] = (one.RequesterManaged && /\b(vpce|tgw-attach)-[\da-f]+$/.exec(one.Description ?? '')) || [];
    return [{ ...interfaceDependent(one), ...(owner ? { id: owner } : { isWorkload: true }) }];
  };
  return (await Promise.all(held.map(ownerOf))).flat();
}

/** The workloads that a resource serves, though AWS would delete it under them. They count once their network is going. */
export async function workloadsIn(aws: Gateway, place: 'subnet' | 'vpc', id: string): Promise<Dependent[]> {
  const occupants = await occupantsOf(aws, place, id);
  return occupants.filter(({ isWorkload }) => isWorkload).map((workload) => ({ ...workload, onlyIfGoing: id }));
}
