#!/usr/bin/env node
import { Command } from 'commander';
import { controllerCommand } from './cli/controller.ts';
import { importCommand } from './cli/import.ts';
import { previewCommand } from './cli/preview.ts';
import { reachCommand } from './cli/reach.ts';
import { renderCommand } from './cli/render.ts';
import { statusCommand } from './cli/status.ts';
import { testCommand } from './cli/test.ts';
import manifest from './package.json' with { type: 'json' };

const program = new Command('ackord').description(manifest.description).version(manifest.version);

// A module in cli/ only declares flags. Its action imports the implementation, so a command loads no other's code.
program.addCommand(renderCommand());
program.addCommand(previewCommand());
program.addCommand(testCommand());
program.addCommand(reachCommand());
program.addCommand(importCommand());
program.addCommand(statusCommand());
program.addCommand(controllerCommand());

await program.parseAsync();
