import { Reporter } from '../core/problems.ts';
import { annotate, annotationList, annotationPath, ARGO, hookPhases } from './annotations.ts';
import { problemIn, type RenderedObject } from './objects.ts';
import type { Problem } from './problems.ts';

/**
 * A client-side apply copies the object into an annotation, and annotations are capped at 256 KiB. Argo CD's copy
 * can be twice the size of ours, since it adds its own annotations and escapes `<`, `>` and `&`.
 */
const LARGE_BYTES = 100_000;

const PATH = annotationPath(ARGO.syncOptions);

/**
 * Merges the sync options that it needs into one of our objects, or a policy that we fill. What its author chose stays,
 * unless it is a guard.
 */
export function mergeSyncOptions(object: RenderedObject, pruneLast: boolean, problems: Problem[]): void {
  const { manifest, managed } = object;
  let options = annotationList(manifest, ARGO.syncOptions);
  const isFor = (name: string) => (option: string) => option.startsWith(`${name}=`);
  const add = (name: string, value: boolean): void => {
    if (options.some(isFor(name))) return;
    options.push(`${name}=${value}`);
    annotate(manifest, ARGO.syncOptions, options.join(','));
  };

  if (pruneLast) add('PruneLast', true);
  for (const name of managed?.directives.deletionProtection ? ['Prune', 'Delete'] : []) {
    if (options.filter(isFor(name)).join() === `${name}=false`) continue;
    options = options.filter((option) => !isFor(name)(option));
    add(name, false);
  }
  if (!managed) return;
  // Measured last, on the object as printed, so that a second render measures the same.
  const isLarge = Buffer.byteLength(JSON.stringify(manifest)) > LARGE_BYTES;
  if (isLarge) add('ServerSideApply', true);

  const report = new Reporter();
  if (isLarge && options.includes('ServerSideApply=false')) {
    report.warn(PATH, 'this object may be too large for a client-side apply', 'remove ServerSideApply=false');
  }
  for (const option of options.filter((entry) => entry === 'Replace=true' || entry === 'Force=true')) {
    report.warn(PATH, `${option} can drop the finalizer or delete the AWS resource`, 'remove it');
  }
  if (hookPhases(manifest).some((phase) => phase !== 'Skip')) {
    const message = 'make this a hook, which Argo CD deletes with its AWS resource on each sync';
    report.warn(['metadata', 'annotations'], message, 'use a sync wave instead');
  }
  for (const problem of report.problems) problems.push(problemIn(object, problem));
}
