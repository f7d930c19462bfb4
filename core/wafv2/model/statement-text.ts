import { CORE_SCHEMA, DEFAULT_SCHEMA, dump, FAILSAFE_SCHEMA, load, Type } from 'js-yaml';

export const MAX_DEPTH = 150;

function implicit(tag: string, pattern: RegExp, construct?: () => unknown): Type {
  return new Type(tag, { kind: 'scalar', resolve: (text: string | null) => pattern.test(text ?? ''), construct });
}

/** Every scalar but null stays text, since only its field can say whether `NO` is Norway or false. */
const AS_WRITTEN = FAILSAFE_SCHEMA.extend({
  implicit: [
    implicit('tag:yaml.org,2002:null', /^(~|null|Null|NULL|)$/, () => null),
    implicit('tag:yaml.org,2002:merge', /^<<$/),
  ],
});

/** YAML parsers disagree on which texts are numbers, so any that starts like one is quoted. */
const CAUTIOUS = DEFAULT_SCHEMA.extend({ implicit: [implicit('!number-like', /^[-+.\d]/)] });

/** Parses a statement as a person or ACK wrote it, in YAML or JSON. */
export function parseWritten(text: string): unknown {
  const options = { schema: AS_WRITTEN, maxDepth: 2 * MAX_DEPTH };
  return load(text, options);
}

export function printCanonical(tree: unknown): string {
  return dump(tree, { schema: CAUTIOUS, lineWidth: -1, noRefs: true, quotingType: '"' });
}

/** The reverse of `printCanonical`. */
export function parseCanonical(text: string): unknown {
  const options = { schema: CORE_SCHEMA, maxDepth: 2 * MAX_DEPTH };
  return load(text, options);
}
