import { runSeed, type Job } from './seed.ts';

process.on('message', (job: Job) => void runSeed(job).then(({ counts, report }) => process.send!({ counts, report })));
process.send!('ready');
