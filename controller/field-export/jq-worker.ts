import { parentPort } from 'node:worker_threads';
import { loadJq } from 'jq-wasm/inline';

export interface Question {
  input: object;
  query: string;
}

/** `json` is the first result, and empty when there is none. */
export type Answer = { json: string } | { error: string };

const jq = await loadJq();

function answer({ input, query }: Question): Answer {
  const { stdout, stderr, exitCode } = jq.raw(input, `first(${query}\n)`, ['-c']);
  return exitCode === 0 ? { json: stdout.trim() } : { error: stderr.split('\n')[0]?.slice(0, 300) ?? '' };
}

parentPort?.on('message', (question: Question) => parentPort?.postMessage(answer(question)));
parentPort?.postMessage('loaded');
