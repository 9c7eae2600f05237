// A run in a few lines, for the message of a test that fails.
import type { ActivityRun, Run } from "./results.ts";

const MAX_LINES = 40;
/** Of a loop's iterations and a run's children, only the last few that did not succeed are shown. */
const MAX_SHOWN = 3;
const UNREMARKABLE = ["Succeeded", "Skipped", "Inactive", "NotRun"];

export function accountOf(run: Run): string {
  const lines = runLines(run);
  return [...lines.slice(0, MAX_LINES), ...(lines.length > MAX_LINES ? ["…"] : [])].join("\n");
}

function runLines({ pipeline, outcome, activities, children }: Run): string[] {
  const notable = children.filter(({ status }) => status !== "Succeeded").slice(-MAX_SHOWN);
  return [
    `${pipeline}: ${outcome}`,
    ...indented([...activityLines(activities), ...notable.flatMap(runLines)]),
  ];
}

function activityLines(activities: Record<string, ActivityRun>): string[] {
  return Object.entries(activities).flatMap(([name, { type, status, error, attempts, iterations }]) => {
    if (status === "NotRun") return [];
    const tries = attempts.length > 1 ? `, ${attempts.length} attempts` : "";
    const passes = iterations.length > 0 ? `, ${iterations.length} iterations` : "";
    const notable = [...iterations.entries()]
      .filter(([, iteration]) =>
        Object.values(iteration.activities).some((inner) => !UNREMARKABLE.includes(inner.status)),
      )
      .slice(-MAX_SHOWN)
      .flatMap(([index, iteration]) => [
        `iterations[${index}]`,
        ...indented(activityLines(iteration.activities)),
      ]);
    const cause = error && notable.length === 0 ? [`${error.code}: ${error.message}`] : [];
    return [
      `${status.padEnd("InProgress".length)} ${name} (${type}${tries}${passes})`,
      ...indented([...cause, ...notable]),
    ];
  });
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
