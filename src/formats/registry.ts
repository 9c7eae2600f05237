import { delimitedText } from "./delimited/format.ts";
import { excel } from "./excel/format.ts";
import type { Format } from "./format.ts";
import { json } from "./json/format.ts";
import { parquet } from "./parquet/format.ts";

export const FORMATS: readonly Format[] = [delimitedText, json, parquet, excel];
export const FORMAT_KEYS = FORMATS.flatMap(({ keys }) => keys);

/** By a dataset's type, or a legacy dataset's `format.type`. */
export function findFormat(type: string): Format | undefined {
  const lowered = type.toLowerCase();
  return FORMATS.find((format) =>
    [format.type, format.legacyType].some((name) => name?.toLowerCase() === lowered),
  );
}
