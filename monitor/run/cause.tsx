import type { Cause, CauseStep } from "#api";
import { CircleX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { addressOf } from "../ui/address.ts";
import { formatCount } from "../ui/numbers.ts";
import { RerunButton, type Rerunnable } from "./rerun.tsx";

const addressOfStep = ({ runId, frame, activityName }: CauseStep): string =>
  addressOf.run(runId, { frame, activity: activityName });

export function RootCause({ run, cause: { steps, error } }: { run: Rerunnable; cause: Cause }): ReactNode {
  const last = steps.at(-1);
  return (
    <section className="note tone-bad root-cause" aria-label="Root cause">
      <CircleX />
      <div>
        <h2>
          {last ? (
            <>
              <Link href={addressOfStep(last)}>
                <bdi>{last.activityName}</bdi>
              </Link>{" "}
              failed
            </>
          ) : (
            "The run was given up"
          )}{" "}
          <code className="muted">{error.errorCode}</code>
        </h2>
        <pre className="message" tabIndex={0}>
          {error.message}
        </pre>
        {steps.length > 1 && (
          <ol aria-label="The way to it">
            {steps.map((step, position) => (
              <li key={position}>
                {step.runId !== (steps[position - 1] ?? run).runId && (
                  <>
                    <bdi>{step.pipelineName}</bdi>:{" "}
                  </>
                )}
                {step === last ? (
                  <bdi>{step.activityName}</bdi>
                ) : (
                  <Link href={addressOfStep(step)}>
                    <bdi>{step.activityName}</bdi>
                  </Link>
                )}
                {step.iteration !== undefined && `, iteration ${formatCount(step.iteration + 1)}`}
                {(step.failedIterations ?? 0) > 1 &&
                  ` (one of ${formatCount(step.failedIterations ?? 0)} that failed)`}
              </li>
            ))}
          </ol>
        )}
      </div>
      <RerunButton run={run} from="failure" className="primary" />
    </section>
  );
}
