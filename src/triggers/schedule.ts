import type { Recurrence } from "../definitions/trigger-model.ts";
import { END_OF_TIME_MS } from "../definitions/triggers/calendar.ts";
import { wallClockTimes } from "../definitions/triggers/wall-clock-times.ts";
import { findTimeZone, type TimeZone } from "../values/time-zones.ts";
import { DAY_MS } from "../values/timestamp.ts";

/**
 * The first occurrence strictly after `afterMs`. A wall-clock time that a clock change skips fires once,
 * later by the gap, and one that it repeats fires at the first of the two.
 */
export function nextOccurrence(recurrence: Recurrence, afterMs: number): number | undefined {
  const { startMs, endMs = END_OF_TIME_MS } = recurrence;
  if (afterMs >= endMs) return undefined;
  const zone = zoneOf(recurrence);
  const startLocalMs = startLocalMsOf(recurrence, zone);
  const earliestMs = Math.max(afterMs + 1, startMs);
  // Just after the clocks go forward, the skipped times are still to come.
  const offsetMs = Math.min(zone.offsetMsAt(earliestMs), zone.offsetMsAt(earliestMs - DAY_MS));

  let next: { utcMs: number; shownAsMs: number } | undefined;
  for (const localMs of wallClockTimes(recurrence, startLocalMs, earliestMs + offsetMs)) {
    const utcMs = zone.toUtcMs(localMs);
    if (utcMs >= earliestMs && utcMs < (next?.utcMs ?? Infinity)) {
      next = { utcMs, shownAsMs: utcMs + zone.offsetMsAt(utcMs) };
    }
    // A skipped 02:30 fires at 03:30, so a 03:15 that follows it in the list comes first.
    if (next && localMs >= next.shownAsMs) break;
  }
  return next && next.utcMs <= endMs ? next.utcMs : undefined;
}

/** The last occurrence after `afterMs` and no later than `untilMs`, found by halving the span. */
export function latestOccurrence(
  recurrence: Recurrence,
  afterMs: number,
  untilMs: number,
): number | undefined {
  let latestMs: number | undefined;
  let highMs = Math.min(untilMs, END_OF_TIME_MS);
  for (;;) {
    const nextMs = nextOccurrence(recurrence, latestMs ?? afterMs);
    if (nextMs === undefined || nextMs > highMs) return latestMs;
    const middleMs = Math.floor((nextMs + highMs) / 2);
    const laterMs = nextOccurrence(recurrence, middleMs);
    if (laterMs !== undefined && laterMs <= highMs) latestMs = laterMs;
    else [latestMs, highMs] = [nextMs, middleMs];
  }
}

/** The start as the zone's clocks show it, written as if it were UTC. */
export function startLocalMsOf({ startLocalMs, startMs }: Recurrence, zone: TimeZone): number {
  return startLocalMs ?? startMs + zone.offsetMsAt(startMs);
}

/** Hour and Minute keep a fixed spacing through clock changes, unless they name hours of the day. */
function zoneOf(recurrence: Recurrence): TimeZone {
  const { frequency, hours, timeZone, startMs } = recurrence;
  const zone = findTimeZone(timeZone);
  if (hours || (frequency !== "Hour" && frequency !== "Minute")) return zone;
  const offsetMs = startLocalMsOf(recurrence, zone) - startMs;
  return { name: zone.name, offsetMsAt: () => offsetMs, toUtcMs: (localMs) => localMs - offsetMs };
}
