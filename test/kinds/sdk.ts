import { onTestFinished, vi } from 'vitest';
import { systemClock } from '../../aws/clock.ts';
import { Gateway } from '../../aws/gateway.ts';
import { sdkTransport } from '../../aws/sdk-transport.ts';

/** A gateway that reaches a server of the test's own through the real SDK. */
export function gatewayTo(endpoint: string): Gateway {
  vi.stubEnv('AWS_ACCESS_KEY_ID', '123456789012');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'dummy');
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  for (const name of ['AWS_PROFILE', 'HTTP_PROXY', 'http_proxy']) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const scope = { account: '123456789012', region: 'us-east-1', partition: 'aws', endpoint };
  const transport = sdkTransport(scope, { timeoutMs: 30_000, identityEndpoint: endpoint });
  const { signal } = new AbortController();
  return new Gateway(scope, transport, { clock: systemClock, signal, rateShare: 1000, retryBaseMs: 1 });
}
