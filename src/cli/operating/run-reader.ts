// Reads a run and its children through the API, again and again, and tells a listener what is new.
import type { Progress } from "../../copy/attempt.ts";
import type { Page } from "../../engine/queries/filters.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import { dig } from "../../values/value.ts";
import { isFailure } from "../runs/executions.ts";
import type { Nesting } from "../runs/nesting.ts";
import { type RunListener, RunTree } from "../runs/tree.ts";
import type { Client } from "./client.ts";
import { activityRoute, getNesting, getRunIfStored, getView } from "./run-calls.ts";

const FIRST_PAGE = "";
/** Of the children that one activity starts: how many are read for each way of ending, and followed at once. */
const CHILDREN_READ = 10;

/** What the readers of one run and its children share. */
interface Reading {
  client: Client;
  listener: RunListener;
  /** Filled before the listener hears of a run of that pipeline. */
  nestings: Map<string, Nesting>;
}

/** An empty tree for a run, and a way to make a reader that fills it, or fills a listener in front of it. */
export function treeToRead(
  client: Client,
  runId: string,
): { tree: RunTree; readerFor: (listener: RunListener) => RunReader } {
  const nestings = new Map<string, Nesting>();
  return {
    tree: new RunTree(runId, (name) => nestings.get(name), true),
    readerFor: (listener) => new RunReader({ client, listener, nestings }, runId),
  };
}

class RunReader {
  readonly #reading: Reading;
  readonly #runId: string;
  readonly #childCounts: Map<string, number>;
  readonly #ended = new Set<string>();
  /** Activity runs in progress, with the token of their page. No other page but the last has to be read again. */
  readonly #open = new Map<string, string>();
  readonly #children = new Map<string, { reader: RunReader; kind: string }>();
  readonly #readChildIds = new Set<string>();
  /** Containers that have ended. They are listed before what is inside them, and told after it. */
  #heldBack: ActivityRunRecord[] = [];
  #lastPage = FIRST_PAGE;
  #toldStatus: PipelineRunRecord["status"] | undefined;
  #hasFailures = false;

  constructor(reading: Reading, runId: string, childCounts = new Map<string, number>()) {
    this.#reading = reading;
    this.#runId = runId;
    this.#childCounts = childCounts;
  }

  /** Undefined if the run is not stored. Once it gives one that has ended, there is no more to read. */
  async read(): Promise<PipelineRunRecord | undefined> {
    const { client, listener, nestings } = this.#reading;
    const run = await getRunIfStored(client, this.#runId);
    if (!run) return undefined;
    const { pipelineName, runEnd } = run;
    if (!nestings.has(pipelineName)) nestings.set(pipelineName, await getNesting(client, this.#runId));

    const isFirst = this.#toldStatus === undefined;
    // A short run may have begun and ended since the last look. One that was cancelled may never have begun.
    const beforeEnd = (run.status === "Cancelled" && this.#toldStatus) || "InProgress";
    const status = runEnd === null ? run.status : beforeEnd;
    if (status !== this.#toldStatus) {
      const message = (status === "Queued" && (await getView(client, this.#runId)).wait?.reason) || "";
      listener.pipelineRun({ ...run, status, message, runEnd: null, durationInMs: null });
    }
    this.#toldStatus = status;
    // A retry is listed only once it begins, and then where its pause began, on a page that may have been passed.
    if (runEnd !== null && !isFirst && this.#hasFailures) this.#lastPage = FIRST_PAGE;
    await this.#readPages();
    for (const childId of this.#children.keys()) await this.#readChild(childId);
    this.#release(() => true);
    if (runEnd !== null) listener.pipelineRun(run);
    return run;
  }

  async #readPages(): Promise<void> {
    const lastPage = this.#lastPage;
    for (const token of new Set(this.#open.values())) if (token !== lastPage) await this.#readPage(token);
    for (let next = await this.#readPage(lastPage); next; next = await this.#readPage(next))
      this.#lastPage = next;
  }

  /** Gives the token of the next. */
  async #readPage(token: string): Promise<string | undefined> {
    const body = { continuationToken: token || undefined };
    const page = await this.#reading.client.post<Page<ActivityRunRecord>>(activityRoute(this.#runId), body);
    // One that is no longer here has been pushed on to the next page.
    for (const [id, at] of this.#open) if (at === token) this.#open.set(id, page.continuationToken ?? token);
    for (const record of page.value)
      if (!this.#ended.has(record.activityRunId)) await this.#note(record, token);
    return page.continuationToken;
  }

  async #note(record: ActivityRunRecord, token: string): Promise<void> {
    const { listener, nestings } = this.#reading;
    const { activityRunId, activityRunStart, activityRunEnd, output, status } = record;
    const { activity, containers = [] } = nestings.get(record.pipelineName)?.get(record.activityName) ?? {};
    this.#release(
      (held) =>
        (held.activityRunEnd ?? "") <= activityRunStart &&
        !containers.some(({ name }) => name === held.activityName),
    );
    await this.#noteChildOf(record);
    if (activityRunEnd === null) {
      this.#open.set(activityRunId, token);
      listener.activityRun(record);
      if (typeof dig(output, "throughput") === "number")
        listener.activityProgress(activityRunId, output as unknown as Progress);
      return;
    }
    this.#open.delete(activityRunId);
    this.#ended.add(activityRunId);
    this.#hasFailures ||= isFailure(status);
    if (activity?.branches.length) this.#heldBack.unshift(record);
    else listener.activityRun(record);
  }

  #release(isDue: (held: ActivityRunRecord) => boolean): void {
    for (const held of this.#heldBack.filter(isDue)) this.#reading.listener.activityRun(held);
    this.#heldBack = this.#heldBack.filter((held) => !isDue(held));
  }

  async #noteChildOf({
    activityType,
    pipelineName,
    activityName,
    status,
    output,
  }: ActivityRunRecord): Promise<void> {
    const childId = /^ExecutePipeline$/i.test(activityType) && dig(output, "pipelineRunId");
    if (typeof childId !== "string" || this.#readChildIds.has(childId)) return;
    if (!this.#children.has(childId)) {
      const kind = JSON.stringify([pipelineName, activityName, status]);
      const count = this.#childCounts.get(kind) ?? 0;
      if (count >= CHILDREN_READ) return;
      this.#childCounts.set(kind, count + 1);
      const reader = new RunReader(this.#reading, childId, this.#childCounts);
      this.#children.set(childId, { reader, kind: status === "InProgress" ? kind : "" });
    }
    // The child's lines come before those of the call's end.
    if (status !== "InProgress") await this.#readChild(childId);
  }

  async #readChild(childId: string): Promise<void> {
    const child = this.#children.get(childId);
    if (!(await child?.reader.read())?.runEnd || !child) return;
    this.#children.delete(childId);
    this.#readChildIds.add(childId);
    // That frees a place among those that are followed.
    if (child.kind) this.#childCounts.set(child.kind, (this.#childCounts.get(child.kind) ?? 1) - 1);
  }
}
