import "./run.css";
import type { Outline, RunView } from "#api";
import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import { queryClient } from "../server/live.ts";
import { addressOf } from "../ui/address.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Status } from "../ui/status.tsx";
import { Activities } from "./activities.tsx";
import { CancelButton } from "./cancel.tsx";
import { RootCause } from "./cause.tsx";
import { RunFacts, WaitNote } from "./facts.tsx";
import { pollMsOf, runKey, useOutline, useRunContext, useRunView } from "./queries.ts";
import { RerunButton, RerunButtons } from "./rerun.tsx";
import { NamedValues } from "./values.tsx";

const TRAIL = [{ label: "Runs", address: addressOf.runs() }];

export function RunPage({ runId }: { runId: string }): ReactNode {
  const view = useRunView(runId);
  const outline = useOutline(runId);
  if (view.data) return <ShownRun key={runId} runId={runId} view={view.data} outline={outline} />;
  return (
    <Page title="Run" trail={TRAIL}>
      <Loaded query={view}>{() => null}</Loaded>
    </Page>
  );
}

function ShownRun({
  runId,
  view,
  outline,
}: {
  runId: string;
  view: RunView;
  outline: UseQueryResult<Outline>;
}): ReactNode {
  const { run, cause } = view;
  const context = useRunContext(runId);
  const watched = { runId, pollMs: pollMsOf(view), nowMs: Date.parse(view.now) };

  // The parts stop polling when the run ends, so each must look once more.
  const wasGoing = useRef(run.runEnd === null);
  useEffect(() => {
    if (run.runEnd !== null && wasGoing.current)
      void queryClient.invalidateQueries({ queryKey: runKey(runId) });
  }, [run.runEnd, runId]);

  return (
    <Page
      title={run.pipelineName}
      trail={[...TRAIL, { label: run.pipelineName, address: addressOf.runs({ pipeline: run.pipelineName }) }]}
      badge={
        <span role="status" aria-label="Run status">
          <Status status={run.status} />
        </span>
      }
      actions={
        <>
          <Link className="button quiet" href={addressOf.pipeline(run.pipelineName)}>
            Definition
          </Link>
          {view.hasParameters && (
            <Link className="button quiet" href={addressOf.pipeline(run.pipelineName, { start: runId })}>
              Run with other values
            </Link>
          )}
          {run.runEnd === null ? (
            <CancelButton run={run} />
          ) : cause ? (
            <RerunButton run={run} />
          ) : (
            <RerunButtons run={run} />
          )}
        </>
      }
    >
      {cause && <RootCause run={run} cause={cause} />}
      <WaitNote view={view} />
      <section className="card run-head" aria-label="About this run">
        <RunFacts view={view} context={context.data} />
        <NamedValues watched={watched} />
      </section>
      <Loaded query={outline}>
        {(loaded) => <Activities watched={watched} view={view} outline={loaded} />}
      </Loaded>
    </Page>
  );
}
