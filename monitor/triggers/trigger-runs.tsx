import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Page, TriggerRecord, TriggerRunRecord, WithCause } from "#api";
import { equals } from "../runs/run-queries.ts";
import { post } from "../server/client.ts";
import { addressOf, useChoices } from "../ui/address.ts";
import { FilterSelect } from "../ui/filter-select.tsx";
import { counted } from "../ui/numbers.ts";
import { Card } from "../ui/page.tsx";
import { Pager } from "../ui/pager.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { lookOf, Status } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { hasWindows, useTriggerPart } from "./queries.ts";
import { TriggerRunAction } from "./trigger-run-action.tsx";

const STATUSES = ["Succeeded", "Failed", "Inprogress", "Waiting", "Cancelled", "Missed"];

export function TriggerRuns({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const [{ status, after }] = useChoices();
  const filters = equals({ TriggerName: trigger.name, Status: status });
  const query = useTriggerPart(trigger, ["runs", status, after], (_, signal) =>
    post<Page<WithCause<TriggerRunRecord>>>("/queryTriggerRuns", {
      body: { filters, continuationToken: after },
      signal,
    }),
  );
  // Only a window's trigger run waits for its pipeline.
  const shownStatus = (given: string): string =>
    given === "Succeeded" && !hasWindows(trigger) ? "Fired" : given;
  const filter = (
    <FilterSelect name="status" options={STATUSES} labelOf={(one) => lookOf(shownStatus(one)).label} />
  );
  return (
    <Card title="Trigger runs" actions={filter}>
      <Loaded query={query}>
        {({ value, continuationToken }) => (
          <>
            {value.length === 0 ? (
              <Empty
                title={continuationToken ? "None among these. There may be older ones." : "No trigger runs."}
              >
                {status ? "Choose another status." : "Each time the trigger fires, it is listed here."}
              </Empty>
            ) : (
              <div className="scrolled">
                <table>
                  <thead>
                    <tr>
                      {["Status", "For", "Created", "Pipeline runs"].map((label) => (
                        <th key={label}>{label}</th>
                      ))}
                      <th aria-label="Actions" />
                    </tr>
                  </thead>
                  <tbody>
                    {value.map((run) => (
                      <RunRow key={run.triggerRunId} run={run} status={shownStatus(run.status)} />
                    ))}
                  </tbody>
                </table>
              </div>
            )}
            <Pager older={continuationToken} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function RunRow({ run, status }: { run: WithCause<TriggerRunRecord>; status: string }): ReactNode {
  const { triggerName, triggerRunId, properties, briefCause } = run;
  const attempt = Number(properties.attempt);
  return (
    <tr>
      <td>
        <Status status={status} />
      </td>
      <td className="message">
        <Subject run={run} /> {attempt > 1 && <span className="tag">attempt {attempt}</span>}{" "}
        {properties.backfillId !== undefined && <span className="tag">backfill</span>}
        {briefCause && <p className="muted brief">{briefCause}</p>}
      </td>
      <td>
        <Time at={run.triggerRunTimestamp} />
      </td>
      <td>
        {Object.entries(run.triggeredPipelines).map(([name, runId]) => (
          <Link key={runId} className="name-link" href={addressOf.run(runId)}>
            {name}
          </Link>
        ))}
      </td>
      <td className="row-actions">
        <TriggerRunAction
          triggerName={triggerName}
          triggerRunId={triggerRunId}
          status={status}
          subject={<Subject run={run} />}
        />
      </td>
    </tr>
  );
}

function Subject({ run: { triggerName, properties } }: { run: TriggerRunRecord }): ReactNode {
  const { windowStartTime, ScheduleTime, folderPath, fileName, fileCount, eventType, subject } = properties;
  const at = windowStartTime ?? ScheduleTime;
  const joined = (parts: unknown[], glue: string): string =>
    parts.filter((part) => typeof part === "string").join(glue);
  if (typeof at === "string") {
    return (
      <Link href={addressOf.trigger(triggerName, { at })}>
        <Time at={at} />
      </Link>
    );
  }
  if (typeof fileCount === "number") return `A batch of ${counted(fileCount, "file")}`;
  return (
    joined([folderPath, fileName], "/") || joined([eventType, subject], " ") || "Upstream runs that succeeded"
  );
}
