import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFactory } from "../server/factory.ts";
import { counted } from "../ui/numbers.ts";
import { NoPipelines } from "../pipelines/no-pipelines.tsx";
import { Empty } from "../ui/states.tsx";

export function Welcome(): ReactNode {
  const factory = useFactory().data;
  if (!factory) return null;
  const { name, pipelineNames, triggerNames } = factory;
  return (
    <div className="card welcome">
      {pipelineNames.length === 0 ? (
        <NoPipelines />
      ) : (
        <Empty title={`Welcome to ${name}`}>
          <p>
            It has {counted(pipelineNames.length, "pipeline")} and {counted(triggerNames.length, "trigger")},
            and no runs yet. Once something runs, this page shows what failed, why, and how to run it again.
          </p>
          <div className="row welcome-actions">
            <Link className="button primary" href="/pipelines">
              <Play /> Run a pipeline
            </Link>
            {triggerNames.length > 0 && (
              <Link className="button" href="/triggers">
                See the triggers
              </Link>
            )}
          </div>
        </Empty>
      )}
    </div>
  );
}
