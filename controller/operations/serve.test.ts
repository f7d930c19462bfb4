import { expect, test } from 'vitest';
import { listenOptions } from './serve.ts';

test.each([
  ['0.0.0.0', undefined],
  [undefined, undefined],
  ['127.0.0.1', '127.0.0.1'],
  ['::1', '::1'],
])('the host %s is bound as %s, where none means both families', (host, bound) => {
  expect(listenOptions({ host, port: 8081 })).toEqual({ host: bound, port: 8081 });
});
