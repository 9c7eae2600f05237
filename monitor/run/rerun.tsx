import type { PipelineRunRecord, RunFiring } from "#api";
import { RotateCcw, StepForward } from "lucide-react";
import { type ReactNode, useState } from "react";
import { post, route } from "../server/client.ts";
import { newIdempotencyKey, useAction } from "../server/live.ts";
import { addressOf, goTo } from "../ui/address.ts";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorNote } from "../ui/states.tsx";
import { lookOf } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { useRunContext } from "./queries.ts";

export type Rerunnable = Pick<
  PipelineRunRecord,
  "runId" | "pipelineName" | "status" | "runStart" | "runEnd" | "invokedBy"
>;

/** Absent means the whole run. */
type Start = "failure" | { activity: string } | undefined;

export function RerunButtons({ run }: { run: Rerunnable }): ReactNode {
  return (
    <>
      {run.status !== "Succeeded" && <RerunButton run={run} from="failure" />}
      <RerunButton run={run} />
    </>
  );
}

/** Nothing, for a run that has not ended. */
export function RerunButton({
  run,
  from,
  className,
}: {
  run: Rerunnable;
  from?: Start;
  className?: string;
}): ReactNode {
  const [isAsking, setAsking] = useState(false);
  if (run.runEnd === null) return null;
  const verb = from === undefined ? "Rerun" : from === "failure" ? "Rerun from failure" : "Rerun from here";
  return (
    <>
      <button type="button" className={className} onClick={() => setAsking(true)}>
        {from ? <StepForward /> : <RotateCcw />} {verb}
      </button>
      {isAsking && <RerunDialog run={run} from={from} verb={verb} onClose={() => setAsking(false)} />}
    </>
  );
}

function RerunDialog({
  run,
  from,
  verb,
  onClose,
}: {
  run: Rerunnable;
  from: Start;
  verb: string;
  onClose: () => void;
}): ReactNode {
  const { runId, pipelineName, invokedBy } = run;
  const context = useRunContext(runId);
  const { firing, attempts = [], mendedBy } = context.data ?? {};
  const later = attempts.at(-1)?.runId === runId ? undefined : attempts.at(-1);
  // However often this dialog is submitted, it starts one run.
  const [key] = useState(newIdempotencyKey);
  const startActivityName = typeof from === "object" ? from.activity : undefined;
  const query = {
    referencePipelineRunId: runId,
    isRecovery: true,
    forTrigger: true,
    startFromFailure: from === "failure",
    startActivityName,
  };
  const rerun = useAction(
    () =>
      post<{ runId: string }>(route`/pipelines/${pipelineName}/createRun`, {
        query,
        headers: { "idempotency-key": key },
      }),
    (created) => {
      onClose();
      goTo(addressOf.run(created.runId));
    },
  );
  const isMended = from === "failure" && mendedBy !== undefined;
  const canSubmit = context.isFetchedAfterMount && firing?.rerun !== "refused" && !isMended;
  return (
    <Dialog
      title={`Rerun ${pipelineName}`}
      verb={verb}
      canSubmit={canSubmit}
      action={rerun}
      onSubmit={rerun.mutate}
      onClose={onClose}
    >
      <p className="message">
        {from === undefined && "Every activity runs again."}
        {from === "failure" &&
          "What succeeded is reused. What failed or did not finish runs again, with all that follows it."}
        {startActivityName !== undefined && (
          <>
            What came before{" "}
            <strong>
              <bdi>{startActivityName}</bdi>
            </strong>{" "}
            is reused. It runs again, with all that follows it, and in every iteration if it is in a loop.
          </>
        )}{" "}
        The new run has the parameters of the one that started at <Time at={run.runStart} />, and the
        definitions as they are now.
      </p>
      {firing && <FiringNote firing={firing} />}
      {invokedBy.pipelineRunId && (
        <p className="note tone-waiting message">
          The run of {invokedBy.pipelineName} that called this one stays as it is. To go on with both, rerun
          that one from failure.
        </p>
      )}
      {later && (
        <p className="note tone-waiting">
          There is a later attempt ({lookOf(later.status).label.toLowerCase()}). This rerun takes nothing from
          it.
        </p>
      )}
      {isMended && (
        <p className="note tone-bad">
          This failure has been dealt with, so going on from it could load the same data twice. To repeat the
          work all the same, rerun the whole run, or from an activity.
        </p>
      )}
      <ErrorNote error={context.error} />
    </Dialog>
  );
}

function FiringNote({
  firing: { triggerName, window, dueAt, status, rerun },
}: {
  firing: RunFiring;
}): ReactNode {
  const noun = window ? "window" : "occurrence";
  const effects = {
    decides: window
      ? "If this rerun succeeds, so does the window, and windows that depend on it go ahead. " +
        "It starts at once, whatever else the trigger is running, and is not retried."
      : "If this rerun succeeds, the occurrence no longer counts as failed.",
    leaves: `That stays as it is (${lookOf(status).label.toLowerCase()}), however this rerun ends.`,
    refused: `The trigger is already trying that ${noun} again. Wait for it, or cancel it on the trigger's page.`,
  };
  return (
    <div className={`note tone-${rerun === "refused" ? "waiting" : "neutral"}`}>
      <p className="message">
        This run is for the {noun} <Time at={window?.start ?? dueAt} /> of <bdi>{triggerName}</bdi>.{" "}
        {effects[rerun]}
      </p>
    </div>
  );
}
