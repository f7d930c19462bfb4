import { readdirSync, readFileSync } from 'node:fs';
import { projectPath } from '../sandbox/paths.ts';

/** The text of the code, other than tests and generated files, in core/, aws/ and controller/. */
export function productSources(): string {
  return ['core', 'aws', 'controller']
    .flatMap((top) =>
      readdirSync(projectPath(top), { recursive: true, encoding: 'utf8' }).map((name) => `${top}/${name}`),
    )
    .filter((path) => /(?<!\.test|\.generated)\.ts$/.test(path))
    .map((path) => readFileSync(projectPath(path), 'utf8'))
    .join('\n');
}
