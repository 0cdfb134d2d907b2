import { createHash } from 'node:crypto';

/** Choices that follow from a seed. */
export function seeded(seed) {
  let draws = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + fraction() * (most - least);

  return {
    between,
    pick: (items) => items[Math.floor(between(0, items.length))],
    shuffled: (items) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}

/** Each name, as many times as its weight. */
export function byWeight(weights) {
  return Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
}
