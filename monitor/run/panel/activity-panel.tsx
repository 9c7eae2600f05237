import "./panel.css";
import type { ActivityDetail, ActivitySummary, AttemptSummary, OutlinedActivity } from "#api";
import { useQuery } from "@tanstack/react-query";
import { ChevronRight, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { goTo, useChoices } from "../../ui/address.ts";
import { Fact } from "../../ui/fact.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Status } from "../../ui/status.tsx";
import { formatDuration, Time } from "../../ui/time.tsx";
import type { NodeData } from "../graph/activity-node.tsx";
import { verdictOf } from "../graph/dependency-edge.tsx";
import { TypeIcon } from "../type-icon.tsx";
import { describeWait, durationMsOf, hasRun, statusOf } from "../wording.tsx";
import { usePlaces } from "../place.ts";
import { partOfRun, type Watched } from "../queries.ts";
import { RerunButton, type Rerunnable } from "../rerun.tsx";
import { CopyButton, ValueBlock } from "../value.tsx";
import { Figures } from "./figures.tsx";
import { Iterations } from "./iterations.tsx";

interface PanelProps {
  watched: Watched;
  run: Rerunnable;
  activity: OutlinedActivity;
  /** Of all in its frame, by name. */
  summaries: Map<string, ActivitySummary>;
  frame: string;
  inside: NodeData["inside"];
  closedAddress: string;
}

export function ActivityPanel({
  watched,
  run,
  activity,
  summaries,
  frame,
  inside,
  closedAddress,
}: PanelProps): ReactNode {
  const { name, type, dependsOn } = activity;
  const [choices] = useChoices();
  const at = usePlaces(watched.runId);
  const summary = summaries.get(name);
  const attempts = summary ? [...summary.earlierAttempts, summary] : [];
  // While a retry waits, the attempt that failed is the one with something to tell.
  const attempt =
    attempts[Number(choices.attempt) - 1] ?? attempts.at(statusOf(summary) === "Waiting" ? -2 : -1);
  return (
    <aside
      className="panel"
      aria-label="Selected activity"
      onKeyDown={({ key, target }) =>
        key === "Escape" && !(target as Element).closest("dialog") && goTo(closedAddress)
      }
    >
      <header>
        <TypeIcon type={type} />
        <h2>
          <bdi>{name}</bdi>
        </h2>
        <Link className="button quiet" href={closedAddress} aria-label="Close the panel">
          <X />
        </Link>
      </header>
      <div className="row">
        <Status status={statusOf(summary)} />
        <span className="tag">{type}</span>
        {summary?.isReused && (
          <span className="tag" title="The result comes from the run that this one repeats.">
            Reused
          </span>
        )}
        <span className="actions">
          <RerunButton run={run} from={{ activity: name }} />
        </span>
      </div>
      {summary?.waits && (
        <div className="note tone-waiting">
          <p>It {describeWait(summary)}</p>
        </div>
      )}
      {inside && !summary?.loop && (
        <Link className="button inside" href={inside.address}>
          <span className="clipped">{inside.label}</span>
          <ChevronRight />
        </Link>
      )}
      {summary?.figures && <Figures summary={summary} figures={summary.figures} />}
      {summary?.loop && (
        <Iterations
          watched={watched}
          loopKey={summary.key}
          place={{ frame, activity: name }}
          firstStatus={summary.status === "Failed" && summary.loop.Failed > 0 ? "Failed" : "All"}
        />
      )}
      {attempts.length > 1 && (
        <ol className="entries" aria-label="Attempts">
          {attempts.map((one, position) => (
            <li key={position}>
              <Link
                href={at({ frame, activity: name, attempt: String(position + 1) })}
                aria-current={one === attempt || undefined}
              >
                <span>Attempt {position + 1}</span>{" "}
                <Status status={one === summary ? statusOf(summary) : one.status} />{" "}
                <span className="muted actions">
                  {(one !== summary || hasRun(summary)) && formatDuration(durationMsOf(one, watched.nowMs))}
                </span>
              </Link>
            </li>
          ))}
        </ol>
      )}
      {attempt && (attempt !== summary || hasRun(summary)) && <Attempt watched={watched} attempt={attempt} />}
      {dependsOn.length > 0 && (
        <section aria-label="Dependencies">
          <h3>Runs if</h3>
          <ul className="entries">
            {dependsOn.map(({ activity, conditions }, position) => (
              <li key={position}>
                <Link href={at({ frame, activity })}>
                  <span className="message">
                    <bdi>{activity}</bdi>{" "}
                    <span className="muted">{conditions.join(" or ").toLowerCase()}</span>
                  </span>{" "}
                  <span className="tag actions">{verdictOf(conditions, summaries.get(activity)?.meets)}</span>
                </Link>
              </li>
            ))}
          </ul>
        </section>
      )}
    </aside>
  );
}

function Attempt({
  watched: { runId, nowMs },
  attempt,
}: {
  watched: Watched;
  attempt: AttemptSummary;
}): ReactNode {
  const { key, status, start, end } = attempt;
  // Only its beginning and its end change what there is to read.
  const options = partOfRun<ActivityDetail>({ runId, pollMs: false }, "activity", { key });
  const detail = useQuery({
    ...options,
    queryKey: [...options.queryKey, status, start],
    placeholderData: (last) => last,
  });
  return (
    <Loaded query={detail}>
      {({ activityRunId, linkedServiceName, error, warnings, input, output, userProperties }) => (
        <>
          {error && (
            <section className="note tone-bad value-block" aria-label="Error">
              <header className="row">
                <h3 className="message">{error.errorCode}</h3>
                <span className="muted">{error.failureType}</span>
                <span className="actions">
                  <CopyButton label="error" text={error.message} />
                </span>
              </header>
              <pre tabIndex={0}>{error.message}</pre>
            </section>
          )}
          {warnings.map((warning, position) => (
            <div key={position} className="note tone-waiting">
              <TriangleAlert />
              <p className="message">{warning}</p>
            </div>
          ))}
          <dl className="facts">
            <Fact label="Started">
              <Time at={start} />
            </Fact>
            <Fact label="Duration">{formatDuration(durationMsOf({ start, end }, nowMs))}</Fact>
            {linkedServiceName && <Fact label="Linked service">{linkedServiceName}</Fact>}
            <Fact label="Activity run id">
              <code>{activityRunId}</code>
            </Fact>
          </dl>
          {input && <ValueBlock title="Input" value={input} source={{ runId, kind: "input", of: key }} />}
          {output && output.text !== "{}" && (
            <ValueBlock title="Output" value={output} source={{ runId, kind: "output", of: key }} />
          )}
          {userProperties && (
            <ValueBlock
              title="User properties"
              value={userProperties}
              source={{ runId, kind: "userProperties", of: key }}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
