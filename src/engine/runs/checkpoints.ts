// A payload stays as long as its run, so a long list that each of an attempt's checkpoints holds is stored once, apart.
import { MAX_ROW_CHARS } from "../../backends/backend.ts";
import { checkpointKey } from "../../pipelines/record-keys.ts";
import { stringifyJson } from "../../values/json.ts";
import { isObject, type Value } from "../../values/value.ts";
import type { Runtime } from "../runtime.ts";
import { rideOut } from "./lease-term.ts";

/** Our own storage failed, which is not the activity's to fail for. */
export class CheckpointFault extends Error {}

/** Those of one attempt. A list that is saved again must not have been changed. */
export class Checkpoints {
  readonly #runtime: Runtime;
  readonly #partition: string;
  readonly #payloadNames = new WeakMap<Value[], string>();

  constructor(runtime: Runtime, partition: string) {
    this.#runtime = runtime;
    this.#partition = partition;
  }

  async load(activityKey: string, attempt: number): Promise<Value | undefined> {
    const row = await this.#runtime.store.get<{ value: Value }>(
      this.#partition,
      checkpointKey(activityKey, attempt),
    );
    const saved = row?.record.value;
    if (!isObject(saved) || !isObject(saved.listPayloads)) return saved;
    const { listPayloads, ...whole } = saved;
    for (const [key, name] of Object.entries(listPayloads))
      whole[key] = await this.#runtime.store.readPayload(name as string);
    return whole;
  }

  /** Stores the checkpoint's long lists, and gives it with their names in their place. */
  async shorten(checkpoint: Value): Promise<Value> {
    if (!isObject(checkpoint)) return checkpoint;
    const listPayloads: Record<string, string> = {};
    for (const [key, value] of Object.entries(checkpoint)) {
      const name = Array.isArray(value) ? await this.#payloadOf(value) : undefined;
      if (name !== undefined) listPayloads[key] = name;
    }
    if (Object.keys(listPayloads).length === 0) return checkpoint;
    const rest = Object.entries(checkpoint).filter(([key]) => !Object.hasOwn(listPayloads, key));
    return { ...Object.fromEntries(rest), listPayloads };
  }

  async #payloadOf(list: Value[]): Promise<string | undefined> {
    const known = this.#payloadNames.get(list);
    if (known !== undefined) return known;
    const text = stringifyJson(list);
    if (text.length <= MAX_ROW_CHARS) return undefined;
    const write = (): Promise<string> => this.#runtime.store.writePayload(this.#partition, text);
    const name = await rideOut(this.#runtime, write).catch((cause: unknown) => {
      throw new CheckpointFault("A checkpoint could not be stored.", { cause });
    });
    this.#payloadNames.set(list, name);
    return name;
  }
}
