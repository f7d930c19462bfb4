import { expect, test } from 'vitest';
import { vpc } from '../../core/ec2/vpc/kind.ts';
import type { Tags } from '../../core/kind.ts';
import { namesFor } from './names.ts';

function names(...tagSets: Tags[]) {
  const found = tagSets.map((tags, index) => ({
    kind: vpc,
    live: { id: `vpc-0${index}`, phase: 'ready' as const, tags, spec: {} },
  }));
  return [...namesFor(found).values()];
}

test('any Name tag gives a valid name, or else the id does', () => {
  expect(names({ Name: ' Shop_EU (Zürich)! ' }, { Name: '本番' }, {})).toEqual(['shop-eu-zurich', 'vpc-01', 'vpc-02']);
});

test('names that are equal once shortened stay apart and within the limit', () => {
  const stem = 'a'.repeat(70);
  expect(names({ Name: `${stem}1` }, { Name: `${stem}2` })).toEqual([0, 1].map((n) => `${'a'.repeat(56)}-vpc-0${n}`));
});

test('a resource keeps the name of its former object, unless the tag holds only a part of it', () => {
  const owned = (name: string) => ({ 'ackord/owner': `prod/net/VPC/${name}`, Name: 'tagged' });
  expect(names(owned('main.v2'), owned('long=0a1b2c3d4e5f'))).toEqual(['main.v2', 'tagged']);
});
