// The classic faults of a load by watermark. Where the definitions leave doubt, it says nothing.
import { caution, type Finding } from "../definitions/findings.ts";
import type { Factory, Pipeline } from "../definitions/model.ts";
import { within } from "../definitions/problems.ts";
import { referencesOf } from "../definitions/references.ts";
import type { Trigger } from "../definitions/trigger-model.ts";
import { readsNamed } from "./expressions.ts";
import { callsOf, partedPaths, type Node, type Outline } from "./outline.ts";
import {
  isAdvance,
  markedLoadsIn,
  mayWriteMark,
  readsStoredMark,
  type MarkedLoad,
} from "./watermark-parts.ts";

/** What starts each pipeline. */
interface Starters {
  callers: Map<Pipeline | undefined, Outline[]>;
  overlapping: Map<Pipeline | undefined, Trigger>;
}

export function checkWatermarks(outlines: Outline[], factory: Factory): Finding[] {
  const surveyed = outlines.map((outline) => ({ outline, loads: markedLoadsIn(outline) }));
  if (surveyed.every(({ loads }) => loads.length === 0)) return [];
  const starters = startersIn(outlines, factory);
  const isSavedApart = surveyed.some(
    ({ outline, loads }) => loads.length === 0 && outline.active.some(isAdvance),
  );
  return surveyed.flatMap(({ outline, loads }) => {
    if (loads.length === 0) return [];
    const advances = outline.active.filter(isAdvance);
    if (advances.length === 0) return isSavedApart ? [] : neverAdvanced(outline, loads, starters);
    return [...advancedTooSoon(advances, loads), ...overlappingRuns(outline.pipeline, starters)];
  });
}

function neverAdvanced({ pipeline, active }: Outline, loads: MarkedLoad[], { callers }: Starters): Finding[] {
  const outer = (callers.get(pipeline) ?? []).flatMap((caller) => caller.active);
  const around = [...active, ...outer.filter(({ type }) => type !== "executepipeline")];
  if (around.some((node) => mayWriteMark(node, loads))) return [];
  return loads.filter(readsStoredMark).map(({ copy, reader }) => {
    const cause =
      `"${copy.name}" takes what is newer than the mark that "${reader.name}" reads, ` +
      "but nothing saves a new mark, so every run copies the same rows again.";
    const fix = `Add an activity that saves the new mark, and make it depend on the success of "${copy.name}".`;
    return caution(reader.activity.place, "WatermarkNeverAdvanced", cause, fix);
  });
}

function advancedTooSoon(advances: Node[], loads: MarkedLoad[]): Finding[] {
  const unguarded = loads.find(({ copy }) => advances.every((advance) => survivesFailure(advance, copy)));
  if (!unguarded) return [];
  const { copy, reader } = unguarded;
  return advances
    .filter((advance) => loads.every((load) => survivesFailure(advance, load.copy)))
    .filter((advance) => !readsOnly(advance, reader))
    .map(({ name, activity }) => {
      const cause = `"${name}" saves the mark even if "${copy.name}" fails, so the rows of a failed run are skipped for good.`;
      const fix = `Make it depend on "${copy.name}" with the condition Succeeded, and no other.`;
      return caution(within(activity.place, "dependsOn"), "WatermarkAdvancedOnFailure", cause, fix);
    });
}

/** Such an activity can only put the old mark back. */
function readsOnly(node: Node, reader: Node): boolean {
  const calls = callsOf(node);
  return calls.length > 0 && calls.every((call) => readsNamed(call, "activity", reader.name));
}

/** Whether `advance` can run although `copy` has not succeeded. */
function survivesFailure(advance: Node, copy: Node): boolean {
  const [advancePath, [earlier]] = partedPaths(advance, copy);
  const [later] = advancePath;
  // An If or a Switch may well test how the copy ended.
  const isConditional = advancePath.some(({ type }) => type === "ifcondition" || type === "switch");
  if (!later || later.siblings !== earlier?.siblings || isConditional) return false;
  const succeeded = new Set([later]);
  for (const { activity, parents } of succeeded) {
    for (const [index, parent] of parents.entries()) {
      const needsSuccess = activity.dependsOn[index]?.conditions.every((one) => one === "Succeeded");
      if (parent && needsSuccess) succeeded.add(parent);
    }
  }
  return !succeeded.has(earlier);
}

function overlappingRuns(pipeline: Pipeline, { callers, overlapping }: Starters): Finding[] {
  const reached = new Set([pipeline]);
  for (const started of reached) {
    if (started.concurrency === 1) continue;
    for (const caller of callers.get(started) ?? []) reached.add(caller.pipeline);
    const trigger = overlapping.get(started);
    if (!trigger) continue;
    const cause =
      `The trigger "${trigger.name}" can start a run before the last has ended. ` +
      "Both then read the same mark, and copy the same rows.";
    return [caution(pipeline.place, "WatermarkOverlap", cause, `Set "concurrency": 1 on "${started.name}".`)];
  }
  return [];
}

function startersIn(outlines: Outline[], { pipelines, triggers }: Factory): Starters {
  const starters: Starters = { callers: new Map(), overlapping: new Map() };
  for (const caller of outlines) {
    for (const { kind, name } of caller.active.flatMap(({ activity }) => referencesOf(activity))) {
      if (kind !== "pipeline") continue;
      const known = starters.callers.get(pipelines.get(name)) ?? [];
      known.push(caller);
      starters.callers.set(pipelines.get(name), known);
    }
  }
  for (const trigger of [...triggers].filter(canOverlap)) {
    for (const { name } of trigger.pipelines) starters.overlapping.set(pipelines.get(name), trigger);
  }
  return starters;
}

/** A load is taken to end within a day. */
function canOverlap(trigger: Trigger): boolean {
  if (trigger.type === "TumblingWindowTrigger") {
    const waitsForItself = trigger.dependsOn.some(({ triggerName }) => triggerName === undefined);
    return trigger.maxConcurrency > 1 && !waitsForItself;
  }
  if (trigger.type !== "ScheduleTrigger")
    return trigger.type === "BlobEventsTrigger" || trigger.type === "CustomEventsTrigger";
  const { frequency, interval, hours, minutes } = trigger.recurrence;
  if (frequency === "Minute" || frequency === "Hour") return interval < (frequency === "Hour" ? 24 : 1440);
  return hours ? hours.length * (minutes?.length ?? 1) > 1 : minutes !== undefined;
}
