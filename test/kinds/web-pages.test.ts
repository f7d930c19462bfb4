import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { blockFor } from '../../controller/engine/failures.ts';
import { gatewayTo } from './sdk.ts';

async function answering(status: number, type: string, body: string) {
  const server = createServer((_request, response) => response.writeHead(status, { 'content-type': type }).end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return gatewayTo(`http://127.0.0.1:${server.address().port}`);
}

const CALLS = [
  { service: 'ec2', operation: 'DescribeVpcs', input: {} },
  { service: 'wafv2', operation: 'ListIPSets', input: { Scope: 'REGIONAL' } },
] as const;

test.for([
  [
    502,
    'text/html',
    '<!DOCTYPE html><html><title>502 Bad\n Gateway</title><hr>request 7</html>',
    'HTTP 502 "502 Bad Gateway"',
  ],
  [404, 'text/html', '<html><body>Not here</body></html>', 'HTTP 404'],
  [200, 'text/html', '<?xml version="1.0"?><html><head><title>Sign in</title></head></html>', 'HTTP 200 "Sign in"'],
  [503, 'text/plain', 'upstream connect error', 'HTTP 503 "upstream connect error"'],
] as const)('a page with status %i is reported as not from AWS', async ([status, type, body, shown]) => {
  const aws = await answering(status, type, body);
  for (const call of CALLS) {
    expect(await aws.read(call).catch((error) => blockFor(error))).toEqual({
      reason: 'AwsUnavailable',
      message: expect.stringContaining(
        `UnexpectedResponse: The answer, ${shown}, is not from the AWS API. It will be tried again.`,
      ),
    });
  }
});

test("AWS's own XML is read whatever its content type", async () => {
  const body = '<DescribeVpcsResponse><vpcSet><item><vpcId>vpc-1</vpcId></item></vpcSet></DescribeVpcsResponse>';
  const aws = await answering(200, 'text/html', body);
  expect(await aws.read(CALLS[0])).toMatchObject({ Vpcs: [{ VpcId: 'vpc-1' }] });
});
