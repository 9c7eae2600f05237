import { CornerDownRight, RotateCw, User, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { PipelineRunRecord } from "#api";
import { addressOf } from "../ui/address.ts";

export function StartedBy({ run }: { run: PipelineRunRecord }): ReactNode {
  const { name, invokedByType, pipelineName, pipelineRunId } = run.invokedBy;
  if (invokedByType === "Manual") {
    const isRerun = run.runGroupId !== run.runId;
    const text = [isRerun ? "Rerun" : "By hand", run.requestedBy].filter(Boolean).join(", ");
    return (
      <span className="started-by" title={text}>
        {isRerun ? <RotateCw /> : <User />} <span className="clipped">{text}</span>
      </span>
    );
  }
  const [Icon, kind, label, address] = pipelineRunId
    ? [CornerDownRight, "Called by", pipelineName, addressOf.run(pipelineRunId)]
    : [Zap, "Trigger", name, addressOf.trigger(name)];
  return (
    <span className="started-by" title={`${kind} ${label}`}>
      <Icon /> <span className="unseen">{kind} </span>
      <Link className="clipped" href={address}>
        {label}
      </Link>
    </span>
  );
}
