import { randomInt } from 'node:crypto';
import { DescribeVpcsCommand, EC2 } from '@aws-sdk/client-ec2';
import { STS } from '@aws-sdk/client-sts';
import { WAFV2 } from '@aws-sdk/client-wafv2';
import { freePort, startProgram } from './process.ts';
import { sandboxTools, useTools } from './tools.ts';

export const REGION = 'us-east-1';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
}
const DUMMY_CREDENTIALS: Credentials = { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' };

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

export async function startMoto() {
  useTools(sandboxTools);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const moto = startProgram('moto_server', ['-H', '127.0.0.1', '-p', String(port)], {
    // Every account would otherwise load more than a thousand images.
    env: { ...process.env, MOTO_EC2_LOAD_DEFAULT_AMIS: 'false' },
  });
  // moto imports a service on first use, which is slow and must not happen in two threads at once.
  const { ec2, sts, wafv2 } = awsClients(url);
  await moto.until('moto to answer', () => ec2.send(new DescribeVpcsCommand({})));
  await sts.getCallerIdentity({});
  await wafv2.listIPSets({ Scope: 'REGIONAL' });
  return { url, stop: moto.kill };
}

/** An empty account. The proxy reads an access key of twelve digits as an account id. */
export function newAccount() {
  const id = String(randomInt(200_000_000_000, 999_999_999_999));
  return { id, credentials: { ...DUMMY_CREDENTIALS, accessKeyId: id } };
}

export function awsClients(endpoint: string, credentials = DUMMY_CREDENTIALS, region = REGION) {
  const config = { endpoint, region, credentials: { ...credentials }, maxAttempts: 1 };
  return { ec2: new EC2(config), sts: new STS(config), wafv2: new WAFV2(config) };
}

/** Everything the standard credential chain needs, so that it never looks at the user's own AWS set-up. */
export function awsEnvironment(endpoint: string, credentials = DUMMY_CREDENTIALS): NodeJS.ProcessEnv {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}
