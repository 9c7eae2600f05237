// What millrace.json says about one trigger.
import { findKey, property } from "../values/value.ts";
import { caution, mistake } from "./findings.ts";
import { within, type Place, type Problem } from "./problems.ts";
import { readSettingText, type WrittenSettings } from "./read-settings.ts";
import { readTrigger } from "./read-trigger.ts";
import { TRIGGER_DEFAULTS, type TriggerSettings } from "./settings-schema.ts";
import type { Source } from "./sources.ts";
import { adfTypeOf, type BlobEventsTrigger, type Trigger } from "./trigger-model.ts";

const APPLIES_TO: Record<keyof TriggerSettings, Trigger["type"][]> = {
  scope: ["BlobEventsTrigger", "CustomEventsTrigger"],
  batch: ["BlobEventsTrigger"],
  catchUp: ["BlobEventsTrigger"],
  overdueAfterSeconds: ["TumblingWindowTrigger"],
};

export function readTriggerWithSettings(
  { name, properties, place }: Source,
  problems: Problem[],
  written: WrittenSettings,
): Trigger | undefined {
  const all = written.content.triggers ?? {};
  const own = property(all, name) ?? {};
  const at = within(written.place, "triggers", findKey(all, name) ?? name);
  const scope = own.scope && readSettingText(own.scope, within(at, "scope"), problems);
  const { trigger, problems: found } = readTrigger(name, properties, place, scope ? { scope } : {});
  problems.push(...found);
  if (!trigger) return undefined;

  problems.push(...misplacedSettings(trigger, own, at));
  if (trigger.type === "BlobEventsTrigger") {
    return { ...trigger, batch: readBatch(own), catchUpEveryMs: readCatchUp(trigger, own, at, problems) };
  }
  if (trigger.type !== "TumblingWindowTrigger" || own.overdueAfterSeconds === undefined) return trigger;
  return { ...trigger, overdueAfterMs: own.overdueAfterSeconds * 1000 };
}

function misplacedSettings(trigger: Trigger, own: TriggerSettings, at: Place): Problem[] {
  return Object.entries(APPLIES_TO)
    .filter(([key, types]) => key in own && !types.includes(trigger.type))
    .map(([key, types]) => {
      const cause = `"${key}" is for a ${types.join(" or a ")}, and "${trigger.name}" is a ${adfTypeOf(trigger)}.`;
      const fix = "Remove it, or move it to the trigger it is for.";
      return mistake(within(at, key), "InvalidConfig", cause, fix);
    });
}

function readBatch({ batch }: TriggerSettings): BlobEventsTrigger["batch"] {
  if (!batch) return undefined;
  const { maxFiles, maxWaitSeconds } = { ...TRIGGER_DEFAULTS, ...batch };
  return { maxFiles, maxWaitMs: maxWaitSeconds * 1000 };
}

function readCatchUp(
  { events }: BlobEventsTrigger,
  { catchUp }: TriggerSettings,
  at: Place,
  problems: Problem[],
): number | undefined {
  if (catchUp === false) return undefined;
  if (events.includes("created")) {
    return (typeof catchUp === "object" ? catchUp : TRIGGER_DEFAULTS).everySeconds * 1000;
  }
  if (catchUp) {
    const cause = "A listing shows only blobs that exist, so it cannot find missed deletions.";
    problems.push(caution(within(at, "catchUp"), "UnusedSetting", cause, "Remove it."));
  }
  return undefined;
}
