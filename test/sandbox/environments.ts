import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { projectPath } from './paths.ts';

const EXAMPLE = projectPath('examples/environments');

/** The files of examples/environments, as a repository at this URL would hold them. */
export function environmentsExample(repoURL: string): Record<string, string> {
  const files = readdirSync(EXAMPLE, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name));
  const textOf = (path: string) =>
    readFileSync(path, 'utf8').replaceAll('https://git.example.com/infrastructure.git', repoURL);
  return Object.fromEntries(paths.map((path) => [relative(EXAMPLE, path), textOf(path)]));
}

export const GROUPS = 'network/base/security-groups.yaml';

/** The example's groups, with SSH to the bastion from anywhere. */
export const withOpenSsh = (groups: string) =>
  groups.replace('      prefixListIDs:\n', '      ipRanges:\n        - cidrIP: 0.0.0.0/0\n      prefixListIDs:\n');
