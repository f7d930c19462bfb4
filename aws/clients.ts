import { EC2Client } from '@aws-sdk/client-ec2';
import { ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import { STSClient, type STSClientConfig } from '@aws-sdk/client-sts';
import { WAFV2Client } from '@aws-sdk/client-wafv2';
import type { AwsService } from './transport.ts';
import { passNewerFields } from './wafv2/newer-fields.ts';
import { refuseWebPages } from './web-pages.ts';

export interface Client {
  send(command: never): Promise<object>;
}

type Config = Pick<STSClientConfig, 'region' | 'credentials' | 'requestHandler' | 'maxAttempts'> & {
  endpoint?: string;
};

const CLIENTS = { ec2: EC2Client, wafv2: WAFV2Client, sts: STSClient, 'service-quotas': ServiceQuotasClient };

/** The SDK's client for a service, with our corrections to how it reads replies. */
export function newClient(service: AwsService, config: Config): Client {
  const client = new CLIENTS[service](config);
  refuseWebPages(client as STSClient);
  if (client instanceof WAFV2Client) passNewerFields(client);
  return client;
}
