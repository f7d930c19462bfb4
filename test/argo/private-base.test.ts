import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import { test } from '../sandbox/argo/fixture.ts';
import { isolatedEnvironment } from '../sandbox/cli.ts';
import { ec2Object, ref, vpc } from '../sandbox/manifests.ts';

const CREDENTIALS = { username: 'reader', password: 'made-up' };

/** Serves each repository as /team/NAME.git over Git's HTTP protocol, to those who give the password. */
async function servePrivately(paths: Record<string, string>) {
  const server = createServer((request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(`${CREDENTIALS.username}:${CREDENTIALS.password}`)}`)
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    const [, name, rest, query] = /^\/team\/(\w+)(?:\.git)?([^?]*)\??(.*)$/.exec(request.url!)!;
    const env = isolatedEnvironment({
      GIT_PROJECT_ROOT: paths[name],
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: `/.git${rest}`,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    });
    void buffer(request).then((input) => {
      const output = execFileSync('git', ['http-backend'], { env, input });
      const end = output.indexOf('\r\n\r\n');
      const type = /Content-Type: (.*)/.exec(output.subarray(0, end).toString())![1];
      response.writeHead(200, { 'content-type': type }).end(output.subarray(end + 4));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as any).port}/team` };
}

test("a private base is fetched with the repository's credentials, and its references follow a prefix", async ({
  argo,
  sandbox,
  onTestFinished,
}) => {
  const base = await argo.repository({
    'net/kustomization.yaml': 'resources: [all.yaml]\n',
    'net/all.yaml': [vpc(), ec2Object('RouteTable', 'routes', { vpcRef: ref('main') })],
  });
  const overlay = await argo.repository();
  const { server, url } = await servePrivately({ base: base.path, overlay: overlay.path });
  onTestFinished(() => server.close().closeAllConnections());
  await overlay.commit({ 'kustomization.yaml': `namePrefix: prod-\nresources: ['${url}/base.git//net?ref=main']\n` });
  await argo.kube.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: sandbox.namespace, labels: { 'argocd.argoproj.io/secret-type': 'repository' } },
    stringData: { url: `${url}/overlay.git`, ...CREDENTIALS },
  });

  const app = await argo.application(overlay, { source: { repoURL: `${url}/overlay.git` } });
  expect(await app.manifests()).toContainEqual(
    expect.objectContaining({ kind: 'RouteTable', spec: { vpcRef: ref('prod-main') } }),
  );
});
