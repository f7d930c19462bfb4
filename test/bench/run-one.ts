import { writeFileSync } from 'node:fs';
import { SCENARIOS } from './scenarios.ts';

const [name, resultFile] = process.argv.slice(2) as [string, string];
writeFileSync(resultFile, JSON.stringify(await SCENARIOS[name]!()));
process.exit(0);
