import { randomBytes } from "node:crypto";
import { UserError } from "../../values/errors.ts";
import type { Store } from "./store.ts";

/** The version of every key and record that the engine stores. */
export const FORMAT_VERSION = 1;

export const META = "meta";
const FORMAT = "format";

interface Format {
  version: number;
  /** Goes into derived ids, so that two installations never share a run id. */
  salt: string;
  /** Signs callback addresses. */
  signingKey: string;
  madeAtMs?: number;
}

export async function readFormat(store: Store): Promise<Format | undefined> {
  return (await store.get<Format>(META, FORMAT))?.record;
}

/** Marks a new store with this version, and refuses one from a later version. */
export async function openFormat(store: Store, newGuid: () => string, nowMs: number): Promise<Format> {
  for (;;) {
    const format = await readFormat(store);
    if (format && format.version > FORMAT_VERSION) {
      throw new UserError(
        "NewerStateFormat",
        `The stored state has format ${format.version}, and this Millrace reads up to format ${FORMAT_VERSION}. ` +
          "Nothing was changed. Upgrade Millrace to use it.",
      );
    }
    if (format) return format;
    const record: Format = {
      version: FORMAT_VERSION,
      salt: newGuid(),
      signingKey: randomBytes(32).toString("hex"),
      madeAtMs: nowMs,
    };
    await store.commit(META, [{ kind: "insert", key: FORMAT, record }]);
  }
}
