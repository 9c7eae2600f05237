import { CircleX, Clock, Play, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FiringDetails, TriggerRecord, WithCause } from "#api";
import { get, post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { addressOf } from "../ui/address.ts";
import { Fact } from "../ui/fact.tsx";
import { Card } from "../ui/page.tsx";
import { ErrorNote, Loaded } from "../ui/states.tsx";
import { Status } from "../ui/status.tsx";
import { formatDuration, Time } from "../ui/time.tsx";
import { hasWindows, useTriggerPart } from "./queries.ts";
import { reveal } from "./reveal.ts";
import { TriggerRunAction } from "./trigger-run-action.tsx";
import { isoOf } from "./wall-clock.ts";

export function FiringCard(props: { trigger: TriggerRecord; atMs: number; onClose: () => void }): ReactNode {
  const { trigger, atMs, onClose } = props;
  const query = useTriggerPart(trigger, ["window", atMs], async (path, signal) => ({
    atMs,
    ...(await get<WithCause<FiringDetails>>(`${path}/window`, { query: { at: isoOf(atMs) }, signal })),
  }));
  const actions = (
    <>
      {query.data?.atMs === atMs && <Action key={atMs} triggerName={trigger.name} firing={query.data} />}
      <button className="quiet" aria-label="Close" onClick={onClose}>
        <X />
      </button>
    </>
  );
  return (
    <Card title={hasWindows(trigger) ? "Window" : "Occurrence"} actions={actions}>
      <Loaded query={query}>{(firing) => <Details firing={firing} />}</Loaded>
    </Card>
  );
}

function Action({ triggerName, firing }: { triggerName: string; firing: FiringDetails }): ReactNode {
  const { status, triggerRunId, dueAt, windowStart: from = dueAt, windowEnd: to = dueAt } = firing;
  const run = useAction(() => post(route`/triggers/${triggerName}/backfills`, { body: { from, to } }));
  // An occurrence's trigger run has ended once its pipelines have started.
  if (status === "Inprogress" && !firing.windowStart) return null;
  if (triggerRunId) {
    return <TriggerRunAction {...{ triggerName, triggerRunId, status }} subject={<Time at={from} />} />;
  }
  if (Date.parse(dueAt) > Date.now()) return null;
  return (
    <>
      <button disabled={run.isPending} onClick={() => run.mutate()}>
        <Play /> Run now
      </button>
      <ErrorNote error={run.error} />
    </>
  );
}

function Details({ firing }: { firing: WithCause<FiringDetails> }): ReactNode {
  const { status, briefCause, dueAt, windowStart, windowEnd, attempts, obstacles, waitingFor = [] } = firing;
  const times = { From: windowStart, To: windowEnd, Due: dueAt };
  return (
    <>
      <div className="padded firing" ref={reveal}>
        <dl className="facts">
          <Fact label="Status">
            <Status status={status} />
          </Fact>
          {Object.entries(times).map(([label, at]) => (
            <Fact key={label} label={label}>
              {at && <Time at={at} />}
            </Fact>
          ))}
        </dl>
        {status === "Skipped" && (
          <p className="muted">It was passed over by a hand-over, an edit, or a stop of the schedule.</p>
        )}
        {briefCause && (
          <div className={`note ${status === "Failed" ? "tone-bad" : "tone-neutral"}`}>
            <CircleX />
            <p className="message brief">{briefCause}</p>
          </div>
        )}
        {waitingFor.map((reason, position) => {
          const obstacle = obstacles[position];
          return (
            <div key={position} className="note tone-waiting">
              <Clock />
              <p className="message">
                {reason}{" "}
                {obstacle && (
                  <Link href={addressOf.trigger(obstacle.triggerName, { at: obstacle.windowStart })}>
                    {obstacle.windowStart ? "Go to that window" : "Go to that trigger"}
                  </Link>
                )}
              </p>
            </div>
          );
        })}
      </div>
      {attempts.length > 0 && <Attempts attempts={attempts} />}
    </>
  );
}

function Attempts({ attempts }: Pick<FiringDetails, "attempts">): ReactNode {
  return (
    <div className="scrolled">
      <table aria-label="Attempts">
        <thead>
          <tr>
            {["Attempt", "Status", "Pipeline run", "Started", "Duration"].map((label) => (
              <th key={label}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {attempts.map(({ attempt, run }) => (
            <tr key={run.runId}>
              <td>{attempt}</td>
              <td>
                <Status status={run.status} />
              </td>
              <td>
                <Link className="name-link" href={addressOf.run(run.runId)}>
                  {run.pipelineName}
                </Link>
              </td>
              <td>
                <Time at={run.runStart} />
              </td>
              <td>{run.durationInMs !== null && formatDuration(run.durationInMs)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
