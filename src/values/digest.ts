import { hash } from "node:crypto";

/** 128 bits of SHA-256, in hex: a name for `text` that is safe in any key. */
export function digest(text: string): string {
  return hash("sha256", text).slice(0, 32);
}

/** A GUID that follows from its parts, so that doing something twice yields one id. */
export function derivedId(...parts: readonly (string | number)[]): string {
  const hex = digest(JSON.stringify(parts));
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20)}`;
}

/** Random numbers in [0, 1) that repeat for the same seed. */
export function seededRandom(seed: string): () => number {
  let drawn = 0;
  return () => Number.parseInt(digest(`${seed}:${drawn++}`).slice(0, 13), 16) / 2 ** 52;
}

/** A number as text that sorts in numeric order. Fifteen digits hold any time in milliseconds. */
export function sortable(count: number): string {
  return String(count).padStart(15, "0");
}
