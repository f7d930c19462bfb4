import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { temporaryDirectory } from '../../test/sandbox/process.ts';
import { jsonLines, logRecord } from '../../test/sandbox/waf-logs.ts';
import { readLogs } from './files.ts';
import { maskedPath } from './masking.ts';
import { RECORD_LIMIT, Scanner } from './scanner.ts';
import { Tally } from './tally.ts';

const scratch = temporaryDirectory();
afterAll(() => scratch.remove());

const PATHS = ['/å', '/"events": [{\\', '/c'];
const records = PATHS.map((uri) => logRecord({ uri }));
const lines = records.map((record) => JSON.stringify(record));
const pretty = (value) => JSON.stringify(value, undefined, 4);
const events = lines.map((message) => ({ timestamp: 1, message }));

async function read(content: string | Buffer, path = 'log') {
  writeFileSync(`${scratch.path}/log`, content);
  const paths = [];
  const { count, places } = await readLogs(
    [`${scratch.path}/${path}`],
    ({ request }) => paths.push(request.path),
    () => {},
  );
  return { paths, count, places: places.map((place) => place.replace(`${scratch.path}/`, '')) };
}

const FORMS = {
  'JSON lines': jsonLines(records),
  'a Windows file': `\ufeff${lines.join('\r\n\r\n')}`,
  'records run together': lines.join(''),
  "jq's output": records.map(pretty).join('\n'),
  'a list': pretty(records),
  'filter-log-events': pretty({ events, searchedLogStreams: [{ logStreamName: 'a' }], nextToken: 'b' }),
  'the same on one line': `${JSON.stringify({ events })}\n`,
  'its text output': lines.map((line) => `EVENTS\t1\tstream\t${line}\t1767225600000\n`).join(''),
  'logs tail, or an export to S3': lines.map((line) => `2026-01-01T00:00:00.000Z ${line}\n`).join(''),
  'a subscription': events.map((event) => JSON.stringify({ logGroup: 'a', logEvents: [event] })).join(''),
  'get-query-results': pretty({
    results: lines.map((value) => [
      { field: '@ptr', value: 'a' },
      { field: '@message', value },
    ]),
    statistics: { recordsMatched: 3 },
  }),
  "the console's export of a query": pretty(records.map((record) => ({ '@message': record }))),
  'get-sampled-requests': pretty({
    SampledRequests: PATHS.map((path) => ({ Request: { URI: `${path}?a=1`, Headers: [] }, Action: 'ALLOW' })),
    PopulationSize: 3,
    TimeWindow: { StartTime: 'a' },
  }),
};

test.each(Object.entries(FORMS))('it reads %s, plain or gzipped', async (_, text) => {
  expect(await read(text)).toEqual({ paths: PATHS, count: 0, places: [] });
  expect(await read(gzipSync(text))).toEqual({ paths: PATHS, count: 0, places: [] });
});

test.each(Object.entries(FORMS))('%s gives the same objects wherever it is cut into pieces', (_, text) => {
  const scan = (pieces: string[]) => {
    const found = [];
    const scanner = new Scanner('log', { object: (value) => found.push(value), garbage: () => found.push('garbage') });
    for (const piece of pieces) scanner.write(piece);
    scanner.end();
    return found;
  };
  expect(scan(text.match(/[^]{1,7}/g)!)).toEqual(scan([text]));
});

test('it reads the folders below a folder', async () => {
  scratch.write('s3/2026/02/b.log.gz', lines[1]);
  scratch.write('s3/2026/01/a.log', lines[0]);
  scratch.write('s3/.DS_Store', '\0');
  expect(await read('', 's3')).toMatchObject({ paths: PATHS.slice(0, 2), count: 0 });
});

test('it counts and places what it cannot read, and goes on', async () => {
  const text = [
    lines[0],
    lines[1].slice(0, 40),
    lines[1].slice(0, 27),
    '{"a": 1}',
    'words',
    lines[2],
    '{"httpRequest": {',
  ].join('\n');
  expect(await read(text)).toEqual({
    paths: ['/å', '/c'],
    count: 5,
    places: ['log:2', 'log:3', 'log:4', 'log:5', 'log:7'],
  });
});

test('it says that a gzipped file is cut short', async () => {
  const { places } = await read(gzipSync(jsonLines(records)).subarray(0, -20));
  expect(places).toEqual([expect.stringContaining('the gzip data is damaged')]);
});

test.each([
  [
    `${lines[0]}\n${JSON.stringify(logRecord({ uri: 'a'.repeat(RECORD_LIMIT) }))}\n`,
    { line: 2, message: 'a record is longer than the limit of 1 MiB' },
  ],
  [Buffer.from(lines[0], 'utf16le'), { message: 'is not UTF-8 text' }],
])('it refuses %#', async (content, problem) => {
  await expect(read(content)).rejects.toMatchObject({ problem });
});

test.each([
  ['/api/v2/orders/17/checkout-summary', '/api/v2/orders/17/checkout-summary'],
  ['/wp-login.php/../%2e%2e/.env', '/wp-login.php/../%2e%2e/.env'],
  ['/oauth2/getUserProfile', '/oauth2/getUserProfile'],
  ['/reset/3f9a1c07d2b8/confirm', '/reset/*/confirm'],
  ['/u/123e4567-e89b-12d3-a456-426614174000', '/u/*'],
  ['/t/eyJhbGciOiJub25lIn0.e30.', '/t/*'],
  ['/k/xKqPzRtWmNbV/qwhzkdjrmvnxplstgbfycaoe', '/k/*/*'],
  ['/users/ann@example.com/ann%40example.com', '/users/*/*'],
  ['/ip/192.0.2.9/2001:db8::1/4111111111111111', '/ip/*/*/*'],
  ['/s/aB3xY9z/ann%2540ab.se', '/s/*/*'],
  ['/login&password:swordfish', '/login'],
  ['/login%3Fswordfish', '/login'],
  ['/cart;jsessionid=abc?token=x', '/cart'],
])('%s is shown as %s', (path, shown) => {
  expect(maskedPath(path)).toBe(shown);
});

test('a tally keeps the commonest of very many keys, and few others', () => {
  const tally = new Tally();
  for (let index = 0; index < 20_000; index++) tally.add(index % 10 ? `rare ${index}` : 'common');
  expect(tally.commonest(1)).toEqual([['common', 2000]]);
  expect(tally.commonest(Infinity).length).toBeLessThanOrEqual(1000);
});
