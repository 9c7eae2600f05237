import type { Section } from "../connectors/section.ts";
import type { SqlDatabase, SqlParameter } from "../connectors/sql/database.ts";
import { flushingAfter, Log } from "../copy/log.ts";
import { readLogPlace, type FindService, type LogPlace } from "../copy/log-settings.ts";
import { readTimeoutMs } from "../copy/tables/sql/settings.ts";
import { isPlainRead } from "../copy/tables/sql/text.ts";
import { asList, asText } from "../definitions/fields.ts";
import { toValue } from "../rows/to-value.ts";
import { formatInstant } from "../values/timestamp.ts";
import { dig, setProperty, type Value, type ValueObject } from "../values/value.ts";
import type { ActivityContext, ActivityType } from "./activity.ts";
import { databaseOf, inspectSqlActivity } from "./sql/activity.ts";
import { Gathering } from "./sql/result-sets.ts";
import { readBlocks, type Block } from "./sql/script-blocks.ts";
import { timingOutput } from "./timing.ts";
import { propertiesOf, serviceFinder } from "./views.ts";

const LOG_COLUMNS = ["Timestamp", "Message"];

interface Settings {
  blocks: Block[];
  timeoutMs?: number;
  treatDecimalAsString?: boolean;
  /** Where PRINT messages go. As in ADF, with no `logSettings` they go nowhere. */
  logsTo?: "output" | LogPlace;
}

function readLogging(properties: Section, findService: FindService): Settings["logsTo"] {
  if (properties.value("logSettings") === undefined) return undefined;
  const logging = properties.section("logSettings");
  logging.expectKeys(["logDestination", "logLocationSettings"]);
  return logging.keyword("logDestination", ["ActivityOutput", "ExternalStore"]) === "ExternalStore"
    ? readLogPlace(logging.section("logLocationSettings"), findService)
    : "output";
}

function readSettings(properties: Section, findService: FindService): Settings {
  properties.expectKeys(["scripts", "scriptBlockExecutionTimeout", "logSettings", "treatDecimalAsString"]);
  return {
    blocks: readBlocks(properties),
    timeoutMs: readTimeoutMs(properties, "scriptBlockExecutionTimeout"),
    treatDecimalAsString: properties.boolean("treatDecimalAsString"),
    logsTo: readLogging(properties, findService),
  };
}

export const script: ActivityType = {
  type: "Script",
  summary: "Runs blocks of SQL, and gives their rows, output parameters and messages.",
  memoryMb: 32,
  isRepeatable: ({ typeProperties }) =>
    asList(dig(typeProperties, "scripts")).every((block) => isPlainRead(asText(dig(block, "text")) ?? "")),
  inspect: inspectSqlActivity(readSettings),
  async run(input, context) {
    const startedAtMs = context.now();
    const database = await databaseOf(input, context);
    const settings = readSettings(propertiesOf(input, context), serviceFinder(context));
    const { logsTo } = settings;
    const subfolders = ["scriptactivity-logs", context.activityName];
    const log =
      typeof logsTo === "object" ? await Log.open(logsTo, subfolders, LOG_COLUMNS, context) : undefined;
    const output = await flushingAfter(log, runBlocks(database, settings, log, context));
    return {
      ...output,
      outputLogsLocation: log ? `${log.folder}/` : "",
      outputTruncated: false,
      ...timingOutput(context.now() - startedAtMs),
    };
  },
};

async function runBlocks(
  database: SqlDatabase,
  { blocks, timeoutMs, logsTo, treatDecimalAsString }: Settings,
  log: Log | undefined,
  context: ActivityContext,
): Promise<ValueObject> {
  const gathering = new Gathering();
  const outputParameters: ValueObject = {};
  const messages: string[] = [];
  let recordsAffected = 0;
  for (const [index, { text, parameters, isQuery }] of blocks.entries()) {
    const isRepeatable = isPlainRead(text);
    if (!isRepeatable) await context.confirmLease();
    for await (const event of database.run({ text, parameters, timeoutMs, isRepeatable }, context.signal)) {
      if (event.kind === "rows") {
        if (isQuery) gathering.add(event, { treatDecimalAsString });
      } else if (event.kind === "message") {
        if (logsTo === "output" && gathering.admit(event.text)) messages.push(event.text);
        log?.add(formatInstant(context.now()), event.text);
        await log?.flushIfFull();
      } else {
        if (!isQuery) recordsAffected += event.rowsAffected;
        for (const output of event.outputs.filter(({ value }) => gathering.admit(value ?? "")))
          setProperty(outputParameters, output.name, valueOf(output));
      }
      if (isRepeatable && gathering.isOverLimit) break;
    }
    gathering.endCommand(`Script block ${index + 1} has run, and no later one has.`);
  }
  return {
    resultSetCount: gathering.resultSets.length,
    recordsAffected,
    resultSets: gathering.resultSets.map(({ rows }) => ({ rowCount: rows.length, rows })),
    outputParameters,
    outputLogs: messages.join("\n"),
  };
}

/** A Decimal parameter has no scale of its own, so the zeros that fill the one it was given mean nothing. */
function valueOf({ type, value }: SqlParameter): Value {
  const isPadded = type.name === "Decimal" && value?.includes(".");
  return toValue(isPadded ? (value?.replace(/\.?0*$/, "") ?? null) : value, type);
}
