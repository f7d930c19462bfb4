import { parseArgs } from 'node:util';
import { reportOf, simulate } from './simulate.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { seed: text, from: { ...text, default: '1' }, count: { ...text, default: '10000' } },
});
const [first, count] = values.seed ? [Number(values.seed), 1] : [Number(values.from), Number(values.count)];

let [failed, calls] = [0, 0];
for (let seed = first; seed < first + count; seed++) {
  const world = await simulate(seed);
  calls += world.aws.calls.length;
  if (values.seed) console.log(world.story.join('\n'));
  if (world.violations.length > 0) {
    failed += 1;
    console.log(reportOf(seed, world));
  }
  if ((seed - first + 1) % 500 === 0) console.log(`${seed - first + 1} seeds, ${calls} AWS calls`);
}
console.log(`${count - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
