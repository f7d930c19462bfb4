import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { kinds } from '../../core/kinds.ts';
import manifest from '../../package.json' with { type: 'json' };
import { kindNamed } from '../contract/clusters.ts';
import { fixtures } from '../contract/fixtures.ts';
import { projectPath } from '../sandbox/paths.ts';
import { record, restore, type Snapshot } from './snapshot.ts';

const { motoUrl } = inject('servers');
const ROOT = projectPath('test/upgrade/snapshots');

const fileOf = (release: string, kind: string) => join(ROOT, release, `${kind}.json`);
const snapshotsOf = (release: string, kind: string): Snapshot[] =>
  JSON.parse(readFileSync(fileOf(release, kind), 'utf8'));

// What is recorded is never replaced: that would hide the very change that this test is for.
if (process.env.RECORD_UPGRADE) {
  mkdirSync(join(ROOT, manifest.version), { recursive: true });
  for (const fixture of fixtures.filter(({ kind }) => !existsSync(fileOf(manifest.version, kind)))) {
    const snapshots = [];
    for (const story of fixture.stories) snapshots.push(await record(fixture, story, motoUrl));
    writeFileSync(fileOf(manifest.version, fixture.kind), `${JSON.stringify(snapshots, null, 1)}\n`);
  }
}

const recorded = readdirSync(ROOT).flatMap((release) =>
  readdirSync(join(ROOT, release)).map((file) => ({ release, kind: file.replace('.json', '') })),
);

/** The AWS writes of this build's first sweep, and then of a full pass over each object. */
async function writesAfterUpgrade(kind: string, snapshot: Snapshot): Promise<string[]> {
  const world = await restore(kind, snapshot, motoUrl);
  try {
    await world.sweep();
    for (const stored of snapshot.objects) {
      const { spec } = world.seen(stored)!;
      expect(spec).toEqual(stored.spec);
      const metadata = { name: stored.metadata.name, annotations: { [ANNOTATION.reconcileAt]: 'upgrade' } };
      await world.apply({ apiVersion: stored.apiVersion, kind: stored.kind, metadata, spec });
      await world.until(stored, 'looked at again', (object) => object!.status.ackord.reconciledAt === 'upgrade');
      expect((await world.synced(stored)).id).toBe(stored.status[kindNamed(stored.kind).idField]);
      expect(world.seen(stored)!.spec).toEqual(stored.spec);
    }
    return world.writes.map(({ operation }) => operation);
  } finally {
    world.close();
  }
}

test('every kind is in a snapshot (npm run record-upgrade adds those that are missing)', () => {
  expect(kinds.map(({ name }) => name).filter((name) => !recorded.some(({ kind }) => kind === name))).toEqual([]);
});

test.for(recorded)('sends no write against the $kind that $release left', async ({ release, kind }) => {
  for (const snapshot of snapshotsOf(release, kind)) {
    expect(await writesAfterUpgrade(kind, snapshot), snapshot.story).toEqual([]);
  }
});

test('notices a build that wants something else than a release left', async () => {
  const [snapshot] = snapshotsOf('0.1.0', 'VPC');
  const calls = snapshot.calls.filter(({ operation }) => operation !== 'ModifyVpcAttribute');
  expect(await writesAfterUpgrade('VPC', { ...snapshot, calls })).toEqual(['ModifyVpcAttribute']);
});
