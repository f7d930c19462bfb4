import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';

/** Forges that serve one repository under another host or path for SSH than for HTTPS. */
const ALIASES: [RegExp, string][] = [
  [/^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com\/v3\//, 'dev.azure.com/'],
  [/^([^./]+)\.visualstudio\.com\/(?:defaultcollection\/)?/, 'dev.azure.com/$1/'],
  [/\/_(?:git|ssh)\//, '/'],
  [/^(?:www|ssh|altssh)\./, ''],
  [/^([^/]+)\/scm\//, '$1/'],
];

/** The same text for every spelling of a repository's URL: whatever the protocol, user, port, case or `.git`. */
export function canonicalUrl(url: string, from: string): string {
  const text = url.trim().replace(/(?:\/?\.git)?\/*$/, '');
  const local = /^(?:file:\/\/|(?=[./]))(.*)/.exec(text)?.[1];
  if (local !== undefined) {
    const path = resolve(from, local);
    return existsSync(path) ? realpathSync(path) : path;
  }
  const hasScheme = /^[\w+]+:\/\//.test(text);
  const plain = text
    .toLowerCase()
    .replace(/^(?:[\w+]+:\/\/)?(?:[^/]*@)?/, '')
    .replace(hasScheme ? /^([^/:]+):\d*\/?/ : /^([^/:]+):\/?/, '$1/');
  return ALIASES.reduce((canonical, [spelling, usual]) => canonical.replace(spelling, usual), plain);
}
