// What the page of one run asks for. Each answer costs what it shows, however long the run or large its values.
import type { Plan } from "../../../pipelines/plan.ts";
import { loopsAround, readActivityKey, ROOT_FRAME } from "../../../pipelines/record-keys.ts";
import { UserError } from "../../../values/errors.ts";
import { formatInstant } from "../../../values/timestamp.ts";
import type { Value } from "../../../values/value.ts";
import { requireRun } from "../../runs/run-head.ts";
import type { Runtime } from "../../runtime.ts";
import type { Store } from "../../storage/store.ts";
import { recordOf } from "../pipeline-runs.ts";
import { activityRunRecord, type PipelineRunRecord } from "../records.ts";
import { type Cause, causeOf } from "./cause.ts";
import { contextOf, type RunContext, type RunWait, waitOf } from "./context.ts";
import { ItemReader, wholeItems } from "./items.ts";
import { type IterationPage, iterationsOf, type IterationStatus } from "./iterations.ts";
import { type Outline, outlineOf } from "./outline.ts";
import {
  type ActivityDetail,
  type DefinitionMask,
  detailOf,
  readParameters,
  readReturnValue,
  readVariable,
  show,
  SHOWN_APPENDS,
  type ShownValue,
} from "./shown-values.ts";
import { type ActivitySummary, summariesOf } from "./summaries.ts";
import { ViewedRun } from "./viewed-run.ts";

export interface FrameView {
  /** The iterations that it is inside of, outermost first. */
  loops: { name: string; key: string; iteration: number; frame: string }[];
  activities: ActivitySummary[];
}

export interface RunView extends FrameView {
  run: Omit<PipelineRunRecord, "parameters" | "annotations" | "isLatest">;
  hasParameters: boolean;
  /** By the server's clock, for the length of what is still going. */
  now: string;
  /** For a rerun that keeps earlier results. */
  recovery?: { referenceRunId: string; startActivity?: string };
  /** For a child run: where in its parent it was started. */
  callerFrame?: string;
  cause?: Cause;
  wait?: RunWait;
}

export interface RunValues {
  parameters: ({ name: string } & ShownValue)[];
  variables: ({ name: string } & ShownValue)[];
  returnValue?: ShownValue;
}

export const VALUE_KINDS = [
  "input",
  "output",
  "userProperties",
  "items",
  "parameter",
  "variable",
  "returnValue",
] as const;
export type ValueKind = (typeof VALUE_KINDS)[number];

const SHOWN_NAMED_CHARS = 2000;

export class RunViews {
  readonly #runtime: Runtime;
  readonly #abridged: Store;
  readonly #items: ItemReader;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#abridged = runtime.store.abridged();
    this.#items = new ItemReader(runtime.store);
  }

  /** Of the definition that the run started with. */
  async outline(runId: string): Promise<Outline> {
    const { pipeline } = await this.#planOf(await this.#open(runId));
    return { activities: outlineOf(pipeline.activities) };
  }

  async view(runId: string): Promise<RunView> {
    const viewed = await this.#open(runId);
    const [frame, cause, wait] = await Promise.all([
      this.#frame(viewed, ROOT_FRAME),
      causeOf(viewed),
      waitOf(viewed),
    ]);
    const { request } = viewed.head;
    const record = recordOf({ ...viewed.head, request: { ...request, parameters: {} } });
    const run = Object.assign(record, { parameters: undefined, annotations: undefined, isLatest: undefined });
    return {
      ...frame,
      run,
      now: formatInstant(this.#runtime.clock.now()),
      hasParameters: Object.keys(request.parameters).length > 0,
      recovery: request.recovery,
      callerFrame: request.parent && readActivityKey(request.parent.activityKey).frameId,
      cause,
      wait,
    };
  }

  async frame(runId: string, frameId: string): Promise<FrameView> {
    return this.#frame(await this.#open(runId), frameId);
  }

  async context(runId: string): Promise<RunContext> {
    return contextOf(await this.#open(runId));
  }

  async iterations(
    runId: string,
    loopKey: string,
    from: number,
    status?: IterationStatus,
  ): Promise<IterationPage> {
    return iterationsOf(await this.#open(runId), loopKey, from, status);
  }

  async items(runId: string, loopKey: string, iterations: number[]): Promise<(ShownValue | null)[]> {
    return this.#items.itemsOf(await this.#open(runId), loopKey, iterations);
  }

  async activity(runId: string, key: string): Promise<ActivityDetail> {
    return detailOf(await this.#open(runId), key);
  }

  async values(runId: string, mask: DefinitionMask): Promise<RunValues> {
    const viewed = await this.#open(runId);
    const { pipeline } = await this.#planOf(viewed);
    const variables = pipeline.variables.map(async (declaration, position) => {
      const read = await readVariable(viewed, declaration, position, mask, SHOWN_APPENDS);
      return { name: declaration.name, ...show(read, SHOWN_NAMED_CHARS) };
    });
    const [parameters, shownVariables, returned] = await Promise.all([
      readParameters(viewed),
      Promise.all(variables),
      readReturnValue(viewed),
    ]);
    return {
      parameters: [...parameters].map(([name, read]) => ({
        name,
        ...show(read, SHOWN_NAMED_CHARS),
      })),
      variables: shownVariables,
      returnValue: returned && show(returned),
    };
  }

  /** `of` is an activity run's key, or the name of a parameter or a variable. */
  async whole(runId: string, kind: ValueKind, of: string, mask: DefinitionMask): Promise<Value> {
    const value = await this.#readWhole(await this.#open(runId, this.#runtime.store), kind, of, mask);
    if (value !== undefined) return value;
    throw new UserError("ValueNotFound", `The run has no such ${kind}.`);
  }

  async #readWhole(
    viewed: ViewedRun,
    kind: ValueKind,
    of: string,
    mask: DefinitionMask,
  ): Promise<Value | undefined> {
    const { request } = viewed.head;
    if (kind === "items") return wholeItems(viewed, of);
    if (kind === "parameter") return (await readParameters(viewed)).get(of)?.value;
    if (kind === "returnValue") return (await readReturnValue(viewed))?.value;
    if (kind !== "variable") return activityRunRecord(request, of, (await viewed.activity(of)).record)[kind];
    const { variables } = (await this.#planOf(viewed)).pipeline;
    const position = variables.findIndex(({ name }) => name === of);
    const declaration = variables[position];
    return declaration && (await readVariable(viewed, declaration, position, mask)).value;
  }

  async #frame(viewed: ViewedRun, frameId: string): Promise<FrameView> {
    const loops = loopsAround(frameId).map(async ({ loopKey: key, iteration, frameId: frame }) => {
      const { name, tally } = (await viewed.activity(key)).record;
      if (iteration < (tally?.opened ?? 0)) return { name, key, iteration, frame };
      throw new UserError("IterationNotFound", `"${name}" has not begun an iteration ${iteration + 1}.`);
    });
    const summaries = this.#planOf(viewed).then((plan) => summariesOf(viewed, plan, frameId));
    const [around, activities] = await Promise.all([Promise.all(loops), summaries]);
    return { loops: around, activities };
  }

  async #open(runId: string, store = this.#abridged): Promise<ViewedRun> {
    return new ViewedRun(store, await requireRun(store, runId));
  }

  async #planOf({ head }: ViewedRun): Promise<Plan> {
    return (await this.#runtime.snapshots.load(head.request.snapshotId)).plan;
  }
}
