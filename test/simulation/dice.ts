import { seededRandom } from './virtual-clock.ts';

export function diceFor(seed: number) {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const shuffle = <T>(items: readonly T[]) =>
    items
      .map((item) => ({ item, rank: random() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  return {
    below,
    shuffle,
    chance: (probability: number) => random() < probability,
    pick: <T>(items: readonly T[]) => items[below(items.length)]!,
    some: <T>(items: readonly T[], most: number) => shuffle(items).slice(0, below(most + 1)),
  };
}

export type Dice = ReturnType<typeof diceFor>;
