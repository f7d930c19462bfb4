import { inject } from 'vitest';
import { withSandboxes } from '../fixture.ts';
import { Argo } from './argo.ts';
import type { ArgoAccess } from './servers.ts';

declare module 'vitest' {
  interface ProvidedContext {
    argoCd: ArgoAccess;
  }
}

/** For the tests in test/argo, which share one real Argo CD. `argo` deploys to the namespace of `sandbox`. */
export const test = withSandboxes.extend<{ argo: Argo }>({
  async argo({ sandbox, task }, use) {
    const argo = new Argo(inject('argoCd'), sandbox);
    await use(argo);
    if (task.result?.state === 'fail') console.error(`--- ${task.name}\n${await argo.evidence()}`);
    await argo.close();
  },
}).concurrent;
