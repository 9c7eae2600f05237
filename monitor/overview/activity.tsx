import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Overview, PipelineRunRecord } from "#api";
import { RunBars } from "../runs/run-bars.tsx";
import { durationText } from "../runs/run-facts.ts";
import { StartedBy } from "../runs/started-by.tsx";
import { addressOf } from "../ui/address.ts";
import { Card } from "../ui/page.tsx";
import { lookOf, Status } from "../ui/status.tsx";
import { formatDuration, Time } from "../ui/time.tsx";

const RECENT_LISTED = 6;

function RunLine({ run, children }: { run: PipelineRunRecord; children?: ReactNode }): ReactNode {
  return (
    <li className="overview-line">
      <Status status={run.status} iconOnly />
      <Link className="clipped" href={addressOf.run(run.runId)}>
        {run.pipelineName}
      </Link>
      {children}
      <span className="muted figure">{durationText(run) || "Queued"}</span>
    </li>
  );
}

export function Running({ overview: { running, hasMoreRunning } }: { overview: Overview }): ReactNode {
  const all = <Link href={addressOf.runs({ status: "Running" })}>All that are running</Link>;
  return (
    <Card title="Running" actions={hasMoreRunning && all}>
      {running.length === 0 && <p className="padded muted">Nothing is running.</p>}
      <ul className="plain-list">
        {running.map((run) => (
          <RunLine key={run.runId} run={run} />
        ))}
      </ul>
    </Card>
  );
}

export function Recent({ runs }: { runs: PipelineRunRecord[] }): ReactNode {
  const tally = ["Succeeded", "Failed", "Cancelled"]
    .map((status) => ({ status, count: runs.filter((run) => run.status === status).length }))
    .flatMap(({ status, count }) => (count > 0 ? `${count} ${lookOf(status).label.toLowerCase()}` : []));
  return (
    <Card title="Recent runs" actions={<Link href="/runs">All runs</Link>}>
      <div className="recent-bars">
        <RunBars runs={runs} />
        <p className="muted">{[...tally, "height shows duration"].join(" · ")}</p>
      </div>
      <ul className="plain-list">
        {runs.slice(0, RECENT_LISTED).map((run) => (
          <RunLine key={run.runId} run={run}>
            <StartedBy run={run} />
            <Time at={run.runStart} />
          </RunLine>
        ))}
      </ul>
    </Card>
  );
}

export function Upcoming({ overview: { upcoming, now } }: { overview: Overview }): ReactNode {
  return (
    <Card title="Next to fire">
      {upcoming.length === 0 && (
        <p className="padded muted">
          No schedule or window <Link href="/triggers">trigger</Link> is due to fire.
        </p>
      )}
      <ul className="plain-list">
        {upcoming.map(({ triggerName, dueAt, pipelineNames }) => (
          <li key={triggerName} className="overview-firing">
            <Link className="clipped" href={addressOf.trigger(triggerName)}>
              {triggerName}
            </Link>
            <span>in {formatDuration(Date.parse(dueAt) - Date.parse(now))}</span>
            <span className="muted clipped">{pipelineNames.join(", ")}</span>
            <Time at={dueAt} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
