export const MIB = 1024 * 1024;

/** Input past these is refused. `docs/render.md` lists them. */
export const LIMITS = {
  /** All the manifest text of one render, in bytes. */
  input: 64 * MIB,
  /** Levels of lists and mappings in one document. */
  nesting: 200,
  /** Values that aliases may add to one render. Long text counts as one for each 64 characters. */
  aliasGrowth: 1_000_000,
  /** Seconds that one run of Helm or Kustomize may take. */
  programSeconds: 120,
};
