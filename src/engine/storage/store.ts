import { deflateRawSync, inflateRawSync } from "node:zlib";
import {
  type Backend,
  type KeyRange,
  MAX_BATCH_CHARS,
  MAX_BATCH_ROWS,
  MAX_ROW_CHARS,
  type Row,
  type Write,
} from "../../backends/backend.ts";
import { digest } from "../../values/digest.ts";
import { required } from "../../values/errors.ts";
import { parseJson, stringifyJson } from "../../values/json.ts";
import type { Value } from "../../values/value.ts";
import { type Abstract, abstractOf } from "./abstracts.ts";

export interface Stored<T> {
  key: string;
  record: T;
  version: string;
  /** Set if the record is only an abstract, which no store but an `abridged` one gives. */
  cutChars?: Abstract["cutChars"];
}

/** A backend write, with a record (an object or an array) in place of its text. */
export type Change = { payloadOwner?: string } & (
  | { kind: "insert" | "put"; key: string; record: unknown }
  | { kind: "replace"; key: string; record: unknown; version: string }
  | { kind: "remove"; key: string }
);

export function asPut({ key, record }: { key: string; record: unknown }): Change {
  return { kind: "put", key, record };
}

export function asRemove(key: string): Change {
  return { kind: "remove", key };
}

// What a row that names a payload can take of a batch.
const POINTER_CHARS = 200;
// A payload goes only with its whole partition, so a record that is rewritten often, such as a busy trigger's, should stay in its row.
const MAX_PACKED_CHARS = 400_000;
const PACKED = "deflated:";
const BEFORE_ABSTRACT = "\n";

/** Sorts after every character that keys use. */
export const AFTER_ALL = "~";

/** Records of any size over a backend's rows. One too large for a row is compressed, or else moves to a payload. */
export class Store {
  readonly #backend: Backend;
  readonly #isAbridged: boolean;

  constructor(backend: Backend, isAbridged = false) {
    this.#backend = backend;
    this.#isAbridged = isAbridged;
  }

  /** The same rows, with abstracts in place of large records. What it gives must never be written back. */
  abridged(): Store {
    return new Store(this.#backend, true);
  }

  async get<T>(partition: string, key: string): Promise<Stored<T> | undefined> {
    const row = await this.#backend.rows.get(partition, key);
    return row && this.#decode<T>(row);
  }

  async scan<T>(partition: string, range: KeyRange): Promise<Stored<T>[]> {
    const stored: Stored<T>[] = [];
    for (const row of await this.#backend.rows.scan(partition, range))
      stored.push(await this.#decode<T>(row));
    return stored;
  }

  under<T>(partition: string, prefix: string, limit?: number): Promise<Stored<T>[]> {
    return this.scan<T>(partition, { from: prefix, before: prefix + AFTER_ALL, limit });
  }

  /** As `Rows.commit`. Payloads are written first; a crash in between leaves only an unused payload. */
  async commit(
    partition: string,
    changes: readonly Change[],
    payloadOwner = partition,
  ): Promise<string | undefined> {
    const payloads = new Map<string, string>();
    let spareChars = MAX_BATCH_CHARS - changes.length * POINTER_CHARS;
    const writes = changes.map((change): Write => {
      if (change.kind === "remove") return change;
      const text = stringifyJson(change.record);
      const value = text.length > MAX_ROW_CHARS && text.length <= MAX_PACKED_CHARS ? pack(text) : text;
      if (value.length <= Math.min(MAX_ROW_CHARS, spareChars)) {
        spareChars -= value.length;
        return writeOf(change, value);
      }
      const name = payloadName(change.payloadOwner ?? payloadOwner, text);
      payloads.set(name, text);
      const abstract = text.length > MAX_ROW_CHARS && stringifyJson(abstractOf(change.record as Value));
      const pointer = abstract && JSON.stringify(name + BEFORE_ABSTRACT + abstract);
      if (!pointer || pointer.length > Math.min(MAX_ROW_CHARS, spareChars))
        return writeOf(change, JSON.stringify(name));
      spareChars -= pointer.length;
      return writeOf(change, pointer);
    });
    if (payloads.size > 0) {
      await Promise.all([...payloads].map(([name, text]) => this.#backend.payloads.write(name, text)));
    }
    return this.#backend.rows.commit(partition, writes);
  }

  async put(partition: string, key: string, record: unknown): Promise<void> {
    await this.commit(partition, [{ kind: "put", key, record }]);
  }

  /** Does nothing if the row is already gone. */
  async remove(partition: string, key: string): Promise<void> {
    await this.commit(partition, [{ kind: "remove", key }]);
  }

  /** Up to a batch of them, in order. Those that are already gone are passed over. */
  async removeAll(partition: string, keys: readonly string[]): Promise<void> {
    if (keys.length === 0 || (await this.commit(partition, keys.map(asRemove))) !== undefined) return;
    for (const key of keys) await this.remove(partition, key);
  }

  /** It reads no payloads. */
  async keys(partition: string, range: KeyRange): Promise<string[]> {
    return (await this.#backend.rows.scan(partition, range)).map(({ key }) => key);
  }

  /** Removes some of a partition's payloads, and says whether that was all. */
  async removePayloads(partition: string): Promise<boolean> {
    return (await this.#backend.payloads.remove(`${partition}.`, MAX_BATCH_ROWS)) < MAX_BATCH_ROWS;
  }

  /** Gives its name, which is the same for the same text. */
  async writePayload(partition: string, json: string): Promise<string> {
    const name = payloadName(partition, json);
    await this.#backend.payloads.write(name, json);
    return name;
  }

  async readPayload(name: string): Promise<Value> {
    return parseJson(await this.#expand(name));
  }

  async #decode<T>({ key, value, version }: Row): Promise<Stored<T>> {
    if (!value.startsWith('"')) return { key, version, record: parseJson(value) as T };
    const [pointer = "", abstract] = (JSON.parse(value) as string).split(BEFORE_ABSTRACT);
    if (abstract && this.#isAbridged)
      return { ...(parseJson(abstract) as unknown as Stored<T>), key, version };
    return { key, version, record: parseJson(await this.#expand(pointer)) as T };
  }

  async #expand(pointer: string): Promise<string> {
    if (pointer.startsWith(PACKED))
      return inflateRawSync(Buffer.from(pointer.slice(PACKED.length), "base64")).toString();
    return required(await this.#backend.payloads.read(pointer), `the payload ${pointer}`);
  }
}

function payloadName(partition: string, text: string): string {
  return `${partition}.${digest(text)}`;
}

function writeOf(change: Exclude<Change, { kind: "remove" }>, value: string): Write {
  const { kind, key } = change;
  return kind === "replace" ? { kind, key, value, version: change.version } : { kind, key, value };
}

function pack(text: string): string {
  return JSON.stringify(PACKED + deflateRawSync(text, { level: 1 }).toString("base64"));
}
