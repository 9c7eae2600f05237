import "./runs.css";
import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { PipelineRunRecord, WithCause } from "#api";
import { CancelButton } from "../run/cancel.tsx";
import { RerunButtons } from "../run/rerun.tsx";
import { addressOf } from "../ui/address.ts";
import { Status } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { durationText, isGoing, parametersText } from "./run-facts.ts";
import { equals, useRuns } from "./run-queries.ts";
import { StartedBy } from "./started-by.tsx";

type ListedRun = WithCause<PipelineRunRecord>;

/** `runs` come newest first. The earlier runs of a rerun group are folded under its latest. */
export function RunsTable({ runs }: { runs: ListedRun[] }): ReactNode {
  const latestOfGroup = new Map(runs.toReversed().map((run) => [run.runGroupId, run]));
  return (
    <table className="runs-table">
      <thead>
        <tr>
          <th>Status</th>
          <th>Pipeline</th>
          <th>Started by</th>
          <th>Start</th>
          <th className="number">Duration</th>
          <th>
            <span className="unseen">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {runs
          .filter((run) => latestOfGroup.get(run.runGroupId) === run)
          .map((run) => (
            <Group key={run.runGroupId} run={run} />
          ))}
      </tbody>
    </table>
  );
}

function Group({ run }: { run: ListedRun }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Row run={run} actions={<Actions key={run.runId} run={run} />}>
        {(run.runGroupId !== run.runId || !run.isLatest) && (
          <button className="quiet fold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? <ChevronDown /> : <ChevronRight />} {run.isLatest ? "Earlier runs" : "Reruns"}
          </button>
        )}
      </Row>
      {isOpen && <OtherRuns run={run} />}
    </>
  );
}

function Actions({ run }: { run: ListedRun }): ReactNode {
  if (isGoing(run)) return <CancelButton run={run} />;
  return run.isLatest && run.status !== "Succeeded" && <RerunButtons run={run} />;
}

function OtherRuns({ run }: { run: ListedRun }): ReactNode {
  const { data, error } = useRuns({ filters: equals({ RunGroupId: run.runGroupId }) });
  if (data)
    return data.value.map((one) => one.runId !== run.runId && <Row key={one.runId} run={one} isFolded />);
  return (
    <tr className="folded">
      <td colSpan={6}>{error?.message ?? "Loading…"}</td>
    </tr>
  );
}

interface RowProps {
  run: ListedRun;
  isFolded?: boolean;
  actions?: ReactNode;
  children?: ReactNode;
}

function Row({ run, isFolded, actions, children }: RowProps): ReactNode {
  const parameters = parametersText(run);
  return (
    <tr className={isFolded ? "folded" : undefined}>
      <td>
        <Status status={run.status} />
      </td>
      <td className="subject">
        <div className="run-name">
          <Link href={addressOf.run(run.runId)} className="clipped">
            {run.pipelineName}
          </Link>
          {children}
          <span className="muted clipped" title={parameters}>
            {parameters}
          </span>
        </div>
        {run.status === "Failed" && <p className="run-cause">{run.briefCause}</p>}
        {run.cancelledBy && <p className="muted clipped">Cancelled by {run.cancelledBy}</p>}
      </td>
      <td>
        <StartedBy run={run} />
      </td>
      <td>
        <Time at={run.runStart} />
      </td>
      <td className="number">{durationText(run)}</td>
      <td className="run-actions">{actions}</td>
    </tr>
  );
}
