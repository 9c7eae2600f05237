import { startOf } from "../app/simulation/plan.ts";
import type { FiringRecord } from "../engine/triggers/timetable-records.ts";
import { findStartable, findTrigger } from "../engine/triggers/find-trigger.ts";
import { spanOf } from "../triggers/coverage.ts";
import type { Firing } from "../triggers/firings.ts";
import { dueAtMs, firingFrom, isTimed, type TimedTrigger } from "../triggers/timeline.ts";
import { upcomingFirings } from "../triggers/upcoming.ts";
import { required, UserError } from "../values/errors.ts";
import { checkKeys, misuse, timeMsOf, timeText, toDataObject, toValueObject } from "./conversions.ts";
import type { FireOptions, Time, Triggers } from "./factory-types.ts";
import type { Run } from "./results.ts";
import { expectationOf } from "./runs.ts";
import type { Stage } from "./stage.ts";

const UNENDED: FiringRecord["status"][] = ["NotRun", "Waiting", "Inprogress"];

export function triggersOf(stage: Stage): Triggers {
  return {
    start: (name, options = {}) =>
      stage.act(async () => {
        checkKeys(options, ["from"], "the options");
        const { engine, nowMs } = stage.simulation;
        const trigger = findStartable(stage.factory, name);
        const fromMs = options.from === undefined ? startOf(trigger, nowMs).fromMs : timeMsOf(options.from);
        await engine.triggers.start(name, { fromMs });
        await stage.settle();
      }),
    stop: (name) => stage.act(() => stage.simulation.engine.triggers.stop(name)),
    fire: (name, options = {}) => stage.act(() => fire(stage, name, options)),
    sendEvent: (event) =>
      stage.change(() =>
        stage.simulation.sendEvent({ id: stage.newId(), ...toValueObject(event, "the event") }),
      ),
    runs: (name) =>
      Promise.resolve().then(() => {
        const wanted = name === undefined ? undefined : findTrigger(stage.factory, name).name;
        return [...stage.simulation.triggerRuns.values()]
          .filter(({ triggerName }) => triggerName === (wanted ?? triggerName))
          .map(({ triggerName, status, message, properties, triggeredPipelines }) => ({
            trigger: triggerName,
            status,
            message,
            properties: toDataObject(properties),
            runIds: Object.values(triggeredPipelines),
          }));
      }),
  };
}

async function fire(stage: Stage, name: string, options: FireOptions): Promise<Run[]> {
  const hold = expectationOf(options, ["at"]);
  const { engine, nowMs } = stage.simulation;
  const { timetables } = engine.triggers;
  const trigger = findStartable(stage.factory, name);
  if (!isTimed(trigger)) {
    const advice = "Start it, and then put a file, send an event or run the pipelines that it follows.";
    throw misuse(`"${trigger.name}" is a ${trigger.type}, which has no timetable. ${advice}`);
  }
  const firing = chooseFiring(trigger, options.at, nowMs);
  const [fromMs, toMs] = [spanOf(firing).startMs, required(firing.scheduledAtMs, "the firing's time")];
  const firesByItself = dueAtMs(trigger, firing) > nowMs && (await engine.triggers.isStarted(name));
  await stage.advanceTo(dueAtMs(trigger, firing));
  if (!firesByItself) await timetables.backfill(name, { fromMs, toMs, which: "all" });

  const look = async (): Promise<FiringRecord> =>
    required((await timetables.firings(name, fromMs, toMs, 1)).value[0], "the firing");
  await stage.playUntil(
    async () => !UNENDED.includes((await look()).status),
    async () => {
      const { waitingFor = [], pipelineRunIds } = await look();
      const lines = [
        `"${trigger.name}" at ${timeText(fromMs)}`,
        ...waitingFor,
        await stage.describeRuns(pipelineRunIds),
      ];
      return lines.join("\n").trimEnd();
    },
  );
  const { pipelineRunIds, message } = await look();
  if (pipelineRunIds.length < trigger.pipelines.length)
    throw new UserError("TriggerFailed", `"${trigger.name}" could not start its pipeline. ${message}`);
  return (await stage.readAll(pipelineRunIds)).map(hold);
}

function chooseFiring(trigger: TimedTrigger, at: Time | undefined, nowMs: number): Firing {
  const [next] = upcomingFirings(trigger, nowMs, 1);
  const atMs = at === undefined ? (next?.window?.startMs ?? next?.dueAtMs ?? nowMs) : timeMsOf(at);
  const firing = at === undefined && !next ? undefined : firingFrom(trigger, atMs);
  if (firing && spanOf(firing).startMs === atMs) return firing;
  const what = trigger.type === "ScheduleTrigger" ? "occurrence" : "window that starts";
  const hint = firing ? `The next is at ${timeText(spanOf(firing).startMs)}.` : "It has ended by then.";
  throw misuse(`"${trigger.name}" has no ${what} at ${timeText(atMs)}. ${hint}`);
}
