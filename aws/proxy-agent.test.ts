import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { toAwsError } from './errors.ts';
import { proxyAgent, proxyFor } from './proxy-agent.ts';
import { sdkTransport } from './sdk-transport.ts';

afterEach(() => void vi.unstubAllEnvs());

function setProxy(proxy?: string, except?: string) {
  const variables = { HTTPS_PROXY: proxy, NO_PROXY: except, https_proxy: undefined, no_proxy: undefined };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

test.each([
  [undefined, 'ec2.aws.invalid', true],
  ['10.0.0.0/8, .svc,localhost', 'ec2.aws.invalid', true],
  ['s.invalid', 'ec2.aws.invalid', true],
  ['ec2.aws.invalid', 'sts.aws.invalid', true],
  ['ec2.aws.invalid', 'ec2.aws.invalid', false],
  ['.aws.invalid', 'ec2.aws.invalid', false],
  ['aws.invalid', 'ec2.aws.invalid', false],
  ['*', 'ec2.aws.invalid', false],
  ['127.0.0.1', '127.0.0.1', false],
  [undefined, '::1', true],
])('with NO_PROXY=%s, the proxy is used for %s: %s', (except, host, isUsed) => {
  setProxy('http://proxy.invalid:3128', except);
  expect(proxyFor({ host, port: 443 })).toBe(isUsed ? 'http://proxy.invalid:3128' : undefined);
});

test('with no proxy, the SDK keeps its own agent', () => {
  setProxy();
  expect(proxyAgent(1000)).toBeUndefined();
});

test('a proxy that refuses is named without its password, and the call counts as not sent', async () => {
  const proxy = createServer().on('connect', (_, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const address = `127.0.0.1:${(proxy.address() as any).port}`;
  setProxy(`http://user:secret@${address}`);
  const aws = { AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test', AWS_EC2_METADATA_DISABLED: 'true' };
  for (const [name, value] of Object.entries(aws)) vi.stubEnv(name, value);

  const send = sdkTransport({ region: 'us-east-1', endpoint: `https://${address}` }, { timeoutMs: 30_000 });
  const thrown = await send({ service: 'ec2', operation: 'CreateVpc', input: {} }).catch((error) => error);
  const error = toAwsError('CreateVpc', thrown);
  expect(error.message).toBe(`the proxy ${address} opened no tunnel to 127.0.0.1: Bad response: 403`);
  expect(error.outcomeUnknown).toBe(false);
});
