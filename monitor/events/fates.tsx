import { Ban, CirclePause, CircleX, Clock, Copy, FilterX, History, type LucideIcon, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FateRecord } from "#api";
import { addressOf } from "../ui/address.ts";
import { Status, type Tone } from "../ui/status.tsx";

interface Look {
  label: string;
  tone: Tone;
  Icon: LucideIcon;
  meaning?: string;
}

export const OUTCOMES: Record<FateRecord["outcome"], Look> = {
  Fired: { label: "Fired", tone: "neutral", Icon: Zap },
  Batched: { label: "Batched", tone: "neutral", Icon: Zap },
  Repeated: {
    label: "A repeat",
    tone: "neutral",
    Icon: Copy,
    meaning: "It had been taken before, so nothing new started.",
  },
  TriggerStopped: {
    label: "Trigger stopped",
    tone: "waiting",
    Icon: CirclePause,
    meaning: "Start the trigger, then send the file or event again.",
  },
  BeforeStart: {
    label: "Before start",
    tone: "waiting",
    Icon: History,
    meaning: "It happened before the trigger was started.",
  },
  Expired: {
    label: "Expired",
    tone: "waiting",
    Icon: Ban,
    meaning: "It is older than the receipts that are kept.",
  },
  Unmatched: { label: "Matched no trigger", tone: "neutral", Icon: FilterX },
  Rejected: { label: "Rejected", tone: "bad", Icon: CircleX },
};

function lookOfFate({ outcome, runs, reason }: FateRecord): Look {
  const look = OUTCOMES[outcome];
  if (outcome !== "Fired" && outcome !== "Batched") return look;
  if (reason !== undefined) return { label: "Could not start", tone: "bad", Icon: CircleX };
  const isWaiting = outcome === "Batched" && runs.length === 0;
  return isWaiting ? { label: "Waiting in a batch", tone: "waiting", Icon: Clock } : look;
}

/** An event that matched nothing has one outcome, however many triggers it missed. */
export function Fates({ fates }: { fates: FateRecord[] }): ReactNode {
  return fates.map((fate, position) => {
    const { label, tone, Icon, meaning } = lookOfFate(fate);
    const { triggerName, reason = meaning, runs } = fate;
    return (
      <div key={position} className="fate">
        <span className={`status tone-${tone}`}>
          {(position === 0 || fate.outcome !== "Unmatched") && (
            <>
              <Icon /> {label}
            </>
          )}
        </span>
        <div className="message">
          {triggerName !== undefined && (
            <Link href={addressOf.trigger(triggerName)}>
              <strong>{triggerName}</strong>
            </Link>
          )}
          <span className="muted">{reason}</span>
          {runs.map(({ runId, pipelineName, status }) => (
            <div key={runId} className="row">
              <Status status={status} /> <Link href={addressOf.run(runId)}>{pipelineName}</Link>
            </div>
          ))}
        </div>
      </div>
    );
  });
}
