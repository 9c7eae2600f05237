// A seed's factory, and what people and services ask of it. Each seed leaves out about half of the features,
// so that those it has meet each other often.
import { activity, declare, pipeline, pipelineReference, trigger } from "../support/definitions.ts";
import { work } from "../support/test-engine.ts";
import type { Dice } from "./dice.ts";
import { randomPipeline, widePipeline } from "./pipelines.ts";
import { CONNECTION_SECRET } from "./work.ts";

export const START_MS = Date.parse("2026-01-01T00:00:00Z");
export const MINUTE_MS = 60_000;

/** The share of seeds that have each. */
const FEATURES = {
  ...{ forEach: 0.5, until: 0.4, if: 0.4, switch: 0.4, wait: 0.5, setVariable: 0.5, call: 0.6, wide: 0.04 },
  ...{ failures: 0.6, retries: 0.5, timeouts: 0.3, concurrency: 0.5, callbacks: 0.3, moves: 0.4, jobs: 0.4 },
  ...{ memory: 0.25, largeOutputs: 0.1, exactValues: 0.3, secrets: 0.2, notices: 0.25 },
  ...{ windows: 0.4, dependents: 0.4, schedule: 0.25, events: 0.3, batches: 0.2, chain: 0.2 },
  ...{ backfill: 0.15, reruns: 0.5, stops: 0.3, drain: 0.15, retention: 0.08 },
};
/** With any of these, faults may change what happens and not only when. */
const UNSAFE_FEATURES = { unrepeatable: 0.8, cancels: 0.6, windowCommands: 0.5 };

export type Mix = Record<keyof typeof FEATURES | keyof typeof UNSAFE_FEATURES | "isSafe", boolean>;
export type Workload = ReturnType<typeof workloadOf>;

export function workloadOf(dice: Dice, given: Partial<Mix> = {}) {
  const { between, chance, pick } = dice;
  const isSafe = given.isSafe ?? chance(0.45);
  const rolled = Object.entries({ ...FEATURES, ...(!isSafe && UNSAFE_FEATURES) });
  const mix = {
    ...Object.fromEntries(rolled.map(([name, share]) => [name, chance(share)])),
    isSafe,
    ...given,
  };

  const pipelines = [randomPipeline(dice, mix, "Leaf", [], false)];
  if (mix.call && chance(0.4)) pipelines.push(randomPipeline(dice, mix, "Middle", ["Leaf"], false));
  const callees = pipelines.map(({ name }) => name);
  const roots = ["First", "Second"].slice(0, between(1, 2));
  pipelines.push(...roots.map((name) => randomPipeline(dice, mix, name, callees, true)));
  const manual = Array.from({ length: between(2, 3) }, () => pick(roots));
  if (mix.wide) manual.push(pipelines[pipelines.push(widePipeline("Wide", mix)) - 1].name);

  const triggers = [];
  /** The triggers that have a timetable, each with how many firings it owes. */
  const timed = [];
  const iso = (minutes: number) => new Date(START_MS + minutes * MINUTE_MS).toISOString();
  const [from, to] = [-between(1, 2), between(0, 1)];
  function addWindows(name: string, target: string, upstream?: string) {
    const rules = { maxConcurrency: between(1, 3), followsItself: chance(0.3), upstream };
    const dependsOn = [
      rules.followsItself && { type: "SelfDependencyTumblingWindowTriggerReference", offset: "-00:01:00" },
      upstream && {
        type: "TumblingWindowTriggerDependencyReference",
        referenceTrigger: { referenceName: upstream },
      },
    ].filter(Boolean);
    const retryPolicy = { count: mix.retries ? between(0, 1) : 0, intervalInSeconds: 30 };
    const span = { frequency: "Minute", interval: 1, startTime: iso(from), endTime: iso(to) };
    const settings = { ...span, maxConcurrency: rules.maxConcurrency, dependsOn, retryPolicy };
    triggers.push(trigger(name, "TumblingWindowTrigger", settings, target, keyedByTime(name)));
    timed.push({
      name,
      fromMs: Date.parse(iso(from)),
      toMs: Date.parse(iso(to)),
      count: to - from,
      ...rules,
    });
  }
  if (mix.windows) addWindows("Windows", pick(roots));
  if (mix.windows && mix.dependents) addWindows("Dependent", "Leaf", "Windows");
  if (mix.backfill) {
    addWindows("Idle", "Leaf");
    triggers.at(-1).properties.runtimeState = "Stopped";
  }
  if (mix.schedule) {
    const recurrence = { frequency: "Minute", interval: 1, startTime: iso(0.25), endTime: iso(1.5) };
    triggers.push(
      trigger("Schedule", "ScheduleTrigger", { recurrence }, pick(roots), keyedByTime("Schedule")),
    );
    timed.push({ name: "Schedule", fromMs: START_MS, toMs: Date.parse(iso(1.5)), count: 2 });
  }

  const drop = { events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/in/blobs/" };
  const settings = { triggers: {}, notifications: [] };
  if (mix.events)
    triggers.push(
      trigger("Drop", "BlobEventsTrigger", drop, pick(roots), { key: "@triggerBody().fileName" }),
    );
  if (mix.batches) {
    const take = work("Take", { label: "Batch/@{item().fileName}" });
    const each = activity("Each", "ForEach", { items: "@pipeline().parameters.files", activities: [take] });
    pipelines.push(pipeline("Batch", [each], { parameters: declare({ files: "Array" }) }));
    triggers.push(trigger("Burst", "BlobEventsTrigger", drop, "Batch", { files: "@triggerBody().files" }));
    settings.triggers.Burst = { batch: { maxFiles: between(2, 3), maxWaitSeconds: 15 } };
  }
  if (mix.chain) {
    const follows = { dependsOn: [pipelineReference("First")], runDimension: "key" };
    const key = "after @{triggerBody().runDimension.key}";
    triggers.push(trigger("Chain", "ChainingTrigger", follows, "Leaf", { key }));
  }
  if (mix.notices) settings.notifications.push({ on: ["ended"], webhook: "http://127.0.0.1/unused" });

  const connectionString = `AccountName=lake;AccountKey=${CONNECTION_SECRET}`;
  const lake = {
    name: "Lake",
    properties: { type: "AzureBlobStorage", typeProperties: { connectionString } },
  };
  const files = Array.from({ length: mix.events || mix.batches ? between(1, 3) : 0 }, (_, n) => `${n}.csv`);
  const resources = { pipelines, triggers, settings, linkedServices: mix.secrets ? [lake] : [] };
  return { mix: mix as Mix, resources, manual, timed, files };
}

function keyedByTime(name: string) {
  return { key: `${name} @{trigger().scheduledTime}` };
}
