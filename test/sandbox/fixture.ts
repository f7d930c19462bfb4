import { inject, test as base } from 'vitest';
import { startSandbox, type Sandbox, type SandboxOptions, type Servers } from './sandbox.ts';

declare module 'vitest' {
  interface ProvidedContext {
    servers: Servers;
  }
}

interface Fixtures {
  /** Opens a sandbox that is closed after the test. If the test fails, its controllers' logs are shown. */
  openSandbox: (options?: SandboxOptions) => Promise<Sandbox>;
  /** `openSandbox()` with no options. */
  sandbox: Sandbox;
}

export const withSandboxes = base.extend<Fixtures>({
  async openSandbox({ task }, use) {
    const opened: Sandbox[] = [];
    await use(async (options) => {
      const sandbox = await startSandbox({ servers: inject('servers'), ...options });
      opened.push(sandbox);
      return sandbox;
    });
    if (task.result?.state === 'fail') opened.forEach((sandbox) => console.error(evidence(task.name, sandbox)));
    await Promise.all(opened.map((sandbox) => sandbox.close()));
  },
  async sandbox({ openSandbox }, use) {
    await use(await openSandbox());
  },
});

/** Sandboxes share nothing and mostly wait, so the tests of a file run at once. */
export const test = withSandboxes.concurrent;

function evidence(name: string, { controllers, proxy }: Sandbox): string {
  const logs = controllers.flatMap(({ output }, index) => [
    `Controller ${index + 1}, last lines:`,
    ...(output.stdout + output.stderr).trimEnd().split('\n').slice(-25),
  ]);
  const writes = proxy.writes().map(({ operation, outcome, error }) => `${operation}:${error ?? outcome}`);
  return [`--- ${name}`, ...logs, `Last AWS writes: ${writes.slice(-30).join(' ')}`].join('\n');
}
