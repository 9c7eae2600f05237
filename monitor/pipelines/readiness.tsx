import type { ReactNode } from "react";
import type { PipelineSummary } from "#api";

export function Readiness({ pipeline: { runnable, missing } }: { pipeline: PipelineSummary }): ReactNode {
  if (runnable) return <span className="tag">Runnable</span>;
  if (missing.length === 0) return <span className="tag tone-bad">Has errors</span>;
  return (
    <span className="lacking">
      {missing.map((feature) => (
        <span key={feature} className="tag tone-waiting">
          Lacks {feature}
        </span>
      ))}
    </span>
  );
}
