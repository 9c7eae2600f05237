import { END_OF_TIME_MS } from "../definitions/triggers/calendar.ts";
import { durationMsOf, misuse, timeMsOf, timeText } from "./conversions.ts";
import type { Clock } from "./factory-types.ts";
import type { Run } from "./results.ts";
import type { Stage } from "./stage.ts";

export function withinClockRange(timeMs: number): number {
  if (timeMs >= 0 && timeMs < END_OF_TIME_MS) return timeMs;
  throw misuse("The clock goes from the year 1970 to the year 9999.");
}

export function clockOf(stage: Stage): Clock {
  function move(targetMsOf: (nowMs: number) => number): Promise<Run[]> {
    return stage.change(() => {
      stage.refuseStub();
      const { nowMs } = stage.simulation;
      const targetMs = withinClockRange(targetMsOf(nowMs));
      if (targetMs >= nowMs) return stage.advanceTo(targetMs);
      const advice = 'To start earlier, give openFactory a "now".';
      throw misuse(
        `The clock is at ${timeText(nowMs)}, and cannot go back to ${timeText(targetMs)}. ${advice}`,
      );
    });
  }
  return {
    now: () => new Date(stage.simulation.nowMs),
    advance: (duration) => move((nowMs) => nowMs + durationMsOf(duration)),
    advanceTo: (time) => move(() => timeMsOf(time)),
  };
}
