import type { ActivityRun } from "../../../pipelines/model.ts";
import { framePrefix } from "../../../pipelines/record-keys.ts";
import { UserError } from "../../../values/errors.ts";
import type { RunHead } from "../../runs/run-head.ts";
import type { Store, Stored } from "../../storage/store.ts";
import { runPartition } from "../../storage/subjects.ts";
import { asOfRunEnd } from "../records.ts";

export type ActivityRow = Stored<ActivityRun>;

/** Callers give keys, and must reach no other kind of record by one. */
const ACTIVITY_KEY = /^a\|[\d.-]{0,400}(?:\|\d{1,9}){1,2}$/;

/** One run's records. */
export class ViewedRun {
  readonly store: Store;
  readonly head: RunHead;
  readonly partition: string;

  constructor(store: Store, head: RunHead) {
    this.store = store;
    this.head = head;
    this.partition = runPartition(head.request.runId);
  }

  async activity(key: string): Promise<ActivityRow> {
    const row = ACTIVITY_KEY.test(key) && (await this.store.get<ActivityRun>(this.partition, key));
    if (row) return this.#settled(row);
    throw new UserError("ActivityRunNotFound", `The run has no activity run with the key "${key}".`);
  }

  /** Every attempt of every activity at the top level, or in one iteration. Oldest first. */
  async frame(frameId: string): Promise<ActivityRow[]> {
    const rows = await this.store.under<ActivityRun>(this.partition, framePrefix(frameId));
    return rows.map((row) => this.#settled(row)).sort((a, b) => a.record.sequence - b.record.sequence);
  }

  #settled(row: ActivityRow): ActivityRow {
    return { ...row, record: asOfRunEnd(row.record, this.head.header.progress) };
  }
}
