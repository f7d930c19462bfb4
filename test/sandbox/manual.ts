import { readFileSync } from 'node:fs';
import { projectPath } from './paths.ts';

/** The one `sh` block of a page in docs/ that contains this text, so that a test runs what a reader would. */
export function shellBlock(page: string, containing: string): string {
  const text = readFileSync(projectPath(`docs/${page}.md`), 'utf8');
  const blocks = [...text.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block!);
  const found = blocks.filter((block) => block.includes(containing));
  if (found.length !== 1) throw new Error(`docs/${page}.md has ${found.length} blocks with ${containing}`);
  return found[0]!;
}
