import { adfTypeOf, type Trigger } from "../definitions/trigger-model.ts";
import { UserError } from "../values/errors.ts";
import { nextOccurrence } from "./schedule.ts";
import { windowDueAfter, windowDueAtMs, type Window } from "./windows.ts";

export interface UpcomingFiring {
  dueAtMs: number;
  window?: Window;
}

/** The firings due strictly after `afterMs`, whatever the trigger's state; fewer than `count` if it ends. */
export function upcomingFirings(trigger: Trigger, afterMs: number, count: number): UpcomingFiring[] {
  const firings: UpcomingFiring[] = [];
  while (firings.length < count) {
    const firing = firingAfter(trigger, firings.at(-1)?.dueAtMs ?? afterMs);
    if (!firing) break;
    firings.push(firing);
  }
  return firings;
}

function firingAfter(trigger: Trigger, afterMs: number): UpcomingFiring | undefined {
  if (trigger.type === "ScheduleTrigger") {
    const dueAtMs = nextOccurrence(trigger.recurrence, afterMs);
    return dueAtMs === undefined ? undefined : { dueAtMs };
  }
  if (trigger.type === "TumblingWindowTrigger") {
    const window = windowDueAfter(trigger, afterMs);
    return window && { dueAtMs: windowDueAtMs(trigger, window), window };
  }
  throw new UserError(
    "NoTimetable",
    `"${trigger.name}" is a ${adfTypeOf(trigger)}, which has no timetable. Only schedule and tumbling window triggers have one.`,
  );
}
