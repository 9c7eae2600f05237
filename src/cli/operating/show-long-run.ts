// A run whose loops are too long to read through is shown from the counts that the engine keeps.
import type { Cause as EngineCause } from "../../engine/queries/run-view/cause.ts";
import type { IterationPage } from "../../engine/queries/run-view/iterations.ts";
import type { RunView } from "../../engine/queries/run-view/run-views.ts";
import type { ActivitySummary } from "../../engine/queries/run-view/summaries.ts";
import { counted, durationText, grouped } from "../reports/wording.ts";
import { firstLineOf } from "../runs/cause.ts";
import { iterationOf } from "../runs/executions.ts";
import type { Row } from "../runs/tree-rows.ts";
import type { Cause } from "../runs/tree.ts";
import { styled, type Text } from "../text.ts";
import type { Client } from "./client.ts";
import { getNesting } from "./run-calls.ts";

const MOST_ITERATIONS_READ = 1000;
const FAILURES_SHOWN = 5;

export function isLong({ activities }: RunView): boolean {
  return activities.some(({ loop }) => loop && loop.begun > MOST_ITERATIONS_READ);
}

export async function summarise(client: Client, view: RunView): Promise<{ rows: Row[]; cause: Cause }> {
  const { runId, pipelineName, status, durationInMs } = view.run;
  const row = (depth: number, status: string, ...text: Text[]): Row => ({ depth, status, text, rank: 0 });
  const named = (name: string, ...details: string[]): Text[] => [
    styled("bold", name),
    styled("dim", `  ${details.filter(Boolean).join(", ")}`),
  ];
  const rows = [row(0, status, ...named(pipelineName, durationText(durationInMs), `run ${runId}`))];
  const summaries = new Map(view.activities.map((summary) => [summary.name, summary]));
  for (const [name, { activity, containers }] of await getNesting(client, runId)) {
    const summary = summaries.get(name);
    if (!summary) continue;
    const { start, end, key, loop } = summary;
    const depth = containers.length + 1;
    const took = end === undefined ? "" : durationText(Date.parse(end) - Date.parse(start));
    rows.push(row(depth, summary.status, ...named(name, activity.type, took, countsOf(summary))));
    if (!loop?.Failed) continue;
    const page = await client.get<IterationPage>(["pipelineruns", runId, "iterations"], {
      key,
      status: "Failed",
    });
    const shown = page.value.slice(0, FAILURES_SHOWN);
    for (const { iteration, failure } of shown) {
      const cause = failure ? firstLineOf(`${failure.activityName}: ${failure.message}`) : "";
      rows.push(row(depth + 1, "", `iteration ${iteration + 1}  `, styled("red", cause)));
    }
    if (loop.Failed > shown.length)
      rows.push(
        row(depth + 1, "", styled("dim", `and ${grouped(loop.Failed - shown.length)} more that failed`)),
      );
  }
  return { rows, cause: view.cause ? causeOf(view.cause) : { path: [], message: "" } };
}

function countsOf({ loop }: ActivitySummary): string {
  if (!loop) return "";
  const {
    total,
    begun,
    Failed: failed,
    Succeeded: succeeded,
    Cancelled: cancelled,
    InProgress: running,
  } = loop;
  const counts = Object.entries({ failed, succeeded, cancelled, running }).filter(([, count]) => count > 0);
  return [
    counted(total ?? begun, "iteration"),
    ...counts.map(([name, count]) => `${grouped(count)} ${name}`),
  ].join(", ");
}

function causeOf({ steps, error: { errorCode, message } }: EngineCause): Cause {
  const last = steps.at(-1);
  const execution = last && { runId: last.runId, iteration: iterationOf(last.frame), errorCode, message };
  return { path: steps.map(({ activityName }) => activityName), message, execution };
}
