#!/usr/bin/env node
import { Command } from 'commander';
import manifest from './package.json' with { type: 'json' };

const program = new Command('ackord').description(manifest.description).version(manifest.version);

await program.parseAsync();
