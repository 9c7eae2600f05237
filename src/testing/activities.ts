// Runs the activities that do I/O, or their stubs.
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import type { ActivityContext, ActivityInput, ActivityType } from "../activities/activity.ts";
import { findActivityType } from "../activities/registry.ts";
import { asObject } from "../definitions/fields.ts";
import { ActivityFailure } from "../pipelines/results.ts";
import { UserError } from "../values/errors.ts";
import { checkAnswer, type CheckedAnswer, conclude, waitFor } from "./answers.ts";
import { misuse, toDataObject } from "./conversions.ts";
import { PIPELINE_STUB } from "./pipeline-stub.ts";
import type { StubCall } from "./stub-types.ts";
import type { Stubs } from "./stubs.ts";

type Outcome = ReturnType<ActivityType["run"]>;

/** By the code of an error that says nothing about the pipeline: what a test can do other than stub. */
const OTHER_WAYS = new Map([
  ["Unsupported", ""],
  [
    "BindingNeeded",
    ', or give openFactory a stand-in: settings: { origins: { "<origin>": "<its address>" } }',
  ],
  ["SecretNotSupplied", ', or give openFactory the secret: settings: { secrets: { "<name>": "<value>" } }'],
]);

const answering = new AsyncLocalStorage<Activities>();

export interface Surroundings {
  stubs: Stubs;
  closing: AbortSignal;
  pipelineOf(runId: string): Promise<string>;
  /** Fails the test's call, which a pipeline's failure path cannot hide. */
  complain(error: unknown): void;
}

export class Activities {
  readonly #around: Surroundings;
  readonly #closed: Promise<unknown>;
  /** One at a time, with the engine at rest between them, so that the disk's speed decides no order. */
  readonly #inTurn = pLimit(1);
  /** The ids of the attempts whose checkpoint is a stub's answer. */
  readonly #waiting = new Set<string>();

  constructor(around: Surroundings) {
    this.#around = around;
    this.#closed = once(around.closing, "abort");
  }

  /** Whether the caller is a stub's function, for which the engine is waiting. */
  get isCalledByStub(): boolean {
    return answering.getStore() === this;
  }

  readonly find = (type: string): ActivityType => ({
    type,
    summary: "",
    // One that waits for its turn must not hold what the one before it needs.
    memoryMb: 0,
    isRepeatable: () => true,
    inspect: () => [],
    run: (input, context) =>
      this.#inTurn(async () => {
        await nextTurn();
        context.signal.throwIfAborted();
        return this.#run(type, input, context);
      }),
  });

  async #run(type: string, input: ActivityInput, context: ActivityContext): Outcome {
    const { activityRunId, activityName: activity, checkpoint } = context;
    if (this.#waiting.delete(activityRunId)) return conclude(checkpoint as CheckedAnswer, input, context);
    const pipeline = await this.#around.pipelineOf(context.pipelineRunId);
    const { typeProperties, ...references } = input;
    const given =
      type === PIPELINE_STUB ? asObject(typeProperties.parameters) : { ...typeProperties, ...references };
    const call = { pipeline, activity, input: toDataObject(given) };
    const ask = this.#around.stubs.take(call, type);
    if (!ask) return this.#runForReal(type, call, input, context);

    const answer = await this.#answerOf(ask, type);
    const suspension = waitFor(answer, type, input, context.now());
    if (suspension) this.#waiting.add(activityRunId);
    return suspension ?? conclude(answer, input, context);
  }

  async #answerOf(ask: () => unknown, type: string): Promise<CheckedAnswer> {
    try {
      const closed = this.#closed.then(() => undefined);
      return checkAnswer((await Promise.race([answering.run(this, ask), closed])) ?? {}, type);
    } catch (error) {
      this.#around.complain(error);
      throw error;
    }
  }

  async #runForReal(type: string, call: StubCall, input: ActivityInput, context: ActivityContext): Outcome {
    try {
      const real = findActivityType(type);
      if (!real) throw new UserError("Unsupported", `Millrace does not run ${type} activities.`);
      return await real.run(input, context);
    } catch (error) {
      if (error instanceof UserError && !(error instanceof ActivityFailure) && OTHER_WAYS.has(error.code))
        this.#around.complain(misuse(this.#howToStub(type, call, error)));
      throw error;
    }
  }

  #howToStub(type: string, { pipeline, activity }: StubCall, { code, message }: UserError): string {
    if (type === PIPELINE_STUB)
      return `The stub of the pipeline "${pipeline}" has no answer left in its list.`;
    // What follows is advice for the command line.
    const [cause] = message.split(/(?<=\.)\s/);
    const isSpent = this.#around.stubs.isStubbed(pipeline, { name: activity, type });
    return [
      `The activity "${activity}" of "${pipeline}" cannot run in a test. ${cause}`,
      ...(isSpent ? ["Its stub has no answer left in its list."] : []),
      `Stub it with factory.stub(${JSON.stringify(activity)}, { output: {} })${OTHER_WAYS.get(code)}.`,
    ].join("\n");
  }
}
