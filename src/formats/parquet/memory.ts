// A page of every column that is read is open at once, and some writers make one page of a whole row group.
import type { ColumnMetaData } from "hyparquet";
import type { Ranges, ReadRequest } from "../format.ts";
import { leavesOf, neededFields } from "./fields.ts";
import { readFooter } from "./footer.ts";

/** Batches, and the pages that are read ahead. */
const OTHER_MB = 48;
/** The start and end of a value whose width varies. */
const SPAN_BYTES = 8;
/** Writers that cut a column into pages give its dictionary about a megabyte. */
const DICTIONARY_BYTES = 2 * 1024 * 1024;

export async function memoryMbToRead(file: Ranges, request: ReadRequest): Promise<number> {
  const { fields, groups } = await readFooter(file);
  const wanted = new Set(neededFields(fields, request).flatMap(leavesOf));
  const isWanted = fields.flatMap(leavesOf).map((leaf) => wanted.has(leaf));
  let mostBytes = 0;
  for (const { columns } of groups) {
    const sizes = columns.map(({ meta_data: chunk }, leaf) =>
      chunk && isWanted[leaf] ? openBytesOf(chunk) : 0,
    );
    mostBytes = Math.max(
      mostBytes,
      sizes.reduce((sum, size) => sum + size, 0),
    );
  }
  return OTHER_MB + Math.ceil(mostBytes / 2 ** 20);
}

/** A chunk that does not count its pages is taken to have one. */
function openBytesOf(chunk: ColumnMetaData): number {
  const hasSpans = chunk.type === "BYTE_ARRAY" && !chunk.dictionary_page_offset;
  const whole =
    Number(chunk.total_compressed_size) +
    Number(chunk.total_uncompressed_size) +
    (hasSpans ? SPAN_BYTES * Number(chunk.num_values) : 0);
  const pages = chunk.encoding_stats?.filter(({ page_type: type }) => type !== "DICTIONARY_PAGE") ?? [];
  const pageCount = pages.reduce((sum, { count }) => sum + count, 0);
  return Math.min(whole, whole / Math.max(1, pageCount) + DICTIONARY_BYTES) || 0;
}
