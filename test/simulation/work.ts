// The one activity type of the simulation, and the outside world that it acts on and that judges each act.
import { Relocation, Suspension } from "../../src/activities/activity.ts";
import { UserError } from "../../src/values/errors.ts";
import { parseJson, stringifyJson } from "../../src/values/json.ts";

export const EXACT_TEXT =
  '{"id":9223372036854775807,"price":12345678901234567890.1234567890,"at":"2026-01-01T00:00:00.1234567Z"}';
export const EXACT = parseJson(EXACT_TEXT);
export const CONNECTION_SECRET = "hush+connection";
export const INLINE_SECRET = "hush+inline";
/** The only one of the three that may be stored, for recovery. */
export const SECURE_ARGUMENT = "hush-argument";

/** Longer than any run may stand still, so a lost callback shows as a stuck run. */
const CALLBACK_WAIT_MS = 3 * 3600_000;

export function newOutside() {
  return {
    /** By activity run id: its latest execution, how often it took effect, and how far it has saved. */
    attempts: new Map(),
    /** By label. A later write replaces an earlier one, as with a file. */
    data: new Map<string, string>(),
    failedAttempts: new Map<string, Set<string>>(),
    /** The runs for which anything has begun. */
    busyRunIds: new Set<string>(),
  };
}

/** The type as one worker has it. */
export function workType(world, worker) {
  const { outside, witness, broken } = world;

  function begin(script, context) {
    const { activityRunId: id, pipelineRunId: runId } = context;
    if (script.exact !== undefined && stringifyJson(script.exact) !== EXACT_TEXT)
      broken("exact", `${script.label} was given ${stringifyJson(script.exact)}.`);
    if (script.password && (script.password !== INLINE_SECRET || script.argument !== SECURE_ARGUMENT))
      broken("secret", `${script.label} was not given its secrets.`);
    if (witness.beganAfterCancel(runId, id)) broken("cancel", `${script.label} began.`);
    if (world.isDrained) broken("drain", `${script.label} began.`);
    if (!outside.attempts.has(id))
      outside.attempts.set(id, { executions: 0, latest: 0, effects: 0, saved: 0, deleted: 0 });
    outside.busyRunIds.add(runId);
    return outside.attempts.get(id);
  }

  async function perform(script, context, attempt) {
    const { label, seconds = 0, kind } = script;
    const isJob = script.large === true && world.hasJobs;
    const holdsLease = () => witness.holds(worker, context.pipelineRunId, isJob);
    const execution = ++attempt.executions;
    // One that begins late, on a worker that has lost the run, is nobody's successor.
    if (holdsLease()) attempt.latest = execution;
    if (holdsLease() && (context.checkpoint?.stage ?? 0) < attempt.saved)
      broken("checkpoint", `${label} has lost its place.`);
    async function act(change: () => void) {
      await context.confirmLease();
      if (!holdsLease() || attempt.latest > execution) broken("lease", `${label} acted on ${worker.id}.`);
      change();
    }

    if (kind === "callback" && context.callback === undefined) {
      const token = (await context.callbackUrl()).split("/").at(-1);
      await act(() => world.callBack(token, { exact: script.exact }));
      return new Suspension(context.now() + CALLBACK_WAIT_MS, null);
    }
    if (kind === "move") await move(script, context, attempt, act);
    else await takeTime(seconds, context);
    failIfScripted(script, context);
    const value = `${script.value ?? ""}>${context.activityName}`;
    await act(() => {
      outside.data.set(label, value);
      if (++attempt.effects > 1 && script.repeatable === false)
        broken("blindRepeat", `${label} acted twice.`);
    });
    // The effect is there, and the engine cannot know yet.
    if (seconds > 1) await takeTime(1, context);
    const exact = kind === "callback" ? context.callback.exact : script.exact;
    return { value, exact, padding: script.padding && "x".repeat(script.padding) };
  }

  /** Lists files, merges them and deletes them. A restart that lost its place would merge only what is left. */
  async function move({ label, seconds, files: count }, context, attempt, act) {
    let place = context.checkpoint ?? { stage: 0 };
    async function save(more) {
      await context.saveCheckpoint((place = { ...place, ...more }));
      attempt.saved = Math.max(attempt.saved, place.stage);
    }
    context.reportProgress(() => ({ dataRead: place.stage, dataWritten: 0, throughput: 1 }));
    if (place.stage < 1) {
      const files = Array.from({ length: count - attempt.deleted }, (_, n) => `folder/source-file-${n}.csv`);
      await save({ stage: 1, files });
    }
    if (place.stage < 2) {
      await takeTime(seconds, context);
      await act(() => {
        if (attempt.deleted > 0 || place.files.length < count) broken("checkpoint", `${label} lost files.`);
      });
      await save({ stage: 2 });
    }
    await act(() => (attempt.deleted = Math.max(attempt.deleted, 1)));
    await takeTime(Math.min(seconds, 1), context);
    await act(() => (attempt.deleted = count));
  }

  /** Counted by attempt, so that a restart after a crash fails just as the first execution did. */
  function failIfScripted({ label, failures, failsAcrossRuns, password, argument }, context) {
    if (!failures) return;
    const key = failsAcrossRuns ? label : `${context.pipelineRunId} ${label}`;
    const failed = outside.failedAttempts.get(key) ?? new Set();
    outside.failedAttempts.set(key, failed);
    if (failed.size < failures) failed.add(context.activityRunId);
    if (!failed.has(context.activityRunId)) return;
    throw new UserError("WorkFailed", password ? `Refused ${password} and ${argument}.` : "Refused.");
  }

  function takeTime(seconds: number, { signal }) {
    if (seconds === 0) return undefined;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = () => (cancel(), reject(signal.reason));
      const cancel = worker.clock.after(seconds * 1000, () =>
        resolve(signal.removeEventListener("abort", abort)),
      );
      signal.addEventListener("abort", abort);
    });
  }

  return {
    type: "Work",
    summary: "Scripted work.",
    memoryMb: 1,
    isRepeatable: ({ typeProperties }) => typeProperties.repeatable !== false,
    inspect: () => [],
    async run({ typeProperties: script }, context) {
      const attempt = begin(script, context);
      if (script.password) context.linkedService({ referenceName: "Lake" });
      if (script.large && !context.isOnOwnWorker) return new Relocation();
      const go = () => perform(script, context, attempt);
      return script.memoryMb ? context.withMemory(script.memoryMb, go) : go();
    },
  };
}
