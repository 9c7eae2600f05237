// Each kind of thing that can need attention, in words.
import { CalendarX, CirclePause, Clock, FileWarning, MailWarning, OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Overview } from "#api";
import { addressOf } from "../ui/address.ts";
import { counted } from "../ui/numbers.ts";
import { Problems } from "../ui/problems.tsx";
import { Time } from "../ui/time.tsx";
import type { Extent } from "./dismissals.ts";
import { FailedRuns } from "./failed-runs.tsx";
import { Item } from "./item.tsx";

interface Trouble {
  /** Reads as a name for it. */
  key: string;
  item: ReactNode;
  /** Set for what has happened and can be dismissed. What is still so cannot be. */
  extent?: Extent;
}

export function troublesOf(overview: Overview): Trouble[] {
  const { definitionErrors: errors, rejectedEvents: rejected } = overview;
  return [
    ...overview.failedRuns.map((group) => ({
      key: `the failed runs of ${group.latest[0]?.pipelineName}`,
      item: <FailedRuns {...group} running={overview.running} />,
      extent: extentOf(
        group.count,
        group.latest.map(({ lastUpdated }) => lastUpdated),
      ),
    })),
    ...overview.failedFirings.map((group) => ({
      key: `the ${group.latest[0]?.status.toLowerCase()} firings of ${group.latest[0]?.triggerName}`,
      item: failedFirings(group),
      extent: extentOf(
        group.count,
        group.latest.map(({ triggerRunTimestamp }) => triggerRunTimestamp),
      ),
    })),
    ...overview.overdueWindows.map((one) => ({
      key: `overdue ${one.triggerName}`,
      item: overdueWindows(one),
    })),
    ...overview.idleTriggers.map((one) => ({ key: `idle ${one.name}`, item: idleTrigger(one) })),
    ...(errors.count > 0 ? [{ key: "definitions", item: definitionErrors(errors) }] : []),
    ...(rejected
      ? [
          {
            key: "the rejected events",
            item: rejectedEvents(rejected),
            extent: extentOf(rejected.count, [rejected.rejectedAt]),
          },
        ]
      : []),
  ];
}

function extentOf(count: number, times: string[]): Extent {
  return { count, latestMs: Math.max(...times.map(Date.parse)) };
}

function triggerLinks(
  name: string,
  label: string,
  at?: string,
): { name: string; address: string; actions: ReactNode } {
  const address = addressOf.trigger(name, { at });
  const actions = (
    <Link className="button" href={address}>
      {label}
    </Link>
  );
  return { name, address, actions };
}

function failedFirings({ count, latest: [run] }: Overview["failedFirings"][number]): ReactNode {
  if (!run) return null;
  const isWindow = run.triggerType === "TumblingWindowTrigger";
  const status = run.status.toLowerCase();
  const at = run.properties.windowStartTime ?? run.properties.ScheduleTime;
  // The failure of a pipeline that it started has an item of its own, with the cause.
  const isExplained = isWindow && Object.keys(run.triggeredPipelines).length > 0;
  return (
    <Item
      tone={run.status === "Missed" ? "waiting" : "bad"}
      Icon={CalendarX}
      {...triggerLinks(
        run.triggerName,
        isWindow ? "See the windows" : "See the firings",
        typeof at === "string" ? at : undefined,
      )}
      trouble={`has ${counted(count, `${status} ${isWindow ? "window" : "firing"}`)}`}
      aside={
        <>
          {count > 1 && "the last "}for <Time at={typeof at === "string" ? at : run.triggerRunTimestamp} />
        </>
      }
      cause={isExplained ? undefined : run.message}
    />
  );
}

function overdueWindows({ triggerName, count, oldest }: Overview["overdueWindows"][number]): ReactNode {
  return (
    <Item
      tone="waiting"
      Icon={Clock}
      {...triggerLinks(triggerName, "See the windows", oldest.windowStart)}
      trouble={`has ${counted(count, "overdue window")}`}
      aside={
        <>
          from <Time at={oldest.windowStart} />
        </>
      }
      cause={oldest.message ?? "Its pipeline is still running."}
    />
  );
}

function idleTrigger({ name, blocker }: Overview["idleTriggers"][number]): ReactNode {
  return (
    <Item
      tone={blocker ? "bad" : "waiting"}
      Icon={blocker ? OctagonX : CirclePause}
      {...triggerLinks(name, "See the trigger")}
      trouble={blocker ? "cannot fire" : "is stopped"}
      aside={!blocker && "though its definition is marked Started"}
      cause={blocker}
    />
  );
}

function definitionErrors({ count, first }: Overview["definitionErrors"]): ReactNode {
  return (
    <Item
      tone="bad"
      Icon={FileWarning}
      name="The definitions"
      address="/pipelines"
      trouble={`have ${counted(count, "error")}`}
      aside="the rest of the factory still runs"
    >
      <details open={count === 1}>
        <summary>Causes and fixes</summary>
        <Problems problems={first} />
        {count > first.length && (
          <p className="muted">
            <code>millrace validate</code> lists them all.
          </p>
        )}
      </details>
    </Item>
  );
}

function rejectedEvents(events: NonNullable<Overview["rejectedEvents"]>): ReactNode {
  return (
    <Item
      tone="waiting"
      Icon={MailWarning}
      name={(events.hasMore ? "Over " : "") + counted(events.count, "event")}
      address="/events?outcome=Rejected"
      trouble={events.count === 1 ? "was rejected" : "were rejected"}
      aside={
        <>
          {events.count > 1 && "last at "}
          <Time at={events.rejectedAt} />
        </>
      }
      cause={events.reason}
    />
  );
}
