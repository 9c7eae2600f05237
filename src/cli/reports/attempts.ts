// All that is known of one activity in one iteration.
import type { ActivityRunRecord } from "../../engine/queries/records.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Value } from "../../values/value.ts";
import { firstLineOf } from "../runs/cause.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { activityLine } from "./activity-line.ts";
import { durationText, statusText, timeText } from "./wording.ts";

const MOST_LINES = 200;
const MOST_CHARS = 20_000;

/** `attempts` are oldest first, and `iteration` is empty outside loops. */
export function printAttempts(attempts: ActivityRunRecord[], iteration: string): void {
  const last = attempts.at(-1);
  if (!last) return;
  const { activityName, pipelineName, pipelineRunId, activityRunStart, error, warnings, userProperties } =
    last;
  stdout.line(
    ...activityLine(last, iteration === "" ? activityName : `${activityName}, iteration ${iteration}`),
  );
  stdout.line(
    styled("dim", `Started ${timeText(activityRunStart)} in ${pipelineName}, run ${pipelineRunId}`),
  );
  if (error.message !== "") {
    stdout.heading("Error");
    stdout.block(`  ${error.errorCode}: `, error.message, "red");
  }
  if (warnings.length > 0) stdout.heading("Warnings");
  for (const warning of warnings) stdout.block("  ", warning, "yellow");
  if (attempts.length > 1) {
    stdout.heading("Attempts");
    stdout.table(
      attempts.map((one) => [
        `${(one.retryAttempt ?? 0) + 1}`,
        statusText(one.status),
        timeText(one.activityRunStart),
        durationText(one.durationInMs),
        firstLineOf(one.error.message),
      ]),
    );
  }
  printValue("Input", last.input);
  printValue("Output", last.output);
  if (Object.keys(userProperties).length > 0) printValue("User properties", userProperties);
}

function printValue(title: string, value: Value): void {
  const whole = value === null ? "None" : stringifyJson(value, "  ");
  const shown = whole.slice(0, MOST_CHARS).split("\n", MOST_LINES).join("\n");
  stdout.heading(title);
  stdout.block("  ", shown);
  if (shown.length < whole.length)
    stdout.line(styled("dim", "  … There is more, and --json gives all of it."));
}
