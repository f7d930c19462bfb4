import { crdFiles } from './crds.ts';

/** Every file that is derived from the kinds, by its path from the project root. */
export function generatedFiles(): Record<string, string> {
  return { ...crdFiles() };
}
