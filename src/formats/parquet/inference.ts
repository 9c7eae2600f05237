// A type for a column of JSON, whose values each have a kind of their own.
import type { RowBatch } from "../../rows/batch.ts";
import { Kind } from "../../rows/types.ts";
import { viewOf } from "../../rows/words.ts";
import { floatForm } from "./parse-numbers.ts";
import { BOOLEAN, DOUBLE, INT64, TEXT, type Storage } from "./write-types.ts";

export interface Inferred {
  storage: Storage;
  /** The one kind of value that it takes. Text takes any. */
  kind?: Kind;
}

const WHOLE: Inferred = { storage: INT64, kind: Kind.number };
const CANDIDATES: readonly Inferred[] = [
  { storage: BOOLEAN, kind: Kind.boolean },
  WHOLE,
  { storage: { ...DOUBLE, ...floatForm(8, true) }, kind: Kind.number },
];

/** The first type that holds all the leading values exactly. Each refuses a later value that it would change. */
export function inferStorage(leading: readonly RowBatch[], position: number): Inferred {
  const scratch = new DataView(new ArrayBuffer(8));
  const holdsAll = (candidate: Inferred): boolean => {
    let hasValue = false;
    for (const { columns, rowCount, fieldCount, bytes, bounds, kinds } of leading) {
      const column = columns[position];
      if (!column || !("field" in column)) continue;
      const text = viewOf(bytes);
      for (let index = column.field; index < rowCount * fieldCount; index += fieldCount) {
        const [start, end] = [bounds[2 * index] ?? -1, bounds[2 * index + 1] ?? -1];
        if (start < 0) continue;
        if (kinds?.[index] !== candidate.kind) return false;
        if (!candidate.storage.parser?.(text, start, end, scratch, 0)) return false;
        // Whoever wrote 1.0 has fractions to come.
        if (candidate === WHOLE && /[.e]/i.test(bytes.toString("latin1", start, end))) return false;
        hasValue = true;
      }
    }
    return hasValue;
  };
  return CANDIDATES.find(holdsAll) ?? { storage: TEXT };
}
