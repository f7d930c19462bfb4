import { digest } from '../core/values.ts';
import type { App } from './app.ts';
import type { RenderedObject } from './objects.ts';
import { PARAMETERS, type Parameters } from './parameters.ts';
import { stringAt } from './values.ts';

/**
 * Where a ConfigMap that the render adds for a source goes. The suffix of its name differs between applications, and
 * between the sources of one application, but not between commits.
 */
export function placeOfSource(
  ours: readonly RenderedObject[],
  { name = '', variables }: App,
  parameters: Parameters,
): { suffix: string; namespace: string | undefined } {
  const selection = Object.entries(parameters).filter(([key]) => !(key in PARAMETERS.any));
  const source = [variables?.ARGOCD_APP_SOURCE_REPO_URL, variables?.ARGOCD_APP_SOURCE_PATH];
  const words =
    name
      .toLowerCase()
      .slice(0, 35)
      .match(/[a-z\d]+/g) ?? [];
  // The destination namespace may be unset or absent, so the ConfigMap goes where one of our objects goes.
  const [namespace] = ours.map(({ manifest }) => stringAt(manifest, 'metadata', 'namespace') ?? '').sort();
  const hash = digest([name, source, Object.fromEntries(selection)]).slice(0, 8);
  return { suffix: [...words, hash].join('-'), namespace: namespace || undefined };
}
