import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  timeoutMs?: number;
  intervalMs?: number;
}

/** Thrown from a probe when waiting longer cannot help. */
export class Hopeless extends Error {}

/** Polls until the probe returns something truthy. A probe that throws is tried again, and explains a timeout. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeoutMs = 120_000, intervalMs = 100 }: WaitOptions = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  let lastError: Error | undefined;
  do {
    try {
      const result = await probe();
      if (result) return result as Exclude<NonNullable<T>, false>;
      lastError = undefined;
    } catch (error) {
      if (error instanceof Hopeless) throw error;
      lastError = error as Error;
    }
    await sleep(intervalMs);
  } while (Date.now() < deadline);
  throw new Error(`Timed out waiting for ${what}${lastError ? `: ${lastError.message}` : ''}`);
}

/** Polls until the assertions pass. */
export async function eventually(assertions: () => unknown, options?: WaitOptions): Promise<void> {
  await until('assertions to pass', async () => (await assertions(), true), options);
}
