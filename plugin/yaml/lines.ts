import { load, type State } from 'js-yaml';
import type { Path } from '../../core/values.ts';
import { LIMITS } from '../limits.ts';
import { lookUp } from '../values.ts';
import { MERGE, Plain, PLAIN_KEY, READ_SCHEMA } from './scalars.ts';

interface Node {
  line: number;
  value?: unknown;
  isKey?: boolean;
  children: Node[];
}

const COLON = /[ \t]*:/y;

/**
 * Parses `text` again to learn where its keys and list items are. Only a render with something to report pays for that.
 * The function returned gives the line, from 0, of a path or else of its nearest ancestor.
 */
export function indexLines(text: string): (path: Path) => number {
  const lines = new Map<unknown, Map<string, number>>();
  const open: Node[] = [];
  const listener = (event: string, state: State): void => {
    if (event === 'open') return void open.push({ line: state.line, children: [] });
    const node = open.pop() as Node;
    COLON.lastIndex = state.position;
    node.value = state.result;
    node.isKey = COLON.test(state.input);
    open.at(-1)?.children.push(node);
    if ((state.kind === 'mapping' || state.kind === 'sequence') && !lines.has(node.value)) {
      lines.set(node.value, linesOfChildren(node));
    }
  };
  const options = { schema: READ_SCHEMA, json: true, maxDepth: 2 * LIMITS.nesting, listener };
  const root = load(text, options);

  return (path) => {
    let line = 0;
    let container = root;
    for (const key of path) {
      const found = findKey(container, String(key));
      if (!found) break;
      line = lines.get(found.holder)?.get(found.key) ?? line;
      container = lookUp(found.holder, [found.key]);
    }
    return line;
  };
}

function linesOfChildren({ value, children }: Node): Map<string, number> {
  if (Array.isArray(value)) return new Map(children.map((child, index) => [String(index), child.line]));
  return new Map(children.filter((child) => child.isKey).map((child) => [String(child.value), child.line]));
}

/** Follows merge keys, so that a fault in an anchored block is shown where it was written. */
function findKey(holder: unknown, name: string): { holder: unknown; key: string } | undefined {
  if (typeof holder !== 'object' || holder === null || holder instanceof Plain) return undefined;
  const key = [name, PLAIN_KEY + name].find((candidate) => Object.hasOwn(holder, candidate));
  if (key !== undefined) return { holder, key };
  return Object.entries(holder)
    .flatMap(([candidate, sources]) => (candidate.startsWith(PLAIN_KEY + MERGE) ? sources : []))
    .map((source) => findKey(source, name))
    .find(Boolean);
}
