import { setImmediate as nextTurn } from "node:timers/promises";
import { countLineFeeds, InvalidBytes, toUtf8, type Encoding } from "../encoding.ts";
import type { InputFile } from "../format.ts";
import { encodingError, faultError } from "./diagnosis.ts";
import { Fault } from "./fault.ts";
import type { ScannedRows } from "./rows.ts";
import { Scanner, type Stop } from "./scanner.ts";
import type { Selection } from "./selection.ts";

/** How much is looked at to tell whether a file is JSON lines, whose bad lines can be skipped. */
const LAYOUT_BYTES = 1024 * 1024;

/** One reading of a file: feeds its text to a scanner, and turns faults into errors. */
export class Pass {
  readonly scanner: Scanner;
  readonly #file: InputFile;
  readonly #encoding: Encoding;
  readonly #maxRecordBytes: number;
  #chunks: Buffer[] = [];
  #readBytes = 0;
  /** The text that is read and not yet done with. */
  #heldBytes = 0;

  constructor(file: InputFile, encoding: Encoding, selection: Selection, isSampling: boolean) {
    const { address, skipRow } = file;
    this.#file = file;
    this.#encoding = encoding;
    this.#maxRecordBytes = selection.maxRecordBytes;
    this.scanner = new Scanner(selection, {
      isSampling,
      skipLine: skipRow && ((fault, text) => skipRow(faultError(address, fault, this.scanner.window), text)),
    });
  }

  get scannedBytes(): number {
    return this.#readBytes - this.#heldBytes;
  }

  /** Gives rows, or none, after each scan. They point into the scanner's window of that moment. */
  async *run(): AsyncGenerator<ScannedRows> {
    let wantedBytes = this.#file.skipRow ? LAYOUT_BYTES : 0;
    try {
      for await (const chunk of toUtf8(this.#file, this.#encoding)) {
        this.#chunks.push(chunk);
        this.#readBytes += chunk.length;
        this.#heldBytes += chunk.length;
        if (this.#heldBytes < wantedBytes) continue;
        yield* this.#scanWindow(false);
        // A cut record is scanned again from its start, and pinned values are copied to each window.
        // Growing by a factor keeps the total work linear.
        const pinnedBytes = this.scanner.collection?.stream?.pinned.length ?? 0;
        wantedBytes = Math.min(4 * this.#heldBytes + pinnedBytes, this.#maxRecordBytes + 1);
      }
    } catch (error) {
      if (!(error instanceof InvalidBytes)) throw error;
      yield* this.#scanWindow(false);
      const { texts, line } = this.scanner.rest;
      throw encodingError(this.#file.address, line + countLineFeeds(texts), this.#encoding);
    }
    while ((yield* this.#scanWindow(true)) !== "done");
  }

  async *#scanWindow(isLast: boolean): AsyncGenerator<ScannedRows, Stop> {
    const { scanner } = this;
    scanner.load(this.#chunks, isLast);
    this.#chunks = [];
    for (;;) {
      let stop: Stop;
      try {
        stop = scanner.scan();
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        yield scanner.rows.take();
        throw faultError(this.#file.address, error, scanner.window);
      }
      if (stop !== "paused") this.#heldBytes = scanner.rest.texts.reduce((sum, text) => sum + text.length, 0);
      yield scanner.rows.take();
      await nextTurn();
      if (stop !== "paused") return stop;
    }
  }
}
