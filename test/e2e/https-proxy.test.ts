import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, type Server } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { expect } from 'vitest';
import { runCli } from '../sandbox/cli.ts';
import { test } from '../sandbox/fixture.ts';
import { outputOf } from '../sandbox/installs.ts';

const forward = (socket, port: number) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});

test('AWS calls go through HTTPS_PROXY, unless NO_PROXY names their host', async ({ sandbox, onTestFinished }) => {
  const listen = async (server: Server): Promise<number> => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return (server.address() as any).port;
  };
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(sandbox.scratch.path, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=aws -addext subjectAltName=IP:127.0.0.1'.split(' ');
  await outputOf('openssl', [...request, '-keyout', key, '-out', cert]);
  const environment = sandbox.environment();
  const awsPort = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
      forward(socket, Number(new URL(environment.AWS_ENDPOINT_URL!).port)),
    ),
  );
  const tunnels: string[] = [];
  const proxyPort = await listen(
    createServer().on('connect', ({ url, headers }, socket) => {
      tunnels.push(`${url} ${headers['proxy-authorization']}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      forward(socket, awsPort);
    }),
  );
  const { VpcId } = (await sandbox.ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc!;
  const env = {
    ...environment,
    AWS_ENDPOINT_URL: `https://127.0.0.1:${awsPort}`,
    HTTPS_PROXY: `http://user:made-up@127.0.0.1:${proxyPort}`,
    NODE_EXTRA_CA_CERTS: cert,
  };
  const imported = { code: 0, stderr: expect.not.stringContaining('error'), stdout: expect.stringContaining(VpcId!) };

  expect(await runCli(['import', '--id', VpcId!], { env: { ...env, NO_PROXY: '.svc,127.0.0.1' } })).toMatchObject(
    imported,
  );
  expect(tunnels).toEqual([]);
  expect(await runCli(['import', '--id', VpcId!], { env })).toMatchObject(imported);
  expect([...new Set(tunnels)]).toEqual([`127.0.0.1:${awsPort} Basic ${btoa('user:made-up')}`]);
});
