import { defaultExclude, defineConfig } from 'vitest/config';

/** Test files share their workers, since loading the AWS SDK anew for each would take a tenth of the run. */
const isolate = false;

const withServers = {
  isolate,
  globalSetup: 'test/sandbox/global-setup.ts',
  // Every wait has a shorter limit of its own, with a better message.
  testTimeout: 480_000,
  hookTimeout: 120_000,
  maxConcurrency: 3,
};

/** These run the engine in the test's own process, against the same servers. */
const IN_PROCESS = ['test/contract/contract.test.ts', 'test/upgrade/upgrade.test.ts'];

/** The simulations and the tests of the AWS proxy need no API server either, but are too slow for a quick run. */
const MODELS = 'test/{simulation,network,sandbox/proxy}/**/*.test.ts';

const withoutServers = { isolate, globalSetup: 'test/sandbox/install.ts', testTimeout: 60_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'unit',
          exclude: [...defaultExclude, MODELS, 'test/e2e/**', 'test/argo/**', ...IN_PROCESS, 'test/compat/**'],
          ...withoutServers,
        },
      },
      { test: { name: 'models', include: [MODELS], ...withoutServers } },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts', ...IN_PROCESS], ...withServers } },
      {
        test: {
          name: 'argo',
          include: ['test/argo/**/*.test.ts'],
          ...withServers,
          globalSetup: 'test/sandbox/argo/global-setup.ts',
          // These tests mostly wait for Argo CD.
          maxConcurrency: 6,
          testTimeout: 900_000,
        },
      },
      { test: { name: 'compat', include: ['test/compat/**/*.test.ts'], ...withServers } },
    ],
  },
});
