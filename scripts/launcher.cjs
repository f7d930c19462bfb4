#!/usr/bin/env node
// The `ackord` executable. Argo CD starts a render for every application and commit, and most of a small render's time
// would go on loading modules and compiling them. So that one command runs from a single precompiled script.
if (process.argv[2] === 'render') {
  const { readFileSync } = require('node:fs');
  const { Script } = require('node:vm');
  const source = readFileSync(`${__dirname}/render.js`, 'utf8');
  // Another version of Node rejects the cached bytecode, and compiles the source instead.
  const cachedData = readFileSync(`${__dirname}/render.cache`);
  new Script(source, { cachedData }).runInThisContext()(requireOnUse);
} else {
  void import('./main.mjs');
}

/** These two take a tenth of a small render to load, and a plain directory uses neither. */
function requireOnUse(id) {
  if (id !== 'node:child_process' && id !== 'node:crypto') return require(id);
  return new Proxy({}, { get: (_, name) => require(id)[name] });
}
