import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { temporaryDirectory } from '../test/sandbox/process.ts';
import { NAMESPACES } from './api.ts';
import { HttpKubeApi } from './http-api.ts';
import { kubeconfigText } from '../test/sandbox/kube-client.ts';

/** A client of a server that says only what the test writes to each response. */
async function connected() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = kubeconfigText({
    server: `http://127.0.0.1:${(server.address() as any).port}`,
    cert: '',
    token: 'test',
  });
  const directory = temporaryDirectory();
  directory.write('config', config);
  vi.stubEnv('KUBECONFIG', `${directory.path}/config`);
  onTestFinished(() => {
    vi.useRealTimers();
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
    directory.remove();
  });
  return { server, kube: new HttpKubeApi() };
}

test.skipIf(existsSync('/var/run/secrets/kubernetes.io'))('a missing kubeconfig is named', () => {
  const home = temporaryDirectory();
  vi.stubEnv('KUBECONFIG', '');
  vi.stubEnv('HOME', home.path);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    home.remove();
  });
  expect(() => new HttpKubeApi()).toThrow('there is no kubeconfig');
});

test('a watch fails after 40 s of silence, by when the server should have ended it', async () => {
  const { server, kube } = await connected();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  let heard;
  const watch = kube.watch(NAMESPACES, { resourceVersion: '1' }, () => heard(), new AbortController().signal);
  const [request, response] = await once(server, 'request');
  expect(request.url).toContain('timeoutSeconds=30');
  for (let event = 0; event < 3; event++) {
    vi.advanceTimersByTime(39_000);
    response.write('{"type": "BOOKMARK", "object": {}}\n');
    await new Promise((resolve) => (heard = resolve));
  }
  vi.advanceTimersByTime(40_000);
  await expect(watch).rejects.toMatchObject({ status: 0 });
});

test('a resource with its own connections takes none that other calls left idle', async () => {
  const { server, kube } = await connected();
  server.on('request', ({ socket }, response) => response.end(String(socket.remotePort)));
  const portOf = (resource) => kube.get(resource, { name: 'one' });
  const shared = await portOf(NAMESPACES);
  expect(await portOf(NAMESPACES)).toBe(shared);
  expect(await portOf({ ...NAMESPACES, hasOwnConnections: true })).not.toBe(shared);
});
