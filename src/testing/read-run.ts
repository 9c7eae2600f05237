// Turns a run's stored records into plain data. ADF's own records leave out too much: skips, items, variables.
import { activityRunRecord, isListed, pipelineRunRecord } from "../engine/queries/records.ts";
import { requireRun } from "../engine/runs/run-head.ts";
import { Snapshots } from "../engine/snapshots.ts";
import type { Store } from "../engine/storage/store.ts";
import { runPartition } from "../engine/storage/subjects.ts";
import * as model from "../pipelines/model.ts";
import type { Node, Plan } from "../pipelines/plan.ts";
import * as keys from "../pipelines/record-keys.ts";
import { MASK } from "../pipelines/redaction.ts";
import { Variables } from "../pipelines/variables.ts";
import type { Value } from "../values/value.ts";
import { timeText, toData } from "./conversions.ts";
import type { ActivityRun, Attempt, Data, DataObject, Failure, Iteration, Run, Timing } from "./results.ts";

/** `childrenOf` gives the ids of the runs that a run has started. */
export async function readRun(
  store: Store,
  runId: string,
  childrenOf: (runId: string) => string[],
): Promise<Run> {
  const { request, header } = await requireRun(store, runId);
  const { status, startedAtMs, updatedAtMs, error } = header.progress;
  const partition = runPartition(runId);
  // The salt matters only to an attempt that needs its secrets back.
  const { plan } = await new Snapshots(store, "").load(request.snapshotId);
  const activities = await store.under<model.ActivityRun>(partition, keys.ACTIVITIES);
  const items = await store.under<Value[]>(partition, keys.ITEMS);
  const returned = await store.get<model.StoredVariable>(partition, keys.RETURN_VALUE_KEY);
  return {
    id: runId,
    pipeline: request.pipelineName,
    status,
    outcome: error ? `${status}: ${error.message}` : status,
    error: failureOf(error),
    trigger: ["Manual", "PipelineActivity"].includes(request.invoker.type) ? null : request.invoker.name,
    ...timingOf(startedAtMs, model.hasEnded(status) ? updatedAtMs : undefined),
    parameters: parametersOf(request, header.progress),
    variables: await variablesOf(store, partition, plan),
    returnValue: returned ? shown(returned.record) : null,
    activities: new Frames(request, activities, items).activities(keys.ROOT_FRAME, plan.topLevel),
    children: await Promise.all(childrenOf(runId).map((child) => readRun(store, child, childrenOf))),
  };
}

function failureOf(error: model.Failure | undefined): Failure | null {
  return error ? { code: error.errorCode, message: error.message } : null;
}

function timingOf(startMs: number | undefined, endMs: number | undefined): Timing {
  return {
    startedAt: startMs === undefined ? null : timeText(startMs),
    endedAt: endMs === undefined ? null : timeText(endMs),
    durationMs: startMs === undefined || endMs === undefined ? null : endMs - startMs,
  };
}

function shown({ value, secure }: model.StoredVariable): Data {
  return secure ? MASK : toData(value);
}

function parametersOf(request: model.RunRequest, progress: model.RunProgress): DataObject {
  const texts = Object.entries(pipelineRunRecord(request, progress).parameters);
  return Object.fromEntries(
    texts.map(([name, text]) => [
      name,
      text.includes(MASK) ? text : toData(request.parameters[name] ?? null),
    ]),
  );
}

async function variablesOf(store: Store, partition: string, { pipeline }: Plan): Promise<DataObject> {
  const stored = await store.under<model.StoredVariable>(partition, keys.VARIABLES);
  const variables = new Variables(pipeline.variables, stored);
  return Object.fromEntries(pipeline.variables.map(({ name }) => [name, shown(variables.read(name))]));
}

type Rows<T> = { key: string; record: T }[];

/** The activities of a run's top level, and of each iteration. */
class Frames {
  readonly #request: model.RunRequest;
  readonly #runs: Map<string, model.ActivityRun>;
  readonly #items: Map<string, Value[]>;
  readonly #frameIds: Set<string>;

  constructor(request: model.RunRequest, runs: Rows<model.ActivityRun>, items: Rows<Value[]>) {
    this.#request = request;
    this.#runs = new Map(runs.map(({ key, record }) => [key, record]));
    this.#items = new Map(items.map(({ key, record }) => [key, record]));
    this.#frameIds = new Set(runs.map(({ key }) => keys.readActivityKey(key).frameId));
  }

  activities(frameId: string, nodes: Node[]): Record<string, ActivityRun> {
    return Object.fromEntries(this.#entries(frameId, nodes, "NotRun"));
  }

  #entries(frameId: string, nodes: Node[], ifAbsent: "NotRun" | "Skipped"): [string, ActivityRun][] {
    return nodes.flatMap((node) => {
      const key = keys.activityKey(frameId, node.index);
      const run = this.#runs.get(key);
      const inner = [...node.branches.values()].flat();
      const loops = node.control?.loops !== undefined;
      const attempts = run ? this.#attempts(key, run) : [];
      // In the pause before a retry, the latest attempt has ended but the activity has not.
      const latest = attempts.at(-1) ?? {
        input: null,
        output: null,
        error: null,
        warnings: [],
        ...timingOf(undefined, undefined),
      };
      const own: ActivityRun = {
        type: node.activity.type,
        ...latest,
        status: run?.status ?? ifAbsent,
        attempts,
        iterations: loops && run ? this.#iterations(key, run, inner) : [],
        reused: run?.reused === true,
      };
      const isOver = run ? run.endedAtMs !== undefined && run.status !== "Cancelled" : ifAbsent === "Skipped";
      return [
        [node.name, own],
        ...(loops ? [] : this.#entries(frameId, inner, isOver ? "Skipped" : "NotRun")),
      ];
    });
  }

  #attempts(key: string, latest: model.ActivityRun): Attempt[] {
    const past = Array.from(
      { length: latest.attempt - 1 },
      (_, index) => this.#runs.get(keys.pastAttemptKey(key, index + 1)) ?? [],
    );
    return [...past.flat(), latest].filter(isListed).map((run) => {
      const { input, output, warnings } = activityRunRecord(this.#request, key, run);
      const timing = timingOf(run.startedAtMs, run.endedAtMs);
      return {
        status: run.status,
        input: toData(input),
        output: toData(output),
        error: failureOf(run.error),
        warnings,
        ...timing,
      };
    });
  }

  #iterations(key: string, loop: model.ActivityRun, nodes: Node[]): Iteration[] {
    const items = this.#items.get(keys.itemsKey(key));
    const iterations: Iteration[] = [];
    for (let index = 0; ; index++) {
      const frameId = keys.iterationFrameId(key, index);
      if (items ? index === items.length : !this.#frameIds.has(frameId)) return iterations;
      const item = items && loop.secureInput ? MASK : toData(items?.[index] ?? null);
      iterations.push({ item, activities: this.activities(frameId, nodes) });
    }
  }
}
