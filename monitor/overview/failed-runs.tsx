import { CircleX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Overview, PipelineRunRecord } from "#api";
import { RerunButtons } from "../run/rerun.tsx";
import { parametersText } from "../runs/run-facts.ts";
import { addressOf } from "../ui/address.ts";
import { formatCount } from "../ui/numbers.ts";
import { Status } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { Item } from "./item.tsx";

type Props = Overview["failedRuns"][number] & Pick<Overview, "running">;

/** The failures of one pipeline: the latest in full, and a few before it on request. */
export function FailedRuns({ count, latest: [run, ...earlier], running }: Props): ReactNode {
  if (!run) return null;

  function remedyOf(failed: PipelineRunRecord): ReactNode {
    const rerun = running.find(({ runGroupId }) => runGroupId === failed.runGroupId);
    // The key keeps an open dialog from passing to a newer failure.
    if (!rerun) return <RerunButtons key={failed.runId} run={failed} />;
    return (
      <Link className="button" href={addressOf.run(rerun.runId)}>
        Rerun: <Status status={rerun.status} />
      </Link>
    );
  }

  const parameters = parametersText(run);
  return (
    <Item
      tone="bad"
      Icon={CircleX}
      name={run.pipelineName}
      address={addressOf.run(run.runId)}
      trouble={count > 1 ? `failed ${formatCount(count)} times` : "failed"}
      aside={
        <>
          {count > 1 && "last at "}
          <Time at={run.lastUpdated} />
          {parameters && ` · ${parameters}`}
        </>
      }
      cause={run.briefCause}
      actions={remedyOf(run)}
    >
      {count > 1 && (
        <details>
          <summary>Earlier failures</summary>
          {earlier.map((one) => (
            <div key={one.runId} className="earlier-failure">
              <Link href={addressOf.run(one.runId)}>
                <Time at={one.lastUpdated} />
              </Link>
              <span className="clipped">{one.briefCause}</span>
              <div className="run-actions">{remedyOf(one)}</div>
            </div>
          ))}
          <Link href={addressOf.runs({ pipeline: run.pipelineName, status: "Failed" })}>
            All its failed runs
          </Link>
        </details>
      )}
    </Item>
  );
}
