import { expect, test } from 'vitest';
import { canonicalUrl } from './url.ts';

const SPELLINGS = [
  [
    'https://github.com/acme/infra',
    'https://token:secret@GitHub.com:443/Acme/Infra.git/',
    'git@github.com:acme/infra.git',
    'org-1@github.com:/acme/infra',
    'ssh://git@ssh.github.com:443/acme/infra.git',
  ],
  ['https://github.com/acme/infra-modules.git'],
  ['https://gitlab.com/acme/infra.git'],
  ['git@git.example.com:2024/infra.git', 'https://git.example.com/2024/infra'],
  ['https://stash.example.com/scm/acme/infra.git', 'ssh://git@stash.example.com:7999/acme/infra.git'],
  [
    'https://acme@dev.azure.com/acme/cloud/_git/infra',
    'git@ssh.dev.azure.com:v3/acme/cloud/infra',
    'https://acme.visualstudio.com/cloud/_git/infra',
  ],
  ['/srv/git/infra.git', 'file:///srv/git/infra', '../infra/.git'],
];

test('the spellings of one repository are equal, and those of two are not', () => {
  const canonical = SPELLINGS.map((same) => [...new Set(same.map((url) => canonicalUrl(url, '/srv/git/other')))]);
  expect(canonical.filter((same) => same.length > 1)).toEqual([]);
  expect(new Set(canonical.flat()).size).toBe(SPELLINGS.length);
});
