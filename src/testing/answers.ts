// What a stub's answer does to the attempt that it stands in for.
import { type ActivityContext, type ActivityInput, Suspension } from "../activities/activity.ts";
import { DEFAULT_WAIT_MS, webHook } from "../activities/web-hook.ts";
import { asKeyword } from "../definitions/fields.ts";
import { DEFAULT_TIMEOUT_MS, readTimeoutMs } from "../pipelines/policy.ts";
import { ActivityFailure, timedOut } from "../pipelines/results.ts";
import { property, type ValueObject } from "../values/value.ts";
import { checkKeys, durationMsOf, misuse, toValueObject } from "./conversions.ts";
import { PIPELINE_STUB } from "./pipeline-stub.ts";
import type { ActivityAnswer, PipelineAnswer } from "./stub-types.ts";

/** These keep their own time, so the engine sets them no deadline. */
const OWN_TIMEOUTS_MS = { WebHook: DEFAULT_WAIT_MS, Validation: DEFAULT_TIMEOUT_MS };

/** It is stored as the attempt's checkpoint while its time passes. */
export type CheckedAnswer = {
  takesMs: number;
  output: ValueObject;
  error: { code: string; message: string } | null;
  callback: ValueObject | null;
  timesOut?: true;
};

export function checkAnswer(given: unknown, type: string): CheckedAnswer {
  const own =
    type === PIPELINE_STUB
      ? ["returnValue"]
      : ["output", ...(asKeyword(type, ["WebHook"]) ? ["callback"] : [])];
  checkKeys(given, [...own, "error", "takes"], "a stub's answer");
  const { output, returnValue, callback, error, takes = {} } = given as ActivityAnswer & PipelineAnswer;
  if (callback && (output ?? error))
    throw misuse("An answer with a callback takes its output and error from that.");
  const failure = typeof error === "string" ? { message: error } : error;
  if (failure && typeof failure.message !== "string")
    throw misuse("Give a stub's error as text, or as { message, code }.");
  return {
    takesMs: durationMsOf(takes),
    output: toValueObject(output ?? returnValue ?? {}, `a stub's ${own[0]}`),
    error: failure ? { code: String(failure.code ?? "StubbedFailure"), message: failure.message } : null,
    callback: callback ? toValueObject(callback, "a stub's callback") : null,
  };
}

/** Undefined if the answer takes no time. */
export function waitFor(
  answer: CheckedAnswer,
  type: string,
  input: ActivityInput,
  nowMs: number,
): Suspension | undefined {
  if (answer.takesMs === 0) return undefined;
  const defaultMs = property(OWN_TIMEOUTS_MS, type);
  const limitMs = defaultMs
    ? (readTimeoutMs(property(input.typeProperties, "timeout")) ?? defaultMs)
    : Infinity;
  return answer.takesMs < limitMs
    ? new Suspension(nowMs + answer.takesMs, answer)
    : new Suspension(nowMs + limitMs, { ...answer, timesOut: true });
}

export async function conclude(
  { output, error, callback, timesOut }: CheckedAnswer,
  input: ActivityInput,
  context: ActivityContext,
): ReturnType<typeof webHook.run> {
  if (timesOut) throw timedOut("The stub takes longer than the activity's own time-out.");
  if (error) throw new ActivityFailure(error.code, error.message, { status: "Failed", output });
  return callback ? webHook.run(input, { ...context, callback }) : output;
}
