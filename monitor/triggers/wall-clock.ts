// A wall time is the UTC time that reads the same, so that days and hours are plain arithmetic.
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export interface WallClock {
  toWall(timeMs: number): number;
  fromWall(wallMs: number): number;
}

const UTC: WallClock = { toWall: (timeMs) => timeMs, fromWall: (wallMs) => wallMs };
const LOCAL: WallClock = {
  toWall: (timeMs) => timeMs - new Date(timeMs).getTimezoneOffset() * MINUTE_MS,
  fromWall: (wallMs) => new Date(isoOf(wallMs).replace("Z", "")).getTime(),
};

/** The monitor shows UTC or the browser's own zone. */
export const wallClock = (zone: string): WallClock => (zone === "UTC" ? UTC : LOCAL);

export function isoOf(timeMs: number): string {
  return new Date(timeMs).toISOString().replace(".000Z", "Z");
}

/** For a time from the address, which may be anything. */
export function readTime(text: string | undefined): number | undefined {
  const timeMs = /^\d{4}-/.test(text ?? "") ? Date.parse(text ?? "") : NaN;
  return Number.isNaN(timeMs) ? undefined : timeMs;
}
