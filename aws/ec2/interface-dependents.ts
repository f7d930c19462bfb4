import type { NetworkInterface } from '@aws-sdk/client-ec2';
import type { Dependent } from '../adapter.ts';
import type { Gateway } from '../gateway.ts';
import { lookup } from './describe.ts';
import { interfaceDependent, natGateways } from './listings.ts';

const gatewaysWith = lookup(natGateways, undefined, (gateway) =>
  gateway.NatGatewayAddresses?.map((address) => address.NetworkInterfaceId),
);

/** An interface of a NAT gateway comes and goes with it, so the gateway is what holds. */
export async function interfaceDependents(aws: Gateway, interfaces: readonly NetworkInterface[]): Promise<Dependent[]> {
  const dependentsOf = async (held: NetworkInterface): Promise<Dependent[]> => {
    const [gateway] = await gatewaysWith(aws, held.NetworkInterfaceId ?? '');
    if (!gateway) return [interfaceDependent(held)];
    const { NatGatewayId: id = '', State } = gateway;
    return State === 'deleted' || State === 'failed' ? [] : [{ id, description: `NAT gateway ${id}` }];
  };
  return (await Promise.all(interfaces.map(dependentsOf))).flat();
}
