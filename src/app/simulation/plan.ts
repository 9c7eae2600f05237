// Which triggers a simulation runs, and their timetables cut down to its range.
import { Catalog } from "../../definitions/catalog.ts";
import type { Factory } from "../../definitions/model.ts";
import type { Trigger, TumblingWindowTrigger } from "../../definitions/trigger-model.ts";
import { findStartable } from "../../engine/triggers/find-trigger.ts";
import { isTimed } from "../../triggers/timeline.ts";
import { upcomingFirings } from "../../triggers/upcoming.ts";
import { type Window, windowDueAfter, windowDueAtMs, windowFrom } from "../../triggers/windows.ts";
import { UserError } from "../../values/errors.ts";
import { formatInstant } from "../../values/timestamp.ts";

/** Every run is kept in memory until the end. */
const MAX_FIRINGS = 100_000;

export interface Range {
  fromMs: number;
  toMs: number;
}

export interface Plan {
  /** Its timetables end with the range, so that what fell due plays out and nothing else follows. */
  factory: Factory;
  /** `fromMs` is the start of a window trigger's first window. */
  starts: { name: string; fromMs?: number }[];
  /** A sentence for each trigger that should run and cannot. */
  faults: string[];
  notes: string[];
}

/** With no `names`, it takes every trigger that is not marked Stopped. */
export function planSimulation(factory: Factory, names: string[], range: Range): Plan {
  const faults: string[] = [];
  const chosen = new Set(
    names.length > 0 ? names.map((name) => findStartable(factory, name)) : startable(factory, faults),
  );
  checkSize(chosen, range);
  const narrowing = new Narrowing(new Catalog(chosen), range);
  const triggers = new Catalog(
    [...factory.triggers].map((trigger) => (chosen.has(trigger) ? narrowing.narrow(trigger) : trigger)),
  );
  const starts = [...chosen].map((trigger) => startOf(trigger, range.fromMs));
  return { factory: { ...factory, triggers }, starts, faults, notes: narrowing.notes };
}

/** How to start a trigger at `nowMs` so that it has no backlog. */
export function startOf(trigger: Trigger, nowMs: number): Plan["starts"][number] {
  if (trigger.type !== "TumblingWindowTrigger") return { name: trigger.name };
  return { name: trigger.name, fromMs: windowDueAfter(trigger, nowMs - 1)?.startMs ?? nowMs };
}

class Narrowing {
  readonly notes: string[] = [];
  readonly #chosen: Catalog<Trigger>;
  readonly #range: Range;
  readonly #endsMs = new Map<Trigger, number | undefined>();

  constructor(chosen: Catalog<Trigger>, range: Range) {
    this.#chosen = chosen;
    this.#range = range;
  }

  narrow(trigger: Trigger): Trigger {
    if (trigger.type === "ScheduleTrigger") {
      const endMs = Math.min(trigger.recurrence.endMs ?? Infinity, this.#range.toMs);
      return { ...trigger, recurrence: { ...trigger.recurrence, endMs } };
    }
    if (trigger.type !== "TumblingWindowTrigger") return trigger;
    const dependsOn = trigger.dependsOn.filter(({ triggerName }) => {
      if (triggerName === undefined || this.#chosen.get(triggerName)) return true;
      this.notes.push(
        `"${trigger.name}" depends on "${triggerName}", which is not simulated and counts as met.`,
      );
      return false;
    });
    return { ...trigger, dependsOn, endMs: this.#endMs(trigger) ?? trigger.endMs };
  }

  /** Where the first window that is left out starts. Undefined if the trigger has ended by then anyway. */
  #endMs(trigger: Trigger | undefined): number | undefined {
    if (trigger?.type !== "TumblingWindowTrigger") return undefined;
    if (!this.#endsMs.has(trigger)) {
      const leftOut = this.#firstHeldBack(trigger) ?? windowDueAfter(trigger, this.#range.toMs);
      this.#endsMs.set(trigger, leftOut?.startMs);
    }
    return this.#endsMs.get(trigger);
  }

  /** Nothing waits for time past a trigger's end, so a window that needs what was cut off must go as well. */
  #firstHeldBack(trigger: TumblingWindowTrigger): Window | undefined {
    const { fromMs, toMs } = this.#range;
    let window = windowDueAfter(trigger, fromMs - 1);
    for (; window && windowDueAtMs(trigger, window) <= toMs; window = windowFrom(trigger, window.endMs)) {
      for (const { triggerName, offsetMs, sizeMs = window.endMs - window.startMs } of trigger.dependsOn) {
        const endMs = triggerName === undefined ? undefined : this.#endMs(this.#chosen.get(triggerName));
        if (endMs === undefined || window.startMs + offsetMs + sizeMs <= endMs) continue;
        this.notes.push(
          `The windows of "${trigger.name}" from ${formatInstant(window.startMs)} on were left out: ` +
            `they wait for a window of "${triggerName}" that cannot run within the range.`,
        );
        return window;
      }
    }
    return undefined;
  }
}

function startable(factory: Factory, faults: string[]): Trigger[] {
  const wanted = [
    ...[...factory.triggers].filter(({ runtimeState }) => runtimeState !== "Stopped"),
    ...factory.unreadable.filter(({ kind }) => kind === "trigger"),
  ];
  return wanted.flatMap(({ name }) => {
    try {
      return findStartable(factory, name);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
      return [];
    }
  });
}

function checkSize(triggers: Set<Trigger>, { fromMs, toMs }: Range): void {
  let count = 0;
  for (const trigger of [...triggers].filter(isTimed)) {
    let [firing] = upcomingFirings(trigger, fromMs - 1, 1);
    for (; firing && firing.dueAtMs <= toMs; [firing] = upcomingFirings(trigger, firing.dueAtMs, 1)) {
      if (++count <= MAX_FIRINGS) continue;
      throw new UserError(
        "LimitExceeded",
        `The range holds more than the limit of ${MAX_FIRINGS.toLocaleString("en-US")} firings; "${trigger.name}" ` +
          `passes it at ${formatInstant(firing.dueAtMs)}. Choose a shorter range or fewer triggers.`,
      );
    }
  }
}
