import { format } from 'node:util';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';

/** One JSON record a line. What Node and libraries would print as text goes the same way. */
export function startLogging(level: string, stream: 'stdout' | 'stderr'): Logger {
  const log = pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
      // An SDK error can hold the request that it failed on, with its signed headers.
      serializers: { err: (error: unknown) => (error instanceof Error ? error.stack : String(error)) },
    },
    destination({ dest: process[stream].fd, sync: true }),
  );
  process.removeAllListeners('warning');
  process.on('warning', ({ name, message }) => log.warn({ name, message }, 'runtime warning'));
  for (const method of ['log', 'info', 'warn', 'error'] as const)
    console[method] = (...parts: unknown[]) => log.warn({ message: format(...parts) }, 'library message');
  process.on('uncaughtException', (err) => {
    log.fatal({ err }, 'controller crashed');
    process.exit(1);
  });
  return log;
}
