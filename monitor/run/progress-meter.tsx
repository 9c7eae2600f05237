import type { ActivitySummary } from "#api";
import type { ReactNode } from "react";
import { lookOf } from "../ui/status.tsx";

/** The figures stand beside it in words. */
function Meter({ parts, total }: { parts: [status: string, amount: number][]; total: number }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      {parts.map(
        ([status, amount]) =>
          amount > 0 && (
            <span
              key={status}
              className={`tone-${lookOf(status).tone}`}
              style={{ width: `${(100 * amount) / total}%` }}
            />
          ),
      )}
    </span>
  );
}

export function ProgressMeter({
  summary: { loop, figures, status },
}: {
  summary: ActivitySummary;
}): ReactNode {
  if (loop) {
    const statuses = ["Succeeded", "Failed", "Cancelled", "InProgress"] as const;
    return <Meter parts={statuses.map((one) => [one, loop[one]])} total={loop.total ?? loop.begun} />;
  }
  if (status !== "InProgress" || !figures?.dataToRead) return null;
  return <Meter parts={[[status, figures.dataRead ?? 0]]} total={figures.dataToRead} />;
}
