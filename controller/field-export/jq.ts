import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type { Answer, Question } from './jq-worker.ts';

const TIME_LIMIT_MS = 3000;
/** 32 MiB. jq would otherwise grow until the pod is killed. */
const MEMORY_LIMIT_PAGES = 512;
const IDLE_MS = 5000;

/**
 * Runs tenants' jq queries, one at a time, in a thread that has no environment to read and is ended when a query runs
 * too long. The thread exists only while there is work, as it is large.
 */
export class Jq {
  #worker: Worker | undefined;
  #line: Promise<unknown> = Promise.resolve();
  #idle: NodeJS.Timeout | undefined;

  ask(question: Question): Promise<Answer> {
    const answer = this.#line.then(() => this.#run(question));
    this.#line = answer.catch(() => {});
    return answer;
  }

  async #run(question: Question): Promise<Answer> {
    clearTimeout(this.#idle);
    const worker = (this.#worker ??= await startWorker());
    const signal = AbortSignal.timeout(TIME_LIMIT_MS);
    try {
      worker.postMessage(question);
      const [answer] = (await once(worker, 'message', { signal })) as [Answer];
      this.#idle = setTimeout(() => this.#end(), IDLE_MS);
      return answer;
    } catch {
      this.#end();
      return { error: signal.aborted ? `it ran for more than ${TIME_LIMIT_MS / 1000} s` : 'it ran out of memory' };
    }
  }

  #end(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}

async function startWorker(): Promise<Worker> {
  setFlagsFromString(`--wasm-max-mem-pages=${MEMORY_LIMIT_PAGES}`);
  // The build puts the worker beside this module.
  const script = new URL('jq-worker.mjs', import.meta.url);
  const worker = new Worker(script, {
    env: {},
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: 32 },
  });
  // A failure reaches whoever is waiting for an answer; one that comes later must not end the process.
  worker.on('error', () => {});
  await once(worker, 'message');
  return worker;
}
