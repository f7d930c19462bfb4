import { setMaxListeners } from 'node:events';
import { AwsError } from '../aws/errors.ts';
import { systemClock as clock } from '../aws/clock.ts';
import { dryRun } from './dry-run/dry-run.ts';
import type { ControllerFlags } from './flags.ts';
import { HttpKubeApi } from '../kube/http-api.ts';
import { startLogging } from './operations/log.ts';
import { Service } from './operations/service.ts';

function describe(error: unknown): string {
  if (error instanceof AwsError) return `${error.operation} failed with ${error.code}: ${error.message}`;
  return error instanceof Error ? error.message : String(error);
}

/** Runs until a signal or a failure, and returns the exit code. */
export async function runController(flags: ControllerFlags): Promise<number> {
  const log = startLogging(flags.logLevel, flags.dryRun ? 'stderr' : 'stdout');
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  if (flags.ignored.length > 0) log.info({ flags: flags.ignored }, "some of ACK's flags have no effect");
  try {
    const setup = { flags, kube: new HttpKubeApi(), clock, log, signal };
    if (flags.dryRun) return await dryRun(setup);
    for (const name of ['SIGTERM', 'SIGINT']) process.once(name, () => stopping.abort());
    await new Service(setup).run();
    log.info('controller stopped');
    return 0;
  } catch (error) {
    log.fatal({ error: describe(error) }, 'controller cannot go on');
    return 1;
  } finally {
    stopping.abort();
  }
}
