import type { Section } from "../connectors/section.ts";
import type { DatasetView } from "../copy/dataset.ts";
import { checkSourceKeys } from "../copy/keys.ts";
import { WHOLE_RECORD } from "../copy/mapping/request.ts";
import type { Input } from "../copy/mapping/translator.ts";
import { passPointOfNoReturn, refuseRepeat } from "../copy/once.ts";
import { inputOf, openFiles, readingFor, withAddedColumns } from "../copy/reading.ts";
import { measureReadingMb } from "../copy/reading-memory.ts";
import { holdsBytes, isSafeToReread, readSource, shapeOf, type Source } from "../copy/source.ts";
import { openOrigin } from "../copy/source-files.ts";
import { sliceRows, type Column, type RowBatch } from "../rows/batch.ts";
import { typedValueAt } from "../rows/to-value.ts";
import { UserError } from "../values/errors.ts";
import { isObject, type Value, type ValueObject } from "../values/value.ts";
import type { ActivityContext, ActivityType } from "./activity.ts";
import { objectAt, OUTPUT_LIMIT, OutputSize, withDecimalsAsText } from "./output-rows.ts";
import { inspectWith, onlyDatasetOf, propertiesOf } from "./views.ts";

interface Settings {
  source: Source;
  firstRowOnly: boolean;
  treatDecimalAsString?: boolean;
}

function readSettings(properties: Section, view: DatasetView): Settings {
  const source = readSource(view, properties.section("source"), true);
  properties.expectKeys(["source", "dataset", "firstRowOnly", "treatDecimalAsString"]);
  checkSourceKeys(properties.section("source"), source);
  if (holdsBytes(source)) {
    const message = `Dataset "${view.name}" is Binary, which has no rows.`;
    properties.mistake("dataset", message, "Use a dataset with a format, such as DelimitedText or Json.");
  }
  return {
    source,
    firstRowOnly: properties.boolean("firstRowOnly") ?? true,
    treatDecimalAsString: properties.boolean("treatDecimalAsString"),
  };
}

export const lookup: ActivityType = {
  type: "Lookup",
  summary: "Reads the first row of a dataset, or all of them.",
  memoryMb: 32,
  // One that cannot be repeated says so itself, in its checkpoint.
  isRepeatable: () => true,
  inspect: inspectWith(readSettings),
  async run(input, context): Promise<ValueObject> {
    const dataset = onlyDatasetOf(input, context);
    const settings = readSettings(propertiesOf(input, context), dataset);
    refuseRepeat(context);
    if (!isSafeToReread(settings.source)) await passPointOfNoReturn(context);
    const rows = await readRows(settings, context);
    if (!settings.firstRowOnly) return { count: rows.length, value: rows };
    // With no row the key is absent, and pipelines test for that with contains().
    return rows[0] === undefined ? {} : { firstRow: rows[0] };
  },
};

async function readRows(settings: Settings, attempt: ActivityContext): Promise<Value[]> {
  const { source } = settings;
  const request = shapeOf(source) === "hierarchical" ? { paths: [WHOLE_RECORD] } : {};
  if ("table" in source) {
    const batches = source.table.read({ attempt, countBytes: () => undefined }, request);
    return gatherRows([withAddedColumns(source, { address: source.table.address, batches })], settings);
  }
  const origin = await openOrigin(source, attempt);
  const list = await origin.list();
  const inputs = async function* (): AsyncGenerator<Input> {
    for await (const file of openFiles(origin, list.files, source.content.compression, readingFor(attempt)))
      yield inputOf(source, file, list, request);
  };
  const gather = (): Promise<Value[]> => gatherRows(inputs(), settings);
  const readingMb = await measureReadingMb(source, { origin, files: list.files }, request, attempt.signal);
  return readingMb > 0 ? attempt.withMemory(lookup.memoryMb + readingMb, gather) : gather();
}

async function gatherRows(
  inputs: AsyncIterable<Input> | Input[],
  { source, firstRowOnly, treatDecimalAsString }: Settings,
): Promise<Value[]> {
  const isHierarchical = shapeOf(source) === "hierarchical";
  // A short reply is read to its end, which brings any error that follows the rows and saves the connection.
  const isSql = "table" in source && source.table.sql !== undefined;
  const rows: Value[] = [];
  const size = new OutputSize();
  const hasEnough = (): boolean => size.isOverLimit || (firstRowOnly && rows.length > 0);
  for await (const { address, batches } of inputs) {
    for await (const whole of batches) {
      const isSurplus = hasEnough();
      const batch = firstRowOnly ? sliceRows(whole, 0, Math.min(1, whole.rowCount)) : whole;
      if (!isSurplus && batch.rowCount > 0 && size.admitRows(batch)) {
        const columns = treatDecimalAsString ? withDecimalsAsText(batch.columns) : batch.columns;
        for (let index = 0; index < batch.rowCount; index++)
          rows.push((isHierarchical ? recordAt : objectAt)(batch, index, columns));
      }
      // A procedure that is stopped early would be left half done.
      if ((isSql ? isSurplus : hasEnough()) && isSafeToReread(source)) break;
    }
    if (size.isOverLimit) {
      throw new UserError(
        "LookupTooLarge",
        `Reading ${address} passes a Lookup's limit of ${OUTPUT_LIMIT} of output. Ask for less, or move the rows with Copy.`,
      );
    }
    if (hasEnough()) break;
  }
  return rows;
}

/** A hierarchical source's first column is the record, which the others are added to. */
function recordAt(batch: RowBatch, index: number, [first, ...others]: readonly Column[]): Value {
  const record = first ? typedValueAt(batch, index, first) : {};
  return isObject(record) ? objectAt(batch, index, others, record) : record;
}
