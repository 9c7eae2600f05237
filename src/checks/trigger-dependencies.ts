// What a trigger follows must exist. It need not work: a trigger waits for one that is broken or stopped.
import { mistake, type Finding } from "../definitions/findings.ts";
import type { Factory } from "../definitions/model.ts";
import { changeToNearest, within, type Place } from "../definitions/problems.ts";
import type {
  ChainingTrigger,
  Trigger,
  TumblingWindowTrigger,
  WindowDependency,
} from "../definitions/trigger-model.ts";
import { boundaryMs } from "../definitions/triggers/window-boundaries.ts";
import { nearestName } from "../values/nearest-name.ts";
import { formatTimespan } from "../values/timespan.ts";
import { isAmong } from "./expressions.ts";
import { checkLink, findUnreadable, toLink } from "./links.ts";

/** Enough for windows counted in months to meet every length of month, a leap February included. */
const SAMPLED_WINDOWS = 48;

export function checkTriggerDependencies(trigger: Trigger, factory: Factory): Finding[] {
  const settings = within(trigger.place, "typeProperties");
  switch (trigger.type) {
    case "TumblingWindowTrigger":
      return trigger.dependsOn.flatMap((dependency, index) => {
        const place = within(settings, "dependsOn", index);
        return dependency.triggerName === undefined
          ? checkSelfDependency(trigger, dependency, place)
          : checkWindowSource(trigger, dependency.triggerName, within(place, "referenceTrigger"), factory);
      });
    case "RerunTumblingWindowTrigger":
      return checkWindowSource(trigger, trigger.parentName, within(settings, "parentTrigger"), factory);
    case "ChainingTrigger":
      return checkUpstream(trigger, factory);
    default:
      return [];
  }
}

function checkWindowSource(user: Trigger, name: string, place: Place, factory: Factory): Finding[] {
  const source = factory.triggers.get(name);
  if (source ? source.type === "TumblingWindowTrigger" : findUnreadable(factory, "trigger", name)) return [];
  const names = [...factory.triggers]
    .filter((one) => one.type === "TumblingWindowTrigger" && one !== user)
    .map((one) => one.name);
  const fix = changeToNearest(name, names, "Name a tumbling window trigger of this factory.");
  return [
    source
      ? mistake(
          place,
          "NotWindowTrigger",
          `"${source.name}" is not a tumbling window trigger, so it has no windows.`,
          fix,
        )
      : mistake(place, "MissingReference", `The factory has no trigger named "${name}".`, fix),
  ];
}

function checkSelfDependency(
  trigger: TumblingWindowTrigger,
  { offsetMs, sizeMs }: WindowDependency,
  place: Place,
): Finding[] {
  const reachMs = sizeMs ?? longestWindowMs(trigger);
  if (offsetMs + reachMs <= 0) return [];
  const cause =
    "The span to wait for does not end by the time the window starts, so it waits for itself or a later window.";
  const orShorten = offsetMs < 0 ? `, or "size" to "${timespanOf(-offsetMs)}" or less` : "";
  const fix = `Set "offset" to "-${timespanOf(reachMs)}" or earlier${orShorten}.`;
  return [mistake(within(place, "offset"), "DependencyCycle", cause, fix)];
}

function longestWindowMs(trigger: TumblingWindowTrigger): number {
  const lengths = Array.from(
    { length: SAMPLED_WINDOWS },
    (_, index) => boundaryMs(trigger, index + 1) - boundaryMs(trigger, index),
  );
  return Math.max(...lengths.filter(Number.isFinite));
}

function checkUpstream({ upstream, runDimension }: ChainingTrigger, factory: Factory): Finding[] {
  return upstream.flatMap((reference) => {
    const pipeline = factory.pipelines.get(reference.name);
    if (!pipeline) return checkLink(toLink({ ...reference, kind: "pipeline" }), factory);
    const given = Object.keys(pipeline.runDimensions ?? {});
    if (runDimension === undefined || isAmong(runDimension, given)) return [];
    const cause = `The pipeline "${pipeline.name}" gives no run dimension named "${runDimension}".`;
    const nearest = nearestName(runDimension, given);
    const otherwise =
      nearest === undefined ? 'remove "runDimension"' : `change "runDimension" to "${nearest}"`;
    const fix = `Add it to that pipeline's "runDimensions", or ${otherwise}.`;
    return [mistake(reference.place, "UnknownRunDimension", cause, fix)];
  });
}

function timespanOf(spanMs: number): string {
  return formatTimespan(BigInt(spanMs) * 10_000n);
}
