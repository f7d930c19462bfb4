import type { NetworkInterface } from '@aws-sdk/client-ec2';
import type { Holder } from '../adapter.ts';
import type { Gateway } from '../gateway.ts';
import { lookup } from './describe.ts';
import { interfaceHolder, natGateways } from './listings.ts';

const gatewaysWith = lookup(natGateways, undefined, (gateway) =>
  gateway.NatGatewayAddresses?.map((address) => address.NetworkInterfaceId),
);

/** An interface of a NAT gateway comes and goes with it, so the gateway is what holds. */
export async function interfaceHolders(aws: Gateway, interfaces: readonly NetworkInterface[]): Promise<Holder[]> {
  const holdersOf = async (held: NetworkInterface): Promise<Holder[]> => {
    const [gateway] = await gatewaysWith(aws, held.NetworkInterfaceId ?? '');
    if (!gateway) return [interfaceHolder(held)];
    const { NatGatewayId: id = '', State } = gateway;
    return State === 'deleted' || State === 'failed' ? [] : [{ id, description: `NAT gateway ${id}` }];
  };
  return (await Promise.all(interfaces.map(holdersOf))).flat();
}
