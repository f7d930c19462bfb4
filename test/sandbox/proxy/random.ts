/** Numbers in [0, 1) that repeat for a seed: a Weyl sequence through MurmurHash3's finalizer. */
export function seededRandom(seed: number) {
  let state = Math.imul(seed, 0x2c1b3c6d);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

export function randomHex(random: () => number, digits: number) {
  let hex = '';
  while (hex.length < digits) hex += '0123456789abcdef'[Math.floor(random() * 16)];
  return hex;
}

export const asUuid = (hex: string) => hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

export const shuffled = <T>(items: T[], random: () => number) =>
  items
    .map((item) => ({ item, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
