// Starting, finishing and reading pipeline runs.
import { asKeyword } from "../definitions/fields.ts";
import type { RunOptions } from "../engine/manual-runs.ts";
import { UserError } from "../values/errors.ts";
import { accountOf } from "./account.ts";
import { checkKeys, misuse, toValueObject } from "./conversions.ts";
import type { Expectation, TestFactory } from "./factory-types.ts";
import { absentPipelines } from "./pipeline-stub.ts";
import type { Run } from "./results.ts";
import type { Stage } from "./stage.ts";
import { pipelineNamed } from "./stubs.ts";

const EXPECTATIONS = ["Succeeded", "Failed", "Cancelled", "Any"] as const;
const NO_DATA = /FileNotFound: |Invalid object name/;
const NO_DATA_ADVICE =
  "A test's stores start empty, whatever millrace.json binds. Fill them with files.put, dataset(name).put or " +
  "database(name), or give openFactory { copyBoundData: true }.";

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
    const account = accountOf(run);
    const dataHint = !options.expect && NO_DATA.test(account) ? `\n\n${NO_DATA_ADVICE}` : "";
    throw new UserError("UnexpectedStatus", `${cause}\n\n${account}${dataHint}${hint}`);
  };
}

export function runCalls(stage: Stage): RunCalls {
  async function create(pipeline: string, options: RunOptions): Promise<string> {
    const runId = await stage.simulation.engine.createRun(pipeline, options).catch(suggestStub);
    stage.noteStarted(runId);
    return runId;
  }
  function suggestStub(error: unknown): never {
    if (!(error instanceof UserError) || error.code !== "InvalidDefinition") throw error;
    const calls = absentPipelines(stage.factory)
      .names()
      .filter((name) => error.message.includes(`no pipeline named "${name}"`))
      .map((name) => `factory.stubPipeline(${JSON.stringify(name)})`);
    if (calls.length === 0) throw error;
    throw new UserError(
      error.code,
      `${error.message}\n\nTo test it all the same, call ${calls.join(" and ")}.`,
    );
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
