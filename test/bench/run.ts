import { readFileSync } from 'node:fs';
import { projectPath } from '../sandbox/paths.ts';
import { startProgram, temporaryDirectory } from '../sandbox/process.ts';
import { sandboxTools, useTools } from '../sandbox/tools.ts';
import type { Figure } from './measure.ts';
import { CPU_TIMED, SCENARIOS, WAITING, WALL_TIMED } from './scenarios.ts';

const LONGEST_SCENARIO_MS = 30 * 60_000;

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
const unknown = names.filter((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown.length > 0)
  throw new Error(`No scenario ${unknown.join(', ')}. There are: ${Object.keys(SCENARIOS).join(', ')}`);
const chosen = (group: object) => Object.keys(group).filter((name) => names.includes(name));
const results = temporaryDirectory();

/** In a process of its own, so that it cannot hold up another's AWS, and its failure costs no other's figures. */
async function figuresOf(name: string): Promise<Figure[]> {
  const file = results.write(`${name}.json`, '');
  const program = startProgram(process.execPath, [
    ...process.execArgv,
    projectPath('test/bench/run-one.ts'),
    name,
    file,
  ]);
  const timer = setTimeout(() => void program.kill(), LONGEST_SCENARIO_MS);
  const { code, signal } = await program.exited;
  clearTimeout(timer);
  if (code === 0) return JSON.parse(readFileSync(file, 'utf8'));
  console.error(program.output.stderr);
  const result = `failed with ${signal ?? `exit code ${code}`}; see stderr`;
  return [{ work: `The scenario \`${name}\``, result, target: 'runs to its end', met: false }];
}

async function report(name: string): Promise<void> {
  const start = performance.now();
  for (const { work, result, target, met } of await figuresOf(name)) {
    console.log(`| ${work} | ${result} | ${target} | ${met ? 'yes' : '**no**'} |`);
    if (!met) process.exitCode = 1;
  }
  console.error(`${name} took ${((performance.now() - start) / 60_000).toFixed(1)} minutes`);
}

// Here, or the scenarios that start together would each install them.
useTools(sandboxTools);
console.log('| Work | Result | Target | Met |\n|---|---|---|---|');
const waiting = new Map(chosen(WAITING).map((name) => [name, report(name)]));
for (const [name, done] of waiting) if (name !== 'soak') await done;
for (const name of chosen(CPU_TIMED)) await report(name);
await waiting.get('soak');
for (const name of chosen(WALL_TIMED)) await report(name);
results.remove();
