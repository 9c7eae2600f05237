import type { PipelineReport, Validation } from "../../checks/validate.ts";
import type { Problem } from "../../definitions/problems.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { groupBy } from "./group-by.ts";
import { counted, grouped } from "./wording.ts";

const REPEATS_SHOWN = 3;
const NAMES_SHOWN = 12;
const LINE_WIDTH = 100;

/** Unless it `listsAll`, long repeats and long lists of names are cut short. */
export function printValidation({ problems, pipelines }: Validation, listsAll: boolean): void {
  const unsupported = listsAll ? [] : problems.filter(({ code }) => code === "Unsupported");
  const repeats = [...groupBy(unsupported, featureOf)]
    .map(([feature, alike]) => ({ feature, rest: alike.slice(REPEATS_SHOWN) }))
    .filter(({ rest }) => rest.length > 1);
  const folded = new Set(repeats.flatMap(({ rest }) => rest));
  printProblems(problems.filter((problem) => !folded.has(problem)));
  if (repeats.length > 0) stdout.heading("More of the same (--all lists them)");
  stdout.table(repeats.map(({ feature, rest }) => [`${grouped(rest.length)} more`, feature]));

  const groups = [...groupBy(pipelines, verdictOn)].sort(
    ([, a], [, b]) => Number(b[0]?.runnable) - Number(a[0]?.runnable) || b.length - a.length,
  );
  for (const [verdict, alike] of groups) {
    stdout.heading(`${verdict}: ${counted(alike.length, "pipeline")}`);
    printNames(alike, listsAll ? Infinity : NAMES_SHOWN);
  }

  const errors = problems.filter(({ severity }) => severity === "error").length;
  const runnable = pipelines.filter((pipeline) => pipeline.runnable).length;
  const found = `${counted(errors, "error")}, ${counted(problems.length - errors, "warning")}.`;
  stdout.line();
  stdout.line(
    styled(errors > 0 ? "red" : "green", found),
    ` ${grouped(runnable)} of ${counted(pipelines.length, "pipeline")} can run here.`,
  );
}

export function printProblems(problems: Problem[]): void {
  for (const [file, own] of groupBy(problems, (problem) => problem.file)) {
    stdout.heading(file);
    for (const { severity, path, code, message, fix } of own) {
      stdout.line("  ", styled(severity === "error" ? "red" : "yellow", severity), ` at ${path} (${code})`);
      stdout.block("    Cause: ", message);
      stdout.block("    Fix:   ", fix);
    }
  }
}

/** The message, less the clause that names the dataset. */
function featureOf({ message }: Problem): string {
  return message.replace(/, which dataset .*/s, ".");
}

function verdictOn({ runnable, missing }: PipelineReport): string {
  if (runnable) return "Runs here";
  return missing.length > 0 ? `Missing ${missing.join(", ")}` : "Blocked by errors";
}

function printNames(pipelines: PipelineReport[], most: number): void {
  const words = pipelines.slice(0, most).map(({ name }) => name);
  if (pipelines.length > most) words.push(`and ${grouped(pipelines.length - most)} more`);
  let line = "";
  for (const word of words) {
    if (line !== "" && line.length + word.length > LINE_WIDTH) {
      stdout.line(`  ${line},`);
      line = word;
    } else line = line === "" ? word : `${line}, ${word}`;
  }
  stdout.line(`  ${line}`);
}
