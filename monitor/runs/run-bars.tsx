import "./runs.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { PipelineRunRecord } from "#api";
import { addressOf } from "../ui/address.ts";
import { lookOf } from "../ui/status.tsx";
import { formatTime, useTimeZone } from "../ui/time.tsx";
import { durationText } from "./run-facts.ts";

const LOWEST_PERCENT = 20;

/** Oldest on the left. Heights follow the square root of the duration, so that one long run flattens no others. */
export function RunBars({ runs }: { runs: PipelineRunRecord[] }): ReactNode {
  const zone = useTimeZone();
  const longestMs = Math.max(1, ...runs.map(({ durationInMs }) => durationInMs ?? 0));
  return (
    <div className="run-bars">
      {runs.toReversed().map((run) => {
        const { label, tone } = lookOf(run.status);
        const share = Math.sqrt(Math.max(run.durationInMs ?? longestMs, 0) / longestMs);
        const text = [run.pipelineName, label, formatTime(run.runStart, zone), durationText(run)].join(" · ");
        // The keyboard reaches the same runs in the list, without a stop at each bar.
        return (
          <Link
            key={run.runId}
            href={addressOf.run(run.runId)}
            className={`tone-${tone}`}
            title={text}
            tabIndex={-1}
          >
            <span style={{ height: `${LOWEST_PERCENT + share * (100 - LOWEST_PERCENT)}%` }} />
          </Link>
        );
      })}
    </div>
  );
}
