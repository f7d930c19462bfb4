import { sandboxTools, useTools } from './tools.ts';

/** Global set-up for tests that run Kustomize, Helm or Lua by name: workers inherit the PATH. */
export default function setup(): void {
  useTools(sandboxTools);
}
