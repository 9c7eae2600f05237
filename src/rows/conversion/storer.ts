// Converts straight to what a typed sink stores, so that no canonical text is gathered only to be parsed again.
import { scanNumber } from "../ascii.ts";
import type { Column, RowBatch } from "../batch.ts";
import type { StoredForm, StoredForms } from "../stored-form.ts";
import { viewOf } from "../words.ts";
import { KEPT, SHORTCUT_ROOM_BYTES, UNUSUAL, type Shortcut } from "./conversion.ts";
import { settleConstant, type Route } from "./route.ts";

/** The work on a batch that is refused is lost, so this many more are refused unseen. */
const BATCHES_AFTER_REFUSAL = 15;

const room = viewOf(new Uint8Array(SHORTCUT_ROOM_BYTES));

/** A column that is converted. */
interface Step extends StoredForm {
  index: number;
  field: number;
  shortcut: Shortcut;
  separator: number | undefined;
}

/** Takes the batches of one input in which every value is a common one. The `Converter` has the rules for the rest. */
export class Storer {
  readonly #columns: Column[] = [];
  readonly #steps: Step[] = [];
  #batchesToRefuse = 0;

  constructor(routes: readonly Route[], formOf: StoredForms) {
    for (const [index, { source, sink, conversions }] of routes.map(settleConstant).entries()) {
      const [conversion] = conversions;
      this.#columns.push({
        ...sink,
        ...("field" in source ? { field: source.field } : { constant: source.constant }),
      });
      if (!conversion) continue;
      const { shortcut, scans } = conversion;
      // The sink's type may be a wider one, which takes what the conversion would refuse.
      const separator = scans?.type === sink.type ? scans.separator : undefined;
      const { width, parser, putScanned } = formOf(sink.type);
      if (!shortcut || "constant" in source) this.#batchesToRefuse = Infinity;
      else this.#steps.push({ index, field: source.field, shortcut, separator, width, parser, putScanned });
    }
  }

  store(batch: RowBatch): RowBatch | undefined {
    if (batch.kinds || this.#batchesToRefuse-- > 0) return undefined;
    const stored: RowBatch["stored"] = [];
    for (const step of this.#steps) {
      const values = new Uint8Array(step.width * batch.rowCount);
      if (!storeColumn(batch, step, viewOf(values))) {
        this.#batchesToRefuse = BATCHES_AFTER_REFUSAL;
        return undefined;
      }
      if (step.parser) stored[step.index] = values;
    }
    return { ...batch, columns: this.#columns, stored };
  }
}

/** A column that is stored as text must be right as it stands. */
function storeColumn({ bytes, bounds, rowCount, fieldCount }: RowBatch, step: Step, out: DataView): boolean {
  const { field, shortcut, separator, width, parser, putScanned } = step;
  const text = viewOf(bytes);
  for (let row = 0, slot = 2 * field; row < rowCount; row++, slot += 2 * fieldCount) {
    const start = bounds[slot] ?? -1;
    if (start < 0) continue;
    const end = bounds[slot + 1] ?? start;
    const to = row * width;
    if (separator !== undefined && scanNumber(text, start, end, separator) && putScanned?.(out, to)) continue;
    const last = start < end ? shortcut(text, start, end, room, 0) : UNUSUAL;
    const isStored =
      last === KEPT
        ? (parser?.(text, start, end, out, to) ?? true)
        : last >= 0 && parser?.(room, 0, last, out, to);
    if (!isStored) return false;
  }
  return true;
}
