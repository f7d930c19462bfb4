import type { SourceFile } from './manifests.ts';
import type { ObjectOptions, RenderedObject } from './objects.ts';
import type { Problem } from './problems.ts';
import type { AliasBudget } from './yaml/expand.ts';

type Read = (options: ObjectOptions, problems: Problem[]) => RenderedObject[];

/** The objects of files that have been read without a problem. The two sides of a preview share most of their files. */
export class KnownFiles {
  readonly #files = new Map<string, { objects: RenderedObject[]; spent: number }>();

  /** Undefined for a file that has a problem, which the caller reads itself. */
  objectsOf(file: SourceFile, options: ObjectOptions, budget: AliasBudget, read: Read): RenderedObject[] | undefined {
    const key = [file.name, file.role, options.defaultNamespace, options.ackCompatible, file.text].join('\0');
    let known = this.#files.get(key);
    if (!known) {
      const { left } = budget;
      const problems: Problem[] = [];
      // What passes every check is read the same without some of them.
      known = { objects: read({ ...options, merged: false }, problems), spent: left - budget.left };
      budget.left = left;
      if (problems.length > 0) return undefined;
      this.#files.set(key, known);
    }
    budget.left -= known.spent;
    // A render replaces the fields of an object and of its manifest, and edits nothing below those.
    return known.objects.map((object) => ({ ...object, manifest: { ...object.manifest } }));
  }
}
