import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleX,
  Clock,
  LoaderCircle,
  type LucideIcon,
  TimerOff,
  TriangleAlert,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";

/** Each has a class `tone-…` that sets `--tone`, `--tone-fill` and `--tone-soft`. */
export type Tone = "good" | "bad" | "busy" | "waiting" | "neutral";

interface Look {
  label: string;
  tone: Tone;
  /** Colour alone never tells two statuses apart. */
  Icon: LucideIcon;
}

const LOOKS = new Map<string, Look>([
  ["succeeded", { label: "Succeeded", tone: "good", Icon: CircleCheck }],
  ["failed", { label: "Failed", tone: "bad", Icon: CircleX }],
  ["timedout", { label: "Timed out", tone: "bad", Icon: TimerOff }],
  ["inprogress", { label: "In progress", tone: "busy", Icon: LoaderCircle }],
  ["queued", { label: "Queued", tone: "waiting", Icon: Clock }],
  ["waiting", { label: "Waiting", tone: "waiting", Icon: Clock }],
  ["fired", { label: "Fired", tone: "neutral", Icon: Zap }],
  ["missed", { label: "Missed", tone: "waiting", Icon: TriangleAlert }],
  ["canceling", { label: "Cancelling", tone: "neutral", Icon: LoaderCircle }],
  ["cancelled", { label: "Cancelled", tone: "neutral", Icon: Ban }],
  ["skipped", { label: "Skipped", tone: "neutral", Icon: CircleMinus }],
  ["notrun", { label: "Not run", tone: "neutral", Icon: CircleDashed }],
]);

/** For the status of a run, an activity, a window or a backfill, which ADF spells in different cases. */
export function lookOf(status: string): Look {
  return LOOKS.get(status.toLowerCase()) ?? { label: status, tone: "neutral", Icon: CircleDashed };
}

export function Status({ status, iconOnly = false }: { status: string; iconOnly?: boolean }): ReactNode {
  const { label, tone, Icon } = lookOf(status);
  return (
    <span className={`status tone-${tone}`} title={iconOnly ? label : undefined}>
      <Icon className={Icon === LoaderCircle ? "spinning" : undefined} />
      <span className={iconOnly ? "unseen" : undefined}>{label}</span>
    </span>
  );
}
