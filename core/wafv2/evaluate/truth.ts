/** An answer that cannot be given. `why` names the missing fact, and never quotes the request. */
export interface Unknown {
  why: string;
}

export type Truth = boolean | Unknown;

export function isUnknown(truth: Truth): truth is Unknown {
  return typeof truth !== 'boolean';
}

/** True if any item is, whatever the unknown ones are. */
export function some<Item>(items: readonly Item[], test: (item: Item) => Truth): Truth {
  let result: Truth = false;
  for (const item of items) {
    const truth = test(item);
    if (truth === true) return true;
    if (result === false) result = truth;
  }
  return result;
}

/** The answer that all readings of something undefined share, or else `doubt`. */
export function agreed(truths: readonly Truth[], doubt: Unknown): Truth {
  const first = truths[0] ?? doubt;
  return truths.every((truth) => truth === first) ? first : doubt;
}
