// Drives the state machine alone, as a worker would, with every choice drawn from a seed.
import { advance, isUnsettled, MAX_EVENTS_PER_STEP } from "../../src/pipelines/machine.ts";
import { hasEnded, type RunEffect, type RunEvent } from "../../src/pipelines/model.ts";
import { planPipeline } from "../../src/pipelines/plan.ts";
import { ACTIVITIES, readActivityKey } from "../../src/pipelines/record-keys.ts";
import { newRunRequest } from "../../src/pipelines/request.ts";
import { restoreRun } from "../../src/pipelines/restore.ts";
import { userFailure } from "../../src/pipelines/results.ts";
import type { Reuse } from "../../src/pipelines/reuse.ts";
import { nextDueAtMs } from "../../src/pipelines/run-state.ts";
import type { Step } from "../../src/pipelines/step.ts";
import { seededRandom } from "../../src/values/digest.ts";
import { parseJson, stringifyJson } from "../../src/values/json.ts";
import { declare, pipeline } from "../support/definitions.ts";
import { factoryFromResources } from "../support/factory.ts";
import { definitionsOf, everySketch, outcomeOf, type Sketch } from "./random-pipelines.ts";

export interface Options {
  seed: number;
  /** The record limit of each step is drawn up to this. */
  records: number;
  /** How often the state is thrown away after a step and restored from its records. */
  restoreChance?: number;
  cancelAtStep?: number;
  reuse?: Reuse;
  onStep?(step: Step, given: { events: RunEvent[]; records: number }): void;
}

const MAX_STEPS = 20_000;
const error = userFailure("Scripted", "It failed.");

const pathOf = (key: string) =>
  [...readActivityKey(key).frameId.matchAll(/\.(\d+)/g)].map(([, n]) => Number(n));

export async function simulate(top: Sketch[], options: Options) {
  const random = seededRandom(String(options.seed));
  const draw = (below: number) => Math.floor(random() * below);
  const sketches = new Map(everySketch(top).map((sketch) => [sketch.name, sketch]));
  const main = pipeline("Main", definitionsOf(top), { variables: declare({ seen: "Array" }) });
  const { pipelines } = factoryFromResources({ pipelines: [main, pipeline("Child", [])] });
  const launchable = (name: string) => ({ factoryName: "F", pipeline: pipelines.get(name), snapshotId: "" });
  const invoker = { type: "Manual", id: "", name: "Manual" };
  const request = newRunRequest(launchable("Main"), {}, { runId: "run", createdAtMs: 0, invoker });

  const rows = new Map<string, string>();
  const read = async (prefix: string) =>
    [...rows.keys()]
      .filter((key) => key.startsWith(prefix))
      .sort()
      .map((key) => ({ key, record: parseJson(rows.get(key)) }));
  const inputs = {
    request,
    plan: planPipeline(pipelines.get("Main")),
    globalParameters: {},
    reuse: options.reuse,
  };
  const restore = (progress) => restoreRun({ ...inputs, progress: parseJson(stringifyJson(progress)) }, read);

  const pending: RunEvent[] = [{ kind: "Admitted" }];
  const hanging = new Map<string, RunEvent>();
  const started = new Set<string>();
  let nowMs = 1;

  function carryOut(effect: RunEffect) {
    if (effect.kind === "AbortAttempt" && hanging.has(effect.activityKey)) {
      pending.push(hanging.get(effect.activityKey));
      hanging.delete(effect.activityKey);
    } else if (effect.kind === "StartChild") {
      const { runId, pipelineName, invoker, parent } = effect.request;
      const isGood = outcomeOf(sketches.get(invoker.name), pathOf(parent.activityKey), 1) === "Succeeded";
      const child = {
        runId,
        pipelineName,
        ...(isGood ? { status: "Succeeded" } : { status: "Failed", error }),
      };
      started.add(parent.activityKey);
      pending.push({ kind: "ChildEnded", activityKey: parent.activityKey, child });
    } else if (effect.kind === "StartAttempt") {
      const { activityKey, attempt, run } = effect.order;
      const path = pathOf(activityKey);
      const outcome = outcomeOf(sketches.get(run.name), path, attempt);
      const result =
        outcome === "Succeeded"
          ? { status: outcome, output: { pass: path.at(-1) ?? 0 } }
          : { status: "Failed", error };
      const ended = { kind: "AttemptEnded", activityKey, attempt, result };
      const detours = [
        { kind: "AttemptSuspended", activityKey, attempt, untilMs: nowMs + 1, checkpoint: 1 },
        { kind: "AttemptInterrupted", activityKey, attempt, isRepeatable: true, crashed: false },
      ];
      started.add(activityKey);
      if (outcome === "TimedOut") hanging.set(activityKey, ended);
      else pending.push(detours[draw(12)] ?? ended);
    }
  }

  let state = await restore({ status: "Queued", updatedAtMs: 0, sequence: 0 });
  let isIdle = false;
  for (let steps = 0; !hasEnded(state.progress.status); steps++) {
    const dueAtMs = nextDueAtMs(state);
    const isCancelled = steps === options.cancelAtStep;
    if (steps > MAX_STEPS || (isIdle && dueAtMs === undefined)) throw new Error("The run is stuck.");
    // Short waits end among the reports. A time-out falls only when nothing else is left to happen.
    if (isIdle || (dueAtMs - nowMs <= 1000 && draw(2))) nowMs = Math.max(nowMs, dueAtMs);

    const count = draw(Math.min(pending.length, MAX_EVENTS_PER_STEP - 1) + 1);
    const events = Array.from({ length: count }, () => pending.splice(draw(pending.length), 1)[0]);
    if (isCancelled) events.splice(draw(count + 1), 0, { kind: "CancelRequested", recursive: draw(2) === 0 });
    const records = draw(options.records + 1);
    const step = advance(state, events, { nowMs, random, launchable }, { records });
    for (const [key, record] of step.records) rows.set(key, stringifyJson(record));
    step.effects.forEach(carryOut);
    options.onStep?.(step, { events, records });
    isIdle = pending.length === 0 && !isUnsettled(state);
    if (random() < (options.restoreChance ?? 0)) state = await restore(state.progress);
  }

  const latest = (await read(ACTIVITIES)).filter(({ key }) => !readActivityKey(key).isPast);
  const statuses = Object.fromEntries(
    latest.map(({ key, record }) => [`${record.name} ${pathOf(key)}`, record.status]),
  );
  const seen = (await restore(state.progress)).variables.read("seen").value.toSorted();
  return { result: { status: state.progress.status, statuses, seen }, started, hanging, read };
}
