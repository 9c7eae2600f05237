import type { RunContext, RunView } from "#api";
import { Clock } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { addressOf } from "../ui/address.ts";
import { Fact } from "../ui/fact.tsx";
import { Status } from "../ui/status.tsx";
import { formatDuration, Time } from "../ui/time.tsx";
import { describeWait } from "./wording.tsx";

const NOTICED_MS = 5000;

export function RunFacts({ view, context }: { view: RunView; context: RunContext | undefined }): ReactNode {
  const { run, now, recovery } = view;
  const { attempts = [], firing } = context ?? {};
  return (
    <dl className="facts padded">
      <Fact label={run.status === "Queued" ? "Queued" : "Started"}>
        <Time at={run.runStart} />
      </Fact>
      {run.runEnd && (
        <Fact label="Ended">
          <Time at={run.runEnd} />
        </Fact>
      )}
      <Fact label="Duration">
        {formatDuration(run.durationInMs ?? Date.parse(now) - Date.parse(run.runStart))}
      </Fact>
      <Fact label="Started by">
        <Starter view={view} />
      </Fact>
      {firing && (
        <Fact label={firing.window ? "Window" : "Occurrence"}>
          <span className="row">
            <Link href={addressOf.trigger(firing.triggerName, { at: firing.window?.start ?? firing.dueAt })}>
              <Time at={firing.window?.start ?? firing.dueAt} />
            </Link>
            <Status status={firing.status} />
          </span>
        </Fact>
      )}
      {recovery && (
        <Fact label="Rerun from">
          <Link href={addressOf.run(recovery.referenceRunId, { activity: recovery.startActivity })}>
            <bdi>{recovery.startActivity ?? "Failure"}</bdi>
          </Link>
        </Fact>
      )}
      {run.cancelledBy && <Fact label="Cancelled by">{run.cancelledBy}</Fact>}
      <Fact label="Run id">
        <code>{run.runId}</code>
      </Fact>
      {attempts.length > 1 && (
        <Fact label="Attempts">
          <span className="row attempts">
            {attempts.map(({ runId, status, runStart }, position) => (
              <Link
                key={runId}
                href={addressOf.run(runId)}
                title={runStart}
                aria-current={runId === run.runId ? "page" : undefined}
              >
                <span className="unseen">Attempt </span>
                {position + 1} <Status status={runId === run.runId ? run.status : status} iconOnly />
              </Link>
            ))}
          </span>
        </Fact>
      )}
    </dl>
  );
}

function Starter({ view: { run, callerFrame } }: { view: RunView }): ReactNode {
  const { invokedBy, requestedBy, runId, runGroupId } = run;
  const { name, invokedByType, pipelineName, pipelineRunId } = invokedBy;
  const asker = requestedBy && <span className="muted">, {requestedBy}</span>;
  if (pipelineRunId) {
    return (
      <>
        <Link href={addressOf.run(pipelineRunId, { frame: callerFrame, activity: name })}>
          <bdi>{pipelineName}</bdi>
        </Link>
        <span className="muted">
          {" "}
          at <bdi>{name}</bdi>
        </span>
      </>
    );
  }
  if (invokedByType === "Manual")
    return (
      <>
        {runId === runGroupId ? "By hand" : "Rerun"}
        {asker}
      </>
    );
  return (
    <>
      <Link href={addressOf.trigger(name)}>
        <bdi>{name}</bdi>
      </Link>
      {asker}
    </>
  );
}

/** Says nothing while any activity is at work. */
export function WaitNote({ view: { wait, activities, run, now } }: { view: RunView }): ReactNode {
  const going = activities.filter(({ status, takenBranch }) => status === "InProgress" && !takenBranch);
  const isResting = going.length > 0 && going.every(({ waits }) => waits?.until);
  const [next] = isResting
    ? going.toSorted((a, b) => (a.waits?.until ?? "").localeCompare(b.waits?.until ?? ""))
    : [];
  // A run passes through these states in a moment, and a note that came and went would shake the page.
  const isLasting =
    Date.parse(next?.waits?.until ?? now) - Date.parse(next?.start ?? run.runStart) > NOTICED_MS;
  if ((!wait && !next) || !(isLasting || wait?.runIds)) return null;
  return (
    <div className="note tone-waiting" role="status">
      <Clock />
      <p className="message">
        {wait?.reason}
        {wait?.runIds?.map((runId) => (
          <span key={runId}>
            {" "}
            <Link href={addressOf.run(runId)}>Run {runId.slice(0, 8)}</Link> has a place.
          </span>
        ))}
        {next && (
          <>
            <bdi>{next.name}</bdi> {describeWait(next)}
          </>
        )}
      </p>
    </div>
  );
}
