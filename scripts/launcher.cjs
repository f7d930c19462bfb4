#!/usr/bin/env node
// The `ackord` executable. Argo CD starts a render for every application and commit, and most of a small render's time
// would go on loading modules and compiling them. So it runs from a single precompiled script, as an offline preview does.
const [command, ...args] = process.argv.slice(2);
if (command === 'render' || (command === 'preview' && !args.some((arg) => /^--(live|waf-logs)/.test(arg)))) {
  const { readFileSync } = require('node:fs');
  const { Script } = require('node:vm');
  const source = readFileSync(`${__dirname}/${command}.js`, 'latin1');
  // Another version of Node rejects the cached bytecode, and compiles the source instead.
  const cachedData = readFileSync(`${__dirname}/${command}.cache`);
  new Script(source, { cachedData }).runInThisContext()(requireOnUse);
} else {
  if (command === 'controller') keepMemorySmall();
  void import('./main.mjs');
}

/** Before any module is loaded, since loading them would grow the young generation for good. */
function keepMemorySmall() {
  const { setFlagsFromString } = require('node:v8');
  // Each sweep makes a burst of garbage, and by default V8 answers with a heap several times what is live.
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=20');
  // Node 24's middle compiler costs a program that mostly waits several MiB, and more time than it saves.
  setFlagsFromString('--no-maglev');
}

/** These take a tenth of a small run to load, and a plain directory uses none of them. */
function requireOnUse(id) {
  if (!['node:child_process', 'node:crypto', './re2js.js'].includes(id)) return require(id);
  return new Proxy({}, { get: (_, name) => require(id)[name] });
}
