// Starting, finishing and reading pipeline runs.
import { asKeyword } from "../definitions/fields.ts";
import type { RunOptions } from "../engine/manual-runs.ts";
import { UserError } from "../values/errors.ts";
import { accountOf } from "./account.ts";
import { checkKeys, misuse, toValueObject } from "./conversions.ts";
import type { Expectation, TestFactory } from "./factory-types.ts";
import type { Run } from "./results.ts";
import type { Stage } from "./stage.ts";
import { pipelineNamed } from "./stubs.ts";

const EXPECTATIONS = ["Succeeded", "Failed", "Cancelled", "Any"] as const;

type RunCalls = Pick<TestFactory, "run" | "start" | "finish" | "cancel" | "rerun" | "refresh" | "runs">;

/** Checks a call's options, and gives the function that holds a run to them. */
export function expectationOf(options: Expectation, otherKeys: string[] = []): (run: Run) => Run {
  checkKeys(options, ["expect", ...otherKeys], "the options");
  const expected = asKeyword(options.expect ?? "Succeeded", EXPECTATIONS);
  if (!expected) throw misuse(`"expect" must be one of ${EXPECTATIONS.join(", ")}.`);
  return (run) => {
    if (expected === "Any" || run.status === expected) return run;
    const hint = options.expect
      ? ""
      : `\n\nIf that is what the test is about, pass { expect: "${run.status}" }.`;
    const cause = `The run of "${run.pipeline}" ended as ${run.status}, not ${expected}.`;
    throw new UserError("UnexpectedStatus", `${cause}\n\n${accountOf(run)}${hint}`);
  };
}

export function runCalls(stage: Stage): RunCalls {
  async function create(pipeline: string, options: RunOptions): Promise<string> {
    const runId = await stage.simulation.engine.createRun(pipeline, options);
    stage.noteStarted(runId);
    return runId;
  }
  const createWith = (pipeline: string, parameters: object = {}): Promise<string> =>
    create(pipeline, { parameters: toValueObject(parameters, "the parameters") });

  function finish(
    begin: () => Promise<string>,
    options: Expectation = {},
    otherKeys?: string[],
  ): Promise<Run> {
    return stage.act(async () => {
      const hold = expectationOf(options, otherKeys);
      const runId = await begin();
      const hasEnded = (): boolean => Boolean(stage.simulation.pipelineRuns.get(runId)?.runEnd);
      await stage.playUntil(hasEnded, () => stage.describeRuns([runId]));
      return hold(await stage.read(runId));
    });
  }

  function settled(begin: () => Promise<string>): Promise<Run> {
    return stage.act(async () => {
      const runId = await begin();
      await stage.settle();
      return stage.read(runId);
    });
  }

  return {
    run: (pipeline, parameters, options) => finish(() => createWith(pipeline, parameters), options),
    start: (pipeline, parameters) => settled(() => createWith(pipeline, parameters)),
    finish: ({ id }, options) => finish(async () => (await stage.read(id)).id, options),
    cancel: ({ id }) => settled(() => stage.simulation.engine.cancelRun(id, true).then(() => id)),
    rerun({ id, pipeline }, options = {}) {
      const from = { startFromFailure: options.fromFailure, startActivityName: options.fromActivity };
      const begin = (): Promise<string> =>
        create(pipeline, { referenceRunId: id, isRecovery: true, ...from });
      return finish(begin, options, ["fromFailure", "fromActivity"]);
    },
    refresh: async ({ id }) => stage.read(id),
    async runs(pipeline) {
      const name = pipeline === undefined ? undefined : pipelineNamed(stage.factory, pipeline).name;
      const runs = await stage.readAll(stage.runIds());
      return runs.filter((run) => run.pipeline === (name ?? run.pipeline));
    },
  };
}
