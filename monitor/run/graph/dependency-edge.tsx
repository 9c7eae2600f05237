import type { OutlinedActivity } from "#api";
import type { Edge, EdgeProps } from "@xyflow/react";
import { ArrowRight, Check, type LucideIcon, Redo, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "../../ui/status.tsx";
import type { Route } from "./layout.ts";

export type Condition = OutlinedActivity["dependsOn"][number]["conditions"][number];
export type Verdict = "met" | "not met" | "undecided";
export type DependencyEdge = Edge<{
  points: Route["points"];
  conditions: Condition[];
  verdict: Verdict;
  isNear: boolean;
}>;

const LOOKS: Record<Condition, { tone: Tone; Icon: LucideIcon }> = {
  Succeeded: { tone: "good", Icon: Check },
  Failed: { tone: "bad", Icon: X },
  Completed: { tone: "busy", Icon: ArrowRight },
  Skipped: { tone: "neutral", Icon: Redo },
};

export function verdictOf(conditions: Condition[], met: Condition[] | undefined): Verdict {
  if (!met) return "undecided";
  return conditions.some((condition) => met.includes(condition)) ? "met" : "not met";
}

function pathOf(points: Route["points"]): string {
  const steps = points.map(({ x, y, gutterY }, position) => {
    const before = points[position - 1];
    if (!before) return `M${x},${y}`;
    if (gutterY !== undefined) return `V${gutterY - 8}q0,8 -8,8H${x + 8}q-8,0 -8,8V${y}`;
    if (points[position + 1]?.gutterY !== undefined) return `H${x - 8}q8,0 8,8`;
    const middle = (before.x + x) / 2;
    return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
  });
  return steps.join("");
}

function Badge({ condition, x, y }: { condition: Condition; x: number; y: number }): ReactNode {
  const { tone, Icon } = LOOKS[condition];
  return (
    <g className={`condition tone-${tone}`} transform={`translate(${x} ${y})`}>
      <circle r={8} />
      <g transform="scale(0.7) translate(-8 -8)">
        <Icon size={16} strokeWidth={3} />
      </g>
    </g>
  );
}

/** Nearly all wait for success, so only the others carry a sign. */
export function DependencyLine({ data }: EdgeProps<DependencyEdge>): ReactNode {
  if (!data) return null;
  const { points, conditions, verdict, isNear } = data;
  const [sign, end] = points.slice(-2);
  const [first = "Succeeded"] = conditions;
  const signed = conditions.join() === "Succeeded" ? [] : conditions;
  return (
    <g
      className={`dependency tone-${LOOKS[first].tone}`}
      data-verdict={verdict}
      data-near={isNear || undefined}
    >
      <path d={pathOf(points)} />
      {end && <polygon points={`${end.x},${end.y} ${end.x - 7},${end.y - 4} ${end.x - 7},${end.y + 4}`} />}
      {sign &&
        signed.map((condition, position) => (
          <Badge
            key={condition}
            condition={condition}
            x={sign.x - 2}
            y={sign.y + 17 * (position - (signed.length - 1) / 2)}
          />
        ))}
    </g>
  );
}

export function Legend({ hasRun }: { hasRun: boolean }): ReactNode {
  const sample = (tone: Tone, verdict: Verdict, condition?: Condition): ReactNode => (
    <svg width={30} height={18} aria-hidden className={`dependency tone-${tone}`} data-verdict={verdict}>
      <path d="M0,9H30" />
      {condition && condition !== "Succeeded" && <Badge condition={condition} x={15} y={9} />}
    </svg>
  );
  return (
    <ul className="graph-legend" aria-label="Legend">
      {(Object.keys(LOOKS) as Condition[]).map((condition) => (
        <li key={condition}>
          {sample(LOOKS[condition].tone, "undecided", condition)} If {condition.toLowerCase()}
        </li>
      ))}
      {hasRun && <li>{sample("neutral", "met")} Met</li>}
      {hasRun && <li>{sample("neutral", "not met")} Not met</li>}
    </ul>
  );
}
