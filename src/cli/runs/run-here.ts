// Drives a run, or a rerun, in this process, and shows it as it goes.
import { placesOf } from "../../app/local.ts";
import { runOnce, type RunOnceOptions, type StartedRun } from "../../app/run-once.ts";
import { FolderStore } from "../../connectors/folder/folder-store.ts";
import { localAccounts } from "../../connectors/local-accounts.ts";
import type { Factory } from "../../definitions/model.ts";
import { outlineOf } from "../../engine/queries/run-view/outline.ts";
import type { Observer } from "../../engine/runtime.ts";
import { required } from "../../values/errors.ts";
import { answerOwnCall, withCallbacks } from "../callbacks.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import type { FactoryOptions } from "../options.ts";
import { troubleReporter } from "../reports/troubles.ts";
import { pathText } from "../reports/wording.ts";
import { printerBeside, stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { printAdvice, printCause } from "./outcome.ts";
import { type Nesting, nestingOf, type Nestings } from "./nesting.ts";
import { RunProgress } from "./progress.ts";
import { RunTree } from "./tree.ts";
import { warnOfUnset } from "./unset-parameters.ts";

const LOOK_FOR_QUEUED_MS = 500;

export async function runHere(
  local: FactoryOptions,
  asked: Pick<RunOnceOptions, "pipeline" | "parameters" | "rerun">,
  json = false,
): Promise<void> {
  const printer = printerBeside(json);
  const trouble = troubleReporter();
  let following: { progress: RunProgress; factory: Factory; timer: NodeJS.Timeout } | undefined;
  // A rerun that counts for its trigger can get under way before its id is known here.
  const early: ((progress: RunProgress) => void)[] = [];
  const tell = (news: (progress: RunProgress) => void): void =>
    void (following ? news(following.progress) : early.push(news));
  const observer: Observer = {
    trouble,
    activityRun: (record) => tell((progress) => progress.activityRun(record)),
    activityProgress: (id, figures) => tell((progress) => progress.activityProgress(id, figures)),
    pipelineRun: (record) =>
      tell((progress) => {
        const { runId, pipelineName, status, runEnd } = record;
        progress.pipelineRun(record);
        if (runEnd === null || progress.tree.has(runId)) return;
        const cause = "was left behind by a process that died";
        printer.line(styled("dim", `The run ${runId} of ${pipelineName} ${cause}: ${status}.`));
      }),
  };
  const onStart = (started: StartedRun): void => {
    const { runId, factory } = started;
    const declared = asked.rerun ? [] : (factory.pipelines.get(asked.pipeline)?.parameters ?? []);
    warnOfUnset(
      declared.map(({ name, defaultValue = null }) => ({ name, hasDefault: defaultValue !== null })),
      asked.parameters ?? {},
    );
    const progress = new RunProgress(printer, new RunTree(runId, nestingsOf(factory)));
    const look = (): void =>
      void noteQueued(started, progress).catch((error) => trouble("Reading runs", error));
    following = { progress, factory, timer: setInterval(look, LOOK_FOR_QUEUED_MS).unref() };
    early.splice(0).forEach(tell);
  };

  const signal = interruption("Cancelling the run.");
  const run = await withCallbacks(observer, (listen) =>
    runOnce({
      ...local,
      ...asked,
      observer,
      signal,
      onStart,
      listen,
      answerOwnCall,
      omitsActivityRuns: !json,
    }),
  ).finally(() => {
    clearInterval(following?.timer);
    following?.progress.stop();
  });
  const { progress, factory } = required(following, "the run's progress");
  const cause = progress.tree.causeOf(run);
  progress.printResult(run, cause);
  printCause(printer, run, cause);
  if (cause.execution?.errorCode === "FileNotFound")
    for (const note of folderNotes(factory, local, cause.message)) printer.line(`  ${note}`);
  printAdvice(printer, { local }, run, cause);
  if (json) stdout.json(run);
  if (run.status !== "Succeeded") process.exitCode = EXIT.failure;
}

function nestingsOf({ pipelines }: Factory): Nestings {
  const known = new Map<string, Nesting | undefined>();
  return (name) => {
    if (!known.has(name)) {
      const pipeline = pipelines.get(name);
      known.set(name, pipeline && nestingOf(outlineOf(pipeline.activities)));
    }
    return known.get(name);
  };
}

/** An observer hears nothing of a run until it starts, and one that is behind its pipeline's concurrency does not. */
async function noteQueued({ engine, factory }: StartedRun, progress: RunProgress): Promise<void> {
  if (![...factory.pipelines].some(({ concurrency }) => concurrency !== undefined)) return;
  const filters = [{ operand: "Status", operator: "Equals" as const, values: ["Queued"] }];
  for (const run of (await engine.queries.pipelineRuns({ filters })).value) {
    const { tree } = progress;
    const isOwn = run.runId === tree.runId || tree.has(run.invokedBy.pipelineRunId ?? "");
    const wait = isOwn && !tree.has(run.runId) && (await engine.runViews.view(run.runId)).wait;
    // It may have started meanwhile.
    if (wait && !tree.has(run.runId)) progress.pipelineRun({ ...run, message: wait.reason });
  }
}

function folderNotes(factory: Factory, local: FactoryOptions, message: string): string[] {
  return localAccounts(factory, { ...placesOf(local), env: process.env })
    .filter(({ folder }) => message.startsWith(`${new FolderStore(folder).address("")}/`))
    .map(
      ({ account, folder }) =>
        `The folder ${pathText(folder)} stands for the storage account "${account}". Its subfolders are the containers.`,
    );
}
