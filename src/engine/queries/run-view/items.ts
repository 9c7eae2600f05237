// The items of a ForEach, which are stored as one list.
import { itemsKey } from "../../../pipelines/record-keys.ts";
import { MASK } from "../../../pipelines/redaction.ts";
import type { Value } from "../../../values/value.ts";
import type { Store } from "../../storage/store.ts";
import { shownValue } from "../records.ts";
import { cutOf, type ReadValue, show, type ShownValue } from "./shown-values.ts";
import { ViewedRun } from "./viewed-run.ts";

const SHOWN_ITEM_CHARS = 600;
/** Parsing more would hold up the server. */
const MAX_READ_CHARS = 8_000_000;

/** For a download. */
export async function wholeItems(viewed: ViewedRun, loopKey: string): Promise<Value> {
  return shownValue("items", (await readItems(viewed, loopKey)).value);
}

/** Secrets that only their names or forms give away are not masked yet. */
async function readItems(viewed: ViewedRun, loopKey: string): Promise<ReadValue> {
  if ((await viewed.activity(loopKey)).record.secureInput) return { value: MASK };
  const row = await viewed.store.get<Value[]>(viewed.partition, itemsKey(loopKey));
  return { value: row?.record ?? [], cut: cutOf(row, "") };
}

export class ItemReader {
  readonly #store: Store;
  /** Someone who pages through a loop, or watches it, asks about the same list again and again. */
  #last: { name: string; list: WeakRef<ReadValue> } | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Null for an item that is not known: an Until has none, and only the first of a very long list are read. */
  async itemsOf(viewed: ViewedRun, loopKey: string, iterations: number[]): Promise<(ShownValue | null)[]> {
    const { value: items, cut } = await this.#read(viewed, loopKey);
    if (!Array.isArray(items)) return iterations.map(() => show({ value: items }));
    // The last item of an abstract may be a part of one.
    const known = items.length - (cut ? 1 : 0);
    return iterations.map((iteration) =>
      iteration < known
        ? show({ value: shownValue("item", items[iteration] ?? null) }, SHOWN_ITEM_CHARS)
        : null,
    );
  }

  async #read(viewed: ViewedRun, loopKey: string): Promise<ReadValue> {
    const first = await readItems(viewed, loopKey);
    if (!first.cut || first.cut.chars > MAX_READ_CHARS) return first;
    const { runId, createdAtMs } = viewed.head.request;
    const name = [runId, createdAtMs, loopKey].join();
    const kept = this.#last?.name === name ? this.#last.list.deref() : undefined;
    const list = kept ?? (await readItems(new ViewedRun(this.#store, viewed.head), loopKey));
    this.#last = { name, list: new WeakRef(list) };
    return list;
  }
}
