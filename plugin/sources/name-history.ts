import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Refusal } from '../problems.ts';
import { stringAt } from '../values.ts';
import { readValue, splitDocuments } from '../yaml/documents.ts';
import type { Output } from './program.ts';

/** What Kustomize did to the name of one object. Each list starts with the innermost kustomization. */
export interface NameHistory {
  group: string;
  kind: string;
  namespace: string | undefined;
  name: string;
  formerNames: string[];
  prefixes: string[];
  suffixes: string[];
}

const FIELD = 'ackordHistory';

/**
 * Kustomize keeps each object's history in annotations that it strips before printing. So this builds a second
 * kustomization around the first, whose patch copies them to where they survive.
 */
export async function readNameHistories(
  directory: string,
  scratch: string,
  build: (directory: string) => Promise<Output>,
): Promise<NameHistory[]> {
  const wrapper = join(realpathSync(scratch), 'wrapper');
  const patch = JSON.stringify([{ op: 'copy', from: '/metadata/annotations', path: `/${FIELD}` }]);
  const resources = [relative(wrapper, realpathSync(directory))];
  mkdirSync(wrapper);
  writeFileSync(
    join(wrapper, 'kustomization.yaml'),
    JSON.stringify({ resources, patches: [{ target: { kind: '.*' }, patch }] }),
  );
  const { stdout } = await build(wrapper);
  return splitDocuments(stdout).map(({ text }) => historyOf(readValue(text)));
}

function historyOf(object: unknown): NameHistory {
  const recorded = (name: string): string[] =>
    stringAt(object, FIELD, `internal.config.kubernetes.io/${name}`)?.split(',') ?? [];
  const formerNames = recorded('previousNames');
  // The patch itself adds one, so there is always some.
  if (formerNames.length === 0) {
    throw new Refusal('this version of Kustomize does not tell which objects it renamed', { fix: 'use Kustomize 5' });
  }
  return {
    group: stringAt(object, 'apiVersion')?.replace(/\/?[^/]*$/, '') ?? '',
    kind: stringAt(object, 'kind') ?? '',
    namespace: stringAt(object, 'metadata', 'namespace'),
    name: stringAt(object, 'metadata', 'name') ?? '',
    formerNames,
    prefixes: recorded('prefixes'),
    suffixes: recorded('suffixes'),
  };
}
