const TICKS_PER_SECOND = 10_000_000n;

/** Reads ADF's `[-][d.]hh:mm:ss` as milliseconds. Real files leave out leading zeros, as in `0.1:00:00`. */
export function parseTimespanMs(text: string): number | undefined {
  const match = /^(-)?(?:(\d+)[.:])?(\d+):(\d{1,2}):(\d{1,2}(?:\.\d+)?)$/.exec(text.trim());
  if (!match) return undefined;
  const [, sign, days = "0", hours, minutes, seconds] = match;
  const totalSeconds = ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
  return Math.round(totalSeconds * (sign ? -1000 : 1000));
}

/** Writes a count of 100 ns as .NET's `[-][d.]hh:mm:ss[.fffffff]`. */
export function formatTimespan(ticks: bigint): string {
  if (ticks < 0n) return `-${formatTimespan(-ticks)}`;
  const [seconds, fraction] = [ticks / TICKS_PER_SECOND, ticks % TICKS_PER_SECOND];
  const days = seconds / 86_400n;
  const clock = [(seconds / 3600n) % 24n, (seconds / 60n) % 60n, seconds % 60n]
    .map((part) => String(part).padStart(2, "0"))
    .join(":");
  return (days ? `${days}.` : "") + clock + (fraction ? `.${String(fraction).padStart(7, "0")}` : "");
}
