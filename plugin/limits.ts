export const MIB = 1024 * 1024;

/** Input past these is refused. `docs/render.md` lists them. */
export const LIMITS = {
  /** All the manifest text of one render, in bytes. */
  input: 64 * MIB,
  /** Levels of lists and mappings in one document. */
  nesting: 200,
  /** Characters that aliases may add to one render, counting each value as at least one. */
  aliasGrowth: 8 * MIB,
  /** Seconds that one run of Helm or Kustomize may take. */
  programSeconds: 120,
};
