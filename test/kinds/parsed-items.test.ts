import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { groups } from '../../aws/ec2/listings.ts';
import { gatewayTo } from './sdk.ts';

const group = (id: string, description = 'café', port = 443) => `<item>
  <groupId>${id}</groupId><groupDescription>${description}</groupDescription>
  <ipPermissions><item><fromPort>${port}</fromPort><ipRanges><item><cidrIp>10.0.0.0/8</cidrIp></item></ipRanges></item></ipPermissions>
</item>`;
const page = (items: string[], more = '') => `<securityGroupInfo>\n${items.join('\n')}\n</securityGroupInfo>${more}`;

/** `list` serves these pages, checks the listing against the SDK's own reading of them, and returns it. */
async function region() {
  let [pages, served] = [[] as string[], 0];
  const server = createServer((_request, response) => {
    const index = served++ % pages.length;
    const token = index < pages.length - 1 ? `<nextToken>${served}</nextToken>` : '';
    const content = `<requestId>${served}</requestId>${pages[index]}${token}`;
    const xml = `<?xml version="1.0"?>\n<DescribeSecurityGroupsResponse>${content}</DescribeSecurityGroupsResponse>`;
    response.writeHead(200, { 'content-type': 'text/xml' }).end(xml);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const aws = gatewayTo(`http://127.0.0.1:${server.address().port}`);
  return async function list(...given: string[]) {
    [pages, served] = [given, 0];
    const items = await groups.whole(aws);
    expect(items).toStrictEqual(await groups.all(aws));
    return items;
  };
}

test('a listing parses only the items that changed, wherever the others have moved', async () => {
  const list = await region();
  const [a, b, c] = await list(page([group('a'), group('b')]), page([group('c')]));
  const next = await list(page([group('c')]), page([group('new'), group('b', 'café', 444), group('a')]));
  expect(next.map((item) => [a, b, c].indexOf(item))).toEqual([2, -1, -1, 0]);
  expect(next[2]).toMatchObject({ GroupId: 'b', Description: 'café', IpPermissions: [{ FromPort: 444 }] });

  expect(await list(page([]))).toEqual([]);
  const [back] = await list(page([group('a')]));
  expect(back, 'what has gone is not kept').not.toBe(a);
});

test.for([
  ['escaped tags in a description', page([group('a', '&lt;/item>&lt;item>'), group('b')])],
  ['CDATA', page([group('b', '<![CDATA[</item><item>]]>'), group('a')])],
  ['a comment', page([`<!--${group('a')}-->`, group('b')])],
  ['an attribute', page([group('b').replace('<item>', '<item new="1">'), group('a')])],
  ['an empty item', page(['<item/>', group('a')])],
  ['a list that the SDK does not know', page([group('a')], `<newSet>${group('b')}</newSet>`)],
  ['only such a list', page([], `<newSet>${group('c')}</newSet>`)],
])('a reply with %s is read as the SDK reads it', async ([, unusual]) => {
  const list = await region();
  await list(page([group('a'), group('b')]));
  await list(unusual!);
  await list(unusual!);
});
