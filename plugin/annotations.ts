import type { Fields } from '../core/values.ts';
import { fieldsAt, lookUp } from './values.ts';

export const ARGO = {
  wave: 'argocd.argoproj.io/sync-wave',
  hook: 'argocd.argoproj.io/hook',
  hookDeletePolicy: 'argocd.argoproj.io/hook-delete-policy',
  syncOptions: 'argocd.argoproj.io/sync-options',
} as const;

export function annotationPath(key: string): string[] {
  return ['metadata', 'annotations', key];
}

export function annotationOf(manifest: Fields, key: string): string | undefined {
  const value = lookUp(manifest, annotationPath(key));
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** The entries of an annotation that holds a comma-separated list. */
export function annotationList(manifest: Fields, key: string): string[] {
  const entries = annotationOf(manifest, key)?.split(',') ?? [];
  return entries.map((entry) => entry.trim()).filter(Boolean);
}

export function annotate(manifest: Fields, key: string, value: string): void {
  const earlier = fieldsAt(manifest, 'metadata', 'annotations');
  const names = [...Object.keys(earlier), key].sort();
  const annotations = Object.fromEntries(names.map((name) => [name, name === key ? value : earlier[name]]));
  manifest.metadata = Object.assign({}, fieldsAt(manifest, 'metadata'), { annotations });
}

const HELM_PHASES = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
]);

/** The phases in which Argo CD runs this object as a hook. Empty for an ordinary object. */
export function hookPhases(manifest: Fields): string[] {
  const phases = annotationList(manifest, ARGO.hook);
  if (phases.length > 0) return phases;
  const helm = annotationList(manifest, 'helm.sh/hook').filter((hook) => hook !== 'crd-install');
  return helm.map((hook) => HELM_PHASES.get(hook) ?? hook);
}
