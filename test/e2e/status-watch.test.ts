import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import { startProgram, temporaryDirectory } from '../sandbox/process.ts';
import { until } from '../sandbox/wait.ts';
import { kubeconfigText } from '../sandbox/kube-client.ts';

test.for([
  ['vpcs', '1 of 1 object synced', 'No object could be read'],
  ['vpc/main', 'main: synced', 'main: GET'],
] as const)(
  'a watch of %s that loses the cluster stops saying synced, and ends when asked',
  async ([what, before, after]) => {
    const conditions = [{ type: 'ACK.ResourceSynced', status: 'True' }];
    const main = {
      metadata: { namespace: 'default', name: 'main', generation: 1 },
      status: { observedGeneration: 1, conditions },
    };
    const listOf = (items: object[]) => JSON.stringify({ kind: 'VPCList', metadata: { resourceVersion: '1' }, items });
    let isAnswering = true;
    const held: string[] = [];
    const server = createServer(({ url = '' }, response) => {
      if (isAnswering && !url.includes('watch=')) response.end(listOf(url.includes('/vpcs?') ? [main] : []));
      else held.push(url);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const config = kubeconfigText({
      server: `http://127.0.0.1:${(server.address() as any).port}`,
      cert: '',
      token: 'test',
    });
    const directory = temporaryDirectory();
    const env = isolatedEnvironment({ KUBECONFIG: directory.write('config', config) });
    const watch = startProgram(process.execPath, [CLI, 'status', what, '--watch'], { env });
    onTestFinished(() => {
      void watch.kill();
      server.close().closeAllConnections();
      directory.remove();
    });
    await watch.until('a report', () => watch.output.stdout.includes(before));
    await until('the watch', () => held.some((url) => url.includes('/vpcs?')));

    isAnswering = false;
    server.closeAllConnections();
    await until('a list that hangs', () => held.some((url) => !url.includes('watch=')));
    await watch.until('the next report', () => watch.output.stdout.includes(after));
    expect(watch.output.stdout).not.toContain('no answer in');
    expect(await watch.stop()).toEqual({ code: 1, signal: null });
  },
);
