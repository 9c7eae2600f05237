// When a trigger fires, and why one did.
import type { Trigger } from "../../definitions/trigger-model.ts";
import type { TriggerRunRecord } from "../../engine/queries/records.ts";
import { isTimed } from "../../triggers/timeline.ts";
import { upcomingFirings } from "../../triggers/upcoming.ts";
import { triggerText } from "../../triggers/wording.ts";
import { toText } from "../../values/text.ts";
import { isObject } from "../../values/value.ts";
import { counted, timeText, windowText } from "./wording.ts";

export function outlookOf(trigger: Trigger): string {
  const rule = triggerText(trigger).replace(/^./, (letter) => letter.toLowerCase());
  if (!isTimed(trigger)) return rule;
  const dependencies = trigger.type === "TumblingWindowTrigger" ? trigger.dependsOn : [];
  const upstream = new Set(dependencies.map(({ triggerName }) => triggerName ?? "its own earlier windows"));
  return nextText(trigger) + (upstream.size > 0 ? `; depends on ${[...upstream].join(" and ")}` : "");
}

function nextText(trigger: Trigger): string {
  const [next] = upcomingFirings(trigger, Date.now(), 1);
  return next ? `next at ${timeText(next.dueAtMs)}` : "its end time has passed";
}

export function causeOf(record: TriggerRunRecord): string {
  const { attempt = 1, backfillId } = record.properties;
  const again = attempt === 1 ? "" : `, attempt ${toText(attempt)}`;
  return (
    firstCauseOf(record) +
    again +
    (backfillId === undefined ? "" : `, backfill ${toText(backfillId).slice(0, 8)}`)
  );
}

function firstCauseOf({ triggerType, properties }: TriggerRunRecord): string {
  const text = (key: string): string => toText(properties[key] ?? null);
  const { fileCount, upstreamRuns } = properties;
  if (triggerType === "TumblingWindowTrigger")
    return windowText(text("windowStartTime"), text("windowEndTime"));
  if (triggerType === "ScheduleTrigger") return `due at ${timeText(text("ScheduleTime"))}`;
  if (triggerType === "CustomEventsTrigger") return `event ${text("eventType")} ${text("subject")}`.trimEnd();
  if (isObject(upstreamRuns)) return `${Object.keys(upstreamRuns).join(" and ")} succeeded`;
  if (typeof fileCount === "number") return `a batch of ${counted(fileCount, "file")}`;
  return `${text("folderPath")}/${text("fileName")} was ${text("eventKind")}`;
}
