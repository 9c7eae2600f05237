import type { Section } from "../../../connectors/section.ts";
import type { LoadTarget, SqlName } from "../../../connectors/sql/database.ts";
import { displayName } from "../../../connectors/sql/names.ts";
import { asText } from "../../../definitions/fields.ts";
import { valueBytesIn, type Column, type RowBatch } from "../../../rows/batch.ts";
import { observed } from "../../../rows/streams.ts";
import { toText } from "../../../values/text.ts";
import type { DatasetView } from "../../dataset.ts";
import type { TableSink } from "../table.ts";
import { checkParameterName, readProcedureParameters } from "./parameters.ts";
import { isIn, readToEndFirst, refuseScriptOnSource } from "./same-database.ts";
import {
  mayBeSet,
  missingTable,
  readNamePart,
  readSqlName,
  readTableName,
  readTimeoutMs,
  unbracketed,
  UNKNOWN_NAME,
} from "./settings.ts";

const PROCEDURE = "sqlWriterStoredProcedureName";
const TABLE_PARAMETER = "storedProcedureTableTypeParameterName";
const KEYS = `type writeBehavior upsertSettings preCopyScript tableOption writeBatchSize writeBatchTimeout
  sqlWriterUseTableLock ${PROCEDURE} sqlWriterTableType ${TABLE_PARAMETER} storedProcedureParameters
  allowPolyBase polyBaseSettings allowCopyCommand copyCommandSettings maxConcurrentConnections sinkRetryCount
  sinkRetryWait disableMetricsCollection`.split(/\s+/);

function readProcedure(settings: Section, table: SqlName | undefined): LoadTarget {
  settings.require(PROCEDURE, "sqlWriterTableType");
  // Older definitions name the parameter by the dataset's table.
  if (!table) settings.require(TABLE_PARAMETER);
  const written = settings.isDynamic(TABLE_PARAMETER) ? "" : settings.text(TABLE_PARAMETER) || table?.name;
  return {
    kind: "procedure",
    procedure: readSqlName(settings, PROCEDURE) ?? UNKNOWN_NAME,
    tableType: readSqlName(settings, "sqlWriterTableType") ?? UNKNOWN_NAME,
    tableParameter: written ? checkParameterName(settings, TABLE_PARAMETER, written) : "",
    parameters: readProcedureParameters(settings),
  };
}

function readUpsert(settings: Section, table: SqlName): { keys: string[]; interimSchema?: string } {
  // With "keys" misspelt, rows would be matched by the primary key.
  settings.expectKeys(["keys", "useTempDB", "interimSchemaName"], "error");
  const schema = readNamePart(settings, "interimSchemaName");
  const usesTempDb = settings.boolean("useTempDB") ?? schema === undefined;
  return {
    keys: settings.items("keys").flatMap((key) => asText(unbracketed(toText(key))) ?? []),
    interimSchema: usesTempDb ? undefined : (schema ?? table.schema ?? "dbo"),
  };
}

function readTarget(dataset: DatasetView, settings: Section): LoadTarget {
  const behavior = settings.keyword("writeBehavior", ["Insert", "Upsert", "StoredProcedure"]);
  const autoCreate = settings.keyword("tableOption", ["none", "autoCreate"]) === "autoCreate";
  const named = readTableName(dataset);
  if (behavior === "StoredProcedure" || asText(settings.text(PROCEDURE))) {
    if (behavior === "Upsert")
      settings.mistake("writeBehavior", "This sink has an upsert and a procedure.", "Remove one.");
    return readProcedure(settings, named);
  }
  const table = named ?? (mayBeSet(settings, PROCEDURE) ? UNKNOWN_NAME : missingTable(dataset, settings));
  return behavior === "Upsert"
    ? { kind: "upsert", table, autoCreate, ...readUpsert(settings.section("upsertSettings"), table) }
    : { kind: "insert", table, autoCreate };
}

/** PolyBase and COPY are only other ways in, until they are told to drop rows or fill in values. */
function checkSynapseLoading(settings: Section): void {
  if (settings.boolean("allowCopyCommand"))
    settings.section("copyCommandSettings").refuse("defaultValues", "additionalOptions");
  if (!settings.boolean("allowPolyBase")) return;
  const polyBase = settings.section("polyBaseSettings");
  if (polyBase.boolean("useTypeDefault")) {
    const what = "useTypeDefault, with which PolyBase writes zeros and empty text for nulls";
    polyBase.unsupported("useTypeDefault", "setting:useTypeDefault", what, "Set it to false to keep nulls.");
  }
  if (Number(polyBase.text("rejectValue") ?? 0) !== 0) {
    const fix = "Set it to 0, and use enableSkipIncompatibleRow to leave bad rows out.";
    polyBase.unsupported("rejectValue", "setting:rejectValue", "a rejectValue above 0", fix);
  }
}

export function readSqlSink(dataset: DatasetView, settings: Section): TableSink {
  settings.expectKeys(KEYS);
  checkSynapseLoading(settings);
  const target = readTarget(dataset, settings);
  const load = {
    target,
    preCopyScript: asText(settings.text("preCopyScript")),
    batchRows: settings.integer("writeBatchSize") || undefined,
    locksTable: settings.boolean("sqlWriterUseTableLock"),
    timeoutMs: readTimeoutMs(settings, "writeBatchTimeout"),
  };
  return {
    shape: "typed",
    address:
      target.kind === "procedure"
        ? `procedure ${displayName(target.procedure)}`
        : `table ${displayName(target.table)}`,
    // A script may count, log or archive, and would do so twice.
    isRepeatable: target.kind === "upsert" && load.preCopyScript === undefined,
    sql: { service: dataset.service, text: load.preCopyScript },
    async write(rowsFor, job) {
      const { attempt, skipRow, startSource, copy } = job;
      const database = await attempt.connections.database(dataset.service, attempt);
      const isFromSameDatabase = await isIn(database, copy?.sqlSource, attempt);
      if (isFromSameDatabase) refuseScriptOnSource(load.preCopyScript ?? "", copy?.sqlSource?.text ?? "");
      // A procedure may lock any table, at its first call.
      const readsFirst = isFromSameDatabase && target.kind === "procedure";
      const counted = (columns?: readonly Column[]): AsyncIterable<RowBatch> =>
        observed(readsFirst ? readToEndFirst(rowsFor(columns)) : rowsFor(columns), (batch) =>
          job.countBytes(valueBytesIn(batch)),
        );
      return database.load({ ...load, rowsFor: counted, skipRow, startSource, isFromSameDatabase }, attempt);
    },
  };
}
