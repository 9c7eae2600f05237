import type { RowBatch } from "../../rows/batch.ts";
import type { Encoding } from "../encoding.ts";
import type { InputFile, ReadRequest } from "../format.ts";
import { Pass } from "./pass.ts";
import { Replay, sampleNames } from "./sample.ts";
import type { Scanner } from "./scanner.ts";
import { Selection } from "./selection.ts";

/** Reads one object, JSON lines, objects that follow each other, or one array. Every column is of type "Any". */
export async function* readJson(
  file: InputFile,
  request: ReadRequest,
  encoding: Encoding,
): AsyncGenerator<RowBatch> {
  if (request.paths) {
    yield* readRows(file, request, encoding);
    return;
  }
  const replay = new Replay(file.chunks);
  try {
    const names = await sampleNames({ ...file, chunks: replay.preview() }, request, encoding);
    yield* readRows({ ...file, chunks: replay.all() }, request, encoding, names);
  } finally {
    await replay.close();
  }
}

async function* readRows(
  file: InputFile,
  request: ReadRequest,
  encoding: Encoding,
  names?: readonly string[],
): AsyncGenerator<RowBatch> {
  const selection = new Selection(request, names);
  const { columns, fieldCount } = selection;
  const pass = new Pass(file, encoding, selection, false);
  const { scanner } = pass;
  let rowCount = 0;
  let unsent: RowBatch | undefined;
  for await (const { lines, ...rows } of pass.run()) {
    const firstRow = rowCount + 1;
    rowCount += rows.rowCount;
    // A whole array is often on one line.
    const isLineEnough = scanner.layout === "sequence" && !selection.hasCollection;
    const batch: RowBatch = {
      ...rows,
      columns,
      fieldCount,
      bytes: scanner.window.lexer.bytes.subarray(0, rows.rowCount > 0 ? scanner.window.rewrittenEnd : 0),
      placeOf: (row) => `${file.address}, line ${lines[row]}${isLineEnough ? "" : `, row ${firstRow + row}`}`,
    };
    unsent = rowCount === 0 ? batch : undefined;
    if (rows.rowCount > 0 && columns.length > 0) yield batch;
  }
  if (unsent && columns.length > 0) yield unsent;
  for (const warning of warningsOf(scanner, selection, request, rowCount))
    file.warn(`${file.address}: ${warning}`);
}

function* warningsOf(
  scanner: Scanner,
  selection: Selection,
  request: ReadRequest,
  rowCount: number,
): Generator<string> {
  const unmet = selection.nodes.filter(({ node }) => node.metIn === 0);
  if (request.paths && rowCount > 0 && unmet.length > 0) {
    const paths = unmet.map(({ name }) => name).join(" or ");
    yield `No record has ${paths}, so every value is null. ${pathAdvice(unmet, selection)}`;
  }
  const { count = 0, firstLine } = scanner.collection?.empty ?? {};
  if (count > 0) {
    yield (
      `${count} of ${scanner.recordCount} record(s) gave no row, because ${request.collectionReference} ` +
      `is empty or missing; the first is on line ${firstLine}.`
    );
  }
  const { halfPairLine } = scanner.window;
  if (halfPairLine !== undefined) {
    yield `Half of a surrogate pair, as a cut emoji leaves, was read as U+FFFD, first on line ${halfPairLine}.`;
  }
}

function pathAdvice(unmet: Selection["nodes"], { hasCollection }: Selection): string {
  if (hasCollection && unmet.some(({ isInRow }) => !isInRow))
    return "For a property of the collection's elements, map a path with no $, such as ['id'].";
  if (!hasCollection && unmet.some(({ name }) => !name.startsWith("$")))
    return "If a path starts at the elements of an array, set the translator's collectionReference to that array.";
  return "Check the mapping's paths.";
}
