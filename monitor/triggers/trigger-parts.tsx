// What both the list and a trigger's own page say about it.
import { CirclePause, CirclePlay, OctagonAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TriggerRecord } from "#api";
import { addressOf } from "../ui/address.ts";
import { counted, formatCount } from "../ui/numbers.ts";
import { lookOf } from "../ui/status.tsx";
import { formatTime, useTimeZone } from "../ui/time.tsx";
import { hasTimetable } from "./queries.ts";

const TYPE_LABELS = new Map([
  ["ScheduleTrigger", "Schedule"],
  ["TumblingWindowTrigger", "Tumbling window"],
  ["RerunTumblingWindowTrigger", "Window rerun"],
  ["BlobEventsTrigger", "Blob events"],
  ["CustomEventsTrigger", "Custom events"],
  ["ChainingTrigger", "Chain"],
]);

export function typeLabel({ properties: { type = "Unreadable" } }: TriggerRecord): string {
  return TYPE_LABELS.get(type) ?? type;
}

export function TriggerState({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const { runtimeState } = trigger.properties;
  const isStarted = runtimeState === "Started";
  if (trigger.problems.length > 0) {
    return (
      <span className="status tone-bad">
        <OctagonAlert /> {isStarted ? "Blocked" : "Stopped, blocked"}
      </span>
    );
  }
  return (
    <span className={`status ${isStarted ? "tone-good" : "tone-neutral"}`}>
      {isStarted ? <CirclePlay /> : <CirclePause />} {runtimeState}
    </span>
  );
}

export function NameLinks(props: { names: string[]; addressOf: (name: string) => string }): ReactNode {
  return [...new Set(props.names)].map((name) => (
    <Link key={name} className="name-link" href={props.addressOf(name)}>
      {name}
    </Link>
  ));
}

export function pipelineNames({ properties: { pipeline, pipelines } }: TriggerRecord): string[] {
  return (pipelines ?? (pipeline ? [pipeline] : [])).map(
    ({ pipelineReference }) => pipelineReference.referenceName,
  );
}

/** What it has in hand, and what it owes. */
export function Workload({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const { name, running, waiting, oldestWaiting, backlog, batched, backfills, failed } = trigger;
  if (running + waiting + backlog.count + batched + backfills.length === 0 && !failed)
    return <span className="muted">None</span>;
  return (
    <span className="row tags">
      {failed && (
        <Link className="tag tone-bad" href={addressOf.trigger(name, { at: failed.latest })}>
          {formatCount(failed.count)} failed
        </Link>
      )}
      {running > 0 && <span className="tag tone-busy">{formatCount(running)} running</span>}
      {oldestWaiting && (
        <Link
          className="tag tone-waiting"
          href={addressOf.trigger(name, { at: oldestWaiting.start })}
          title={oldestWaiting.message}
        >
          {formatCount(waiting)} waiting
        </Link>
      )}
      {backlog.count > 0 && (
        <Link className="tag" href={addressOf.trigger(name, { at: backlog.oldestWindowStart })}>
          {formatCount(backlog.count)} due
        </Link>
      )}
      {batched > 0 && <span className="tag tone-waiting">{counted(batched, "file")} in a batch</span>}
      {backfills.length > 0 && <span className="tag tone-busy">{counted(backfills.length, "backfill")}</span>}
    </span>
  );
}

/** One link: to its runs, or on a timetable to the latest failure. A failure stands taller than the rest. */
export function RecentStrip({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const zone = useTimeZone();
  const { name, recent } = trigger;
  const latest = recent.at(-1);
  if (!latest) return <span className="muted">No runs yet</span>;
  const failures = recent.filter(({ status }) => status === "Failed");
  const address = hasTimetable(trigger)
    ? addressOf.trigger(name, { at: (failures.at(-1) ?? latest).at })
    : addressOf.runs({ trigger: name });
  return (
    <Link
      className="strip"
      href={address}
      aria-label={`${failures.length} of the last ${recent.length} failed. The latest: ${lookOf(latest.status).label}`}
    >
      {recent.map(({ at, status }, position) => (
        <span
          key={position}
          className={`tone-${lookOf(status).tone}`}
          title={`${formatTime(at, zone)}: ${lookOf(status).label}`}
        />
      ))}
    </Link>
  );
}
