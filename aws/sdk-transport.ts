import { GetServiceQuotaCommand } from '@aws-sdk/client-service-quotas';
import { GetCallerIdentityCommand } from '@aws-sdk/client-sts';
import { fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { newClient, type Client } from './clients.ts';
import * as ec2Commands from './ec2/commands.ts';
import { proxyAgent } from './proxy-agent.ts';
import type { AwsService, Scope, Transport } from './transport.ts';
import * as wafCommands from './wafv2/commands.ts';

type Command = new (input: never) => object;

/** Every call that the program can make. */
export const COMMANDS: Record<AwsService, Record<string, Command>> = {
  ec2: ec2Commands,
  wafv2: wafCommands,
  sts: { GetCallerIdentityCommand },
  'service-quotas': { GetServiceQuotaCommand },
};

const CONNECTION_TIMEOUT_MS = 10_000;

export interface SdkOptions {
  timeoutMs: number;
  /** For STS, in place of the scope's endpoint. */
  identityEndpoint?: string;
}

export function sdkTransport(scope: Pick<Scope, 'region' | 'roleArn' | 'endpoint'>, options: SdkOptions): Transport {
  const { region, roleArn, endpoint } = scope;
  const requestHandler = {
    connectionTimeout: CONNECTION_TIMEOUT_MS,
    requestTimeout: options.timeoutMs,
    throwOnRequestTimeout: true,
    httpsAgent: proxyAgent(CONNECTION_TIMEOUT_MS),
  };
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

  return async ({ service, operation, input, parsed }) => {
    const Command = COMMANDS[service][`${operation}Command`];
    if (!Command) throw new TypeError(`${service}:${operation} is not among the bundled commands`);
    const target = service === 'sts' ? (options.identityEndpoint ?? endpoint) : endpoint;
    const client = (clients[service] ??= newClient(service, { ...config, endpoint: target }));
    const command = new Command(input as never) as never;
    parsed?.attachTo(command);
    return client.send(command);
  };
}
