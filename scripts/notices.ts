import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

interface Package {
  name: string;
  version: string;
  license?: string;
}

/** By package, the notices that it owes and leaves out, such as those of the C code in its WebAssembly. */
const SUPPLEMENTS = 'scripts/licenses';
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;
const RULE = `\n\n${'='.repeat(80)}\n\n`;

/** The licences and notices of every library that has code in the bundles. Libraries with the same text share it. */
export function noticesFor(bundles: readonly Metafile[]): string {
  const directories = bundles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const titlesByText = new Map<string, string[]>();
  for (const directory of new Set(directories.sort())) {
    const { title, text } = noticeOf(directory);
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  const sections = Array.from(titlesByText, ([text, titles]) => `${titles.join('\n')}\n\n${text}`);
  return `${['ackord includes these libraries, each under its own terms.', ...sections].join(RULE)}\n`;
}

function noticeOf(directory: string): { title: string; text: string } {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8')) as Package;
  const texts = [directory, join(SUPPLEMENTS, name)].filter(existsSync).flatMap((folder) =>
    readdirSync(folder)
      .filter((file) => LEGAL_FILE.test(file))
      .sort()
      .map((file) => readFileSync(join(folder, file), 'utf8').trim()),
  );
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled`);
  return {
    title: `${name} ${version}${license ? ` (${license})` : ''}`,
    text: texts.join('\n\n') || 'Published with the name of its licence, and without the text.',
  };
}
