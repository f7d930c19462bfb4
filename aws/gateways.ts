import type { Bucket } from './bucket.ts';
import { Gateway, type GatewayOptions } from './gateway.ts';
import type { Scope, Transport } from './transport.ts';

export type Gateways = (scope: Scope) => Gateway;

export function gatewayPool(connect: (scope: Scope) => Transport, options: GatewayOptions): Gateways {
  const gateways = new Map<string, Gateway>();
  const bucketsByPlace = new Map<string, Map<string, Bucket>>();
  return (scope) => {
    const place = `${scope.account} ${scope.region}`;
    const key = `${place} ${scope.roleArn} ${scope.endpoint}`;
    const buckets = bucketsByPlace.get(place) ?? new Map<string, Bucket>();
    const gateway = gateways.get(key) ?? new Gateway(scope, connect(scope), options, buckets);
    bucketsByPlace.set(place, buckets);
    gateways.set(key, gateway);
    return gateway;
  };
}

/** The account and partition that the credentials belong to. */
export async function callerIdentity(transport: Transport): Promise<Pick<Scope, 'account' | 'partition'>> {
  const output = await transport({ service: 'sts', operation: 'GetCallerIdentity', input: {} });
  const { Account = '', Arn = '' } = output as { Account?: string; Arn?: string };
  return { account: Account, partition: Arn.split(':')[1] ?? 'aws' };
}
