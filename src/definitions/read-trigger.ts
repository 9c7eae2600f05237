import { nearestName } from "../values/nearest-name.ts";
import type { ValueObject } from "../values/value.ts";
import { asKeyword, asList, asObject } from "./fields.ts";
import type { Finding } from "./findings.ts";
import type { Reference } from "./model.ts";
import type { Place, Problem } from "./problems.ts";
import { readReference } from "./read-reference.ts";
import type { Trigger } from "./trigger-model.ts";
import { readBlobEvents } from "./triggers/read-blob-events.ts";
import { readCustomEvents } from "./triggers/read-custom-events.ts";
import { readChain, readRerun } from "./triggers/read-followers.ts";
import { readRecurrence } from "./triggers/read-recurrence.ts";
import { readWindows } from "./triggers/read-windows.ts";
import { oneOf, TriggerSection, TEXT } from "./triggers/section.ts";

export const TRIGGER_TYPES = [
  "ScheduleTrigger",
  "TumblingWindowTrigger",
  "RerunTumblingWindowTrigger",
  "BlobEventsTrigger",
  "CustomEventsTrigger",
  "ChainingTrigger",
] as const;
const UNSUPPORTED_TYPES = ["BlobTrigger"] as const;
const ADF_TYPES = [...TRIGGER_TYPES, ...UNSUPPORTED_TYPES];

type CommonKey = "name" | "place" | "runtimeState" | "pipelines" | "missing" | "annotations";
type SettingsOf<T> = T extends Trigger ? Omit<T, CommonKey> : never;

/** Reads a trigger's `properties`. There is no trigger when any of the problems is an error. */
export function readTrigger(
  name: string,
  properties: ValueObject,
  place: Place,
  overrides: { scope?: string },
): { trigger?: Trigger; problems: Problem[] } {
  const problems: Finding[] = [];
  const root = new TriggerSection(properties, place, problems);
  const settings = readTypeSettings(root, overrides.scope);
  const state = root.optional("runtimeState", oneOf(["Started", "Stopped", "Disabled"]));
  const pipelines = readPipelines(root, asKeyword(root.value("type"), TRIGGER_TYPES));
  if (!settings || root.isFaulty) return { problems };

  const trigger: Trigger = {
    name,
    place,
    runtimeState: state === "Disabled" ? "Stopped" : state,
    pipelines,
    missing: problems.flatMap((problem) => problem.missing ?? []),
    annotations: asList(root.value("annotations")),
    ...settings,
  };
  return { trigger, problems };
}

function readTypeSettings(
  root: TriggerSection,
  scopeOverride: string | undefined,
): SettingsOf<Trigger> | undefined {
  const writtenType = root.required("type", { ...TEXT, expected: oneOf(TRIGGER_TYPES).expected });
  if (writtenType === undefined) return undefined;
  const type = asKeyword(writtenType, TRIGGER_TYPES);
  if (type === undefined) {
    reportOtherType(root, writtenType);
    return { type: "Other", writtenType };
  }

  const settings = root.requiredSection("typeProperties");
  if (!settings) return undefined;
  switch (type) {
    case "ScheduleTrigger": {
      settings.expectOnly("recurrence");
      const section = settings.requiredSection("recurrence");
      const recurrence = section && readRecurrence(section);
      return recurrence && { type, recurrence };
    }
    case "TumblingWindowTrigger":
      return readWindows(settings);
    case "BlobEventsTrigger":
      return readBlobEvents(settings, scopeOverride);
    case "CustomEventsTrigger":
      return readCustomEvents(settings, scopeOverride);
    case "RerunTumblingWindowTrigger":
      return readRerun(settings);
    case "ChainingTrigger":
      return readChain(settings);
  }
}

function reportOtherType(root: TriggerSection, writtenType: string): void {
  const known = asKeyword(writtenType, UNSUPPORTED_TYPES);
  const nearest = known === undefined ? nearestName(writtenType, ADF_TYPES) : undefined;
  if (nearest !== undefined) {
    const message = `"${writtenType}" is not a type of trigger.`;
    root.error("type", "InvalidSetting", message, `Change it to "${nearest}".`);
    return;
  }
  const type = known ?? writtenType;
  const message = `A ${type} is not supported, so this trigger cannot be started.`;
  root.lacks("type", `trigger:${type}`, message, "Start its pipelines over HTTP, or with another trigger.");
}

function readPipelines(root: TriggerSection, type: Trigger["type"] | undefined): Reference[] {
  const isWindowed = type === "TumblingWindowTrigger";
  const key = isWindowed || type === "ChainingTrigger" ? "pipeline" : "pipelines";
  const writtenKey = root.value("pipelines") === undefined ? "pipeline" : "pipelines";
  const targets = [...root.sections("pipeline"), ...root.sections("pipelines")];
  if (type === "RerunTumblingWindowTrigger") {
    const message = "A rerun trigger runs its parent's pipeline, so this has no effect.";
    if (targets.length > 0) root.warn(writtenKey, "UnknownSetting", message, "Remove it.");
    return [];
  }
  if (targets.length === 0 && root.value(key) === undefined) {
    root.warn(key, "NoPipeline", "The trigger starts no pipeline.", `Name one under "${key}".`);
  } else if (isWindowed && targets.length > 1) {
    const message = `A tumbling window trigger starts one pipeline, and this one names ${targets.length}.`;
    root.error(writtenKey, "InvalidSetting", message, "Give each pipeline a trigger of its own.");
  }
  return targets.flatMap((target) => {
    const reference = readReference(target.value("pipelineReference"), target.place);
    if (reference) return { ...reference, parameters: asObject(target.value("parameters")) };
    const fix = 'Set it to { "referenceName": "<pipeline>", "type": "PipelineReference" }.';
    target.error("pipelineReference", "MissingSetting", "No pipeline is named here.", fix);
    return [];
  });
}
