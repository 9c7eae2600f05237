import { CalendarX, CircleCheck, CirclePause, Clock, FileWarning, MailWarning, OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Overview } from "#api";
import { Problems } from "../pipelines/problems.tsx";
import { addressOf } from "../ui/address.ts";
import { counted } from "../ui/numbers.ts";
import { Card } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { FailedRuns } from "./failed-runs.tsx";
import { Item } from "./item.tsx";

export function Attention({ overview, actions }: { overview: Overview; actions: ReactNode }): ReactNode {
  const items = [
    ...overview.failedRuns.map((group) => (
      <FailedRuns key={`runs ${group.latest[0]?.pipelineName}`} {...group} running={overview.running} />
    )),
    ...overview.failedFirings.map(failedFirings),
    ...overview.overdueWindows.map(overdueWindows),
    ...overview.idleTriggers.map(idleTrigger),
    definitionErrors(overview.definitionErrors),
    rejectedEvents(overview.rejectedEvents),
  ].filter(Boolean);
  return (
    <Card title="Needs attention" actions={actions}>
      {items.length > 0 ? (
        <ul className="plain-list">{items}</ul>
      ) : (
        <p className="all-well">
          <CircleCheck className="tone-good" /> Nothing needs attention
        </p>
      )}
      {overview.isPartial && (
        <p className="padded muted">So much has failed that the oldest failures are not counted.</p>
      )}
    </Card>
  );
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
      key={`${status} ${run.triggerName}`}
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
      key={`overdue ${triggerName}`}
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
      key={`idle ${name}`}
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
  if (count === 0) return null;
  return (
    <Item
      key="definitions"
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

function rejectedEvents(events: Overview["rejectedEvents"]): ReactNode {
  if (!events) return null;
  return (
    <Item
      key="events"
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
