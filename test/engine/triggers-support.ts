// Triggers on the virtual clock, which starts at 2026-01-01T00:00:00Z.
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { LAKE_ID } from "../functions/app.ts";
import { declare, pipeline, pipelineReference, trigger } from "../support/definitions.ts";
import { deploymentOf, startTestEngine, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const CREATED = "Microsoft.Storage.BlobCreated";

/** Hours from the clock's start, so `at(-3)` is 21:00 the evening before. */
export const at = (hours: number) => Date.parse("2026-01-01T00:00:00Z") + hours * HOUR;
export const iso = (hours: number) => new Date(at(hours)).toISOString();

/** A pipeline with the parameters `label` and `failures`, whose one activity takes `seconds`. */
export function job(name = "Job", seconds = 0) {
  const parameters = { ...declare({ label: "String" }), failures: { type: "Int", defaultValue: 0 } };
  return pipeline(name, [work("Work", { seconds, failures: "@pipeline().parameters.failures" })], {
    parameters,
  });
}

export function brokenJob(name = "Job") {
  return pipeline(name, [work("Work", {}, { after: "Nothing" })]);
}

/** Labels its runs `HH:mm`. */
export function schedule(recurrence = {}, name = "T", target = "Job") {
  const settings = { frequency: "Hour", interval: 1, startTime: "2025-06-01T00:30:00Z", ...recurrence };
  const label = "@formatDateTime(trigger().scheduledTime, 'HH:mm')";
  return trigger(name, "ScheduleTrigger", { recurrence: settings }, target, { label });
}

/** Three hourly windows are due at the start. Labels its runs `HH-HH`. */
export function windows(settings = {}, parameters = {}, name = "T") {
  const all = {
    frequency: "Hour",
    interval: 1,
    startTime: "2025-12-31T21:00:00Z",
    maxConcurrency: 1,
    ...settings,
  };
  const hour = (edge: string) => `@{formatDateTime(trigger().outputs.window${edge}Time, 'HH')}`;
  return trigger(name, "TumblingWindowTrigger", all, "Job", {
    label: `${hour("Start")}-${hour("End")}`,
    ...parameters,
  });
}

export function withProperties(resource, properties: object) {
  return { ...resource, properties: { ...resource.properties, ...properties } };
}

export function failsAt(hour: string) {
  return { failures: `@if(contains(trigger().outputs.windowStartTime, 'T${hour}'), 1, 0)` };
}

/** A `dependsOn` entry: on the named trigger, or with no name on the trigger itself. */
export function on(referenceName: string | undefined, offset?: string, size?: string) {
  if (referenceName === undefined)
    return { type: "SelfDependencyTumblingWindowTriggerReference", offset, size };
  const referenceTrigger = { referenceName, type: "TriggerReference" };
  return { type: "TumblingWindowTriggerDependencyReference", referenceTrigger, offset, size };
}

export function starting(resource, targets: string[], parameters: object) {
  const pipelines = targets.map((target) => ({ pipelineReference: pipelineReference(target), parameters }));
  return withProperties(resource, { pipelines });
}

export function onBlobs(settings = {}, name = "T", targets = ["Job"], label = "@triggerBody().fileName") {
  const all = { scope: LAKE_ID, events: [CREATED], blobPathBeginsWith: "/in/", ...settings };
  return starting(trigger(name, "BlobEventsTrigger", all, ""), targets, { label });
}

/** Gives each matching trigger's outcome. */
export async function send({ triggers, clock }, name: string, fields = {}) {
  const blob = { account: "lake", container: "in", name, url: "", size: 1 };
  const event = { kind: "created", ...blob, version: "1", occurredAtMs: clock.now(), ...fields };
  return (await triggers.acceptEvent(event)).map(({ outcome }) => outcome);
}

export const stopped = (resource) => withProperties(resource, { runtimeState: "Stopped" });

/** `overrides` are the engine's options, and also take `settings` for millrace.json and `publish`. */
export async function startTriggers(triggers: unknown[], pipelines: unknown[] = [job()], overrides = {}) {
  const clock = overrides.clock ?? new VirtualClock();
  const counted = { calls: 0 };
  const stored = overrides.backend ?? createMemoryBackend(clock);
  const backend = withFaults(stored, () => void counted.calls++);
  const deploy = (resources) => ({ ...deploymentOf(resources), publish: overrides.publish });
  let deployment = deploy({ pipelines, triggers, settings: overrides.settings });
  const options = { idleMs: 10_000, deployment: () => deployment, ...overrides, clock, backend };
  const test = await startTestEngine({}, options);
  await clock.pass(0);

  return {
    ...test,
    triggers: test.engine.triggers,
    timetables: test.engine.triggers.timetables,
    counted,
    /** One trigger's pipeline runs as `label@minute status`, by when they started. */
    async timeline(name = "T") {
      const runs = (await test.pipelineRuns())
        .filter(({ invokedBy }) => invokedBy.name === name)
        .map(({ parameters: { label }, runStart, status }) => ({ label, status, atMs: Date.parse(runStart) }))
        .sort((a, b) => a.atMs - b.atMs || a.label.localeCompare(b.label));
      return runs.map(({ label, atMs, status }) =>
        `${label}@${(atMs - at(0)) / MINUTE} ${status}`.replace(" Succeeded", ""),
      );
    },
    /** What the windows route gives between two times, which are as for `at`. */
    firings: async (name: string, from: number, to: number) =>
      (await test.engine.triggers.timetables.firings(name, at(from), at(to), 10_000)).value,
    backfill: (from: number, to: number, which = "missing", concurrency?: number, name = "T") =>
      test.engine.triggers.timetables.backfill(name, { fromMs: at(from), toMs: at(to), which, concurrency }),
    /** Of the pipeline runs, in order of creation where the clock tells them apart. */
    labels: async () => (await test.pipelineRuns()).map(({ parameters }) => parameters.label),
    statuses: async () => (await test.triggerRuns()).map(({ status }) => status),
    async edit(editedTriggers: unknown[], editedPipelines = pipelines, settings = overrides.settings) {
      deployment = deploy({ pipelines: editedPipelines, triggers: editedTriggers, settings });
      await test.engine.tick();
      await clock.pass(0);
    },
    /** Nothing runs for `outageMs`. Then a new worker takes over the same state. */
    async restart(outageMs = 0, editedTriggers = triggers, options = {}) {
      await clock.during(test.worker.stop(0));
      clock.jump(outageMs);
      return startTriggers(editedTriggers, pipelines, { ...overrides, ...options, clock, backend: stored });
    },
  };
}
