import { digest } from "../../src/values/digest.ts";

export type Dice = ReturnType<typeof diceOf>;

/** Seeded, and far quicker than `seededRandom`: a seed rolls several times for each storage call. */
export function diceOf(seed: string) {
  let state = Number.parseInt(digest(seed).slice(0, 8), 16);
  function bits() {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (again ^ (again >>> 15)) >>> 0;
  }
  const random = () => bits() / 2 ** 32;
  /** Both ends are included. */
  const between = (least: number, most: number) => least + Math.floor(random() * (most - least + 1));
  const hex = () => bits().toString(16).padStart(8, "0");
  return {
    random,
    between,
    chance: (share: number) => random() < share,
    pick: <T>(items: readonly T[]) => items[between(0, items.length - 1)],
    guid: () => `${hex()}-0000-4000-8000-0000${hex()}`,
  };
}
