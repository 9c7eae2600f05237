// A run and its children, folded by their definitions: a loop of 100,000 iterations has as many nodes as a loop of one.
import type { Progress } from "../../copy/attempt.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import { dig } from "../../values/value.ts";
import { type Trace, traceOf } from "../../engine/queries/failure-trace.ts";
import { type Execution, executionOfActivity, executionOfRun } from "./executions.ts";
import type { Nestings } from "./nesting.ts";
import { TreeNode } from "./tree-node.ts";

/** A long message is cut shorter each time that it is passed on. */
const COMPARED_CHARS = 1000;

/** Hears of a run before its activities, and of each ending once. A queued run's message says what it waits for. */
export interface RunListener {
  pipelineRun(record: PipelineRunRecord): void;
  activityRun(record: ActivityRunRecord): void;
  activityProgress(activityRunId: string, progress: Progress): void;
}

export interface Cause extends Trace {
  /** Of the last activity in `path`, if it has been seen. */
  execution?: Pick<Execution, "runId" | "iteration" | "errorCode" | "message">;
}

export class RunTree implements RunListener {
  readonly runId: string;
  readonly nestings: Nestings;
  /** Whether it may be told of only some of the child runs that a loop starts. */
  readonly samplesChildren: boolean;
  root: TreeNode | undefined;
  readonly #runs = new Map<string, TreeNode>();
  readonly #running = new Map<string, Execution>();

  constructor(runId: string, nestings: Nestings, samplesChildren = false) {
    this.runId = runId;
    this.nestings = nestings;
    this.samplesChildren = samplesChildren;
  }

  has(runId: string): boolean {
    return this.#runs.has(runId);
  }

  pipelineRun(record: PipelineRunRecord): void {
    const { runId, pipelineName, invokedBy } = record;
    const parent = this.#runs.get(invokedBy.pipelineRunId ?? "");
    const node =
      runId === this.runId
        ? (this.root ??= new TreeNode(pipelineName))
        : parent && this.#pathTo(parent, invokedBy.name, "ExecutePipeline").node.child(pipelineName);
    if (!node) return;
    this.#runs.set(runId, node);
    node.note(runId, executionOfRun(record));
  }

  activityRun(record: ActivityRunRecord): void {
    const { activityRunId, pipelineRunId, activityName, activityType, iterationHash, input } = record;
    const run = this.#runs.get(pipelineRunId);
    if (!run) return;
    const { node, loops } = this.#pathTo(run, activityName, activityType);
    const execution = executionOfActivity(record);
    node.note(pipelineRunId + iterationHash, execution);
    if (execution.durationInMs === null) this.#running.set(activityRunId, execution);
    else this.#running.delete(activityRunId);

    for (const [at, loop] of loops.entries())
      loop.reached = Math.max(loop.reached, execution.iteration[at] ?? 0);
    const itemCount = /^ForEach$/i.test(activityType) && dig(input, "ItemsCount");
    if (typeof itemCount === "number") node.itemCount = itemCount;
  }

  activityProgress(activityRunId: string, progress: Progress): void {
    const execution = this.#running.get(activityRunId);
    if (execution) execution.progress = progress;
  }

  /** Follows the run's message down to the activity that first gave it, through containers and child runs. */
  causeOf(run: PipelineRunRecord): Cause {
    const trace = traceOf(run.message);
    let nodes = this.root ? [this.root] : [];
    for (const name of trace.path) {
      const called = nodes.flatMap(({ children }) => [...children.values()].filter(({ type }) => !type));
      nodes = [...nodes, ...called].flatMap(({ children }) => children.get(name) ?? []);
    }
    const failures = trace.path.length === 0 ? [] : nodes.flatMap(({ failed }) => [...failed.values()]);
    const execution = failures.find(({ message }) =>
      trace.message.startsWith(message.slice(0, COMPARED_CHARS)),
    );
    return { ...trace, execution };
  }

  #pathTo(run: TreeNode, name: string, type: string): { node: TreeNode; loops: TreeNode[] } {
    const loops: TreeNode[] = [];
    let node = run;
    for (const container of this.nestings(run.name)?.get(name)?.containers ?? []) {
      node = node.child(container.name, container.type);
      if (container.loops) loops.push(node);
    }
    return { node: node.child(name, type), loops };
  }
}
