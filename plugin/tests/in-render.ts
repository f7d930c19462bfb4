import { hasErrors } from '../problems.ts';
import type { Render } from '../render.ts';

/** The render after its tests have had their say. One with no test never loads the analysis. */
export async function withTestsRun(render: Render, enabled = true): Promise<Render> {
  if (!render.ok || render.tests.length === 0 || !enabled) return render;
  const { problemsOfTests } = await import('./run.ts');
  const problems = [...render.problems, ...problemsOfTests([...render.objects, ...render.tests])];
  return hasErrors(problems) ? { ok: false, problems } : { ...render, problems };
}
