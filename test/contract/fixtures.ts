import { readdirSync } from 'node:fs';
import type { Fixture } from './fixture.ts';

const files = readdirSync(new URL('fixtures', import.meta.url)).filter((name) => name.endsWith('.ts'));

export const fixtures: Fixture[] = await Promise.all(
  files.map(async (name) => (await import(`./fixtures/${name.replace(/\.ts$/, '')}.ts`)).fixture),
);
