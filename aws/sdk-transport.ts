import { EC2Client } from '@aws-sdk/client-ec2';
import { GetServiceQuotaCommand, ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { WAFV2Client } from '@aws-sdk/client-wafv2';
import { fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import * as ec2Commands from './ec2/commands.ts';
import type { AwsService, Scope, Transport } from './transport.ts';
import * as wafCommands from './wafv2/commands.ts';

type Command = new (input: never) => object;

interface Client {
  send(command: never): Promise<object>;
}

/** Every call that the program can make. */
export const COMMANDS: Record<AwsService, Record<string, Command>> = {
  ec2: ec2Commands,
  wafv2: wafCommands,
  sts: { GetCallerIdentityCommand },
  'service-quotas': { GetServiceQuotaCommand },
};

const CLIENTS = { ec2: EC2Client, wafv2: WAFV2Client, sts: STSClient, 'service-quotas': ServiceQuotasClient };

export interface SdkOptions {
  timeoutMs: number;
  /** For STS, in place of the scope's endpoint. */
  identityEndpoint?: string;
}

export function sdkTransport(scope: Pick<Scope, 'region' | 'roleArn' | 'endpoint'>, options: SdkOptions): Transport {
  const { region, roleArn, endpoint } = scope;
  const requestHandler = { connectionTimeout: 10_000, requestTimeout: options.timeoutMs, throwOnRequestTimeout: true };
  const identity = { region, requestHandler, endpoint: options.identityEndpoint };
  const own = fromNodeProviderChain({ clientConfig: identity });
  const credentials = roleArn
    ? fromTemporaryCredentials({
        masterCredentials: own,
        params: { RoleArn: roleArn, RoleSessionName: 'ackord' },
        clientConfig: identity,
      })
    : own;
  // The SDK retries without regard to idempotency: one lost reply would make two VPCs.
  const config = { region, credentials, requestHandler, maxAttempts: 1 };
  const clients: Partial<Record<AwsService, Client>> = {};

  return async ({ service, operation, input }) => {
    const Command = COMMANDS[service][`${operation}Command`];
    if (!Command) throw new TypeError(`${service}:${operation} is not among the bundled commands`);
    const target = service === 'sts' ? (options.identityEndpoint ?? endpoint) : endpoint;
    const client: Client = (clients[service] ??= new CLIENTS[service]({ ...config, endpoint: target }));
    return client.send(new Command(input as never) as never);
  };
}
