// Each feature as a pipeline, at a usual size. `files` are its inputs, and `trigger` starts it once for each unit.
import { activity, hourlyWindows, inTurn, pipeline, reference, times } from "../definitions.js";
import { at, copy, csvOf, describe, fileTrigger } from "./activities.js";

const probe = (name) => describe(name, at("Binary", "in", "probe"));
const table = (rows) => at("Csv", "in", `${rows}.csv`);
const tableFile = (rows) => ({ [`in/${rows}.csv`]: csvOf(rows) });
const smallFiles = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`many${count}/${n}.csv`, csvOf(5)]));

function roundTrip(format) {
  const between = (rows) => at(format, "out", `${rows}.${format}`);
  return {
    usual: 50_000,
    files: tableFile,
    activities: (rows) =>
      inTurn(
        copy("There", table(rows), between(rows)),
        copy("Back", between(rows), at("Csv", "out", `${rows}.${format}.csv`)),
      ),
  };
}

export const SHARED_FILES = { "in/probe": "probe" };
export const CHILD = pipeline("Child", [probe("Probe")]);

const linkedServiceName = reference("LinkedService", "Sql");
const sqlTable = reference("Dataset", "Table");
export const SQL_RESOURCES = {
  linkedService: [
    {
      name: "Sql",
      properties: { type: "AzureSqlDatabase", typeProperties: { connectionString: "Server=s;Database=d" } },
    },
  ],
  dataset: [
    {
      name: "Table",
      properties: { type: "AzureSqlTable", linkedServiceName, typeProperties: { table: "Orders" } },
    },
  ],
};

const CREATE_TABLE =
  "DROP TABLE IF EXISTS Orders; CREATE TABLE Orders (id int, name nvarchar(40), amount decimal(9, 2), day date)";
const move = (name, from, source, to, sink) => ({
  ...activity(name, "Copy", { source: { type: source }, sink: { type: sink } }),
  inputs: [from],
  outputs: [to],
});

export const FEATURES = {
  "Chain: activities": {
    usual: 12,
    activities: (length) => inTurn(...Array.from({ length }, (_, n) => probe(`Step${n}`))),
  },
  "ForEach with If: items": {
    usual: 100,
    activities: (count) => [
      times(
        count,
        activity("If", "IfCondition", {
          expression: "@equals(mod(item(), 2), 0)",
          ifTrueActivities: [probe("Probe")],
        }),
      ),
    ],
  },
  "Until with a variable: passes": {
    usual: 100,
    variables: { seen: { type: "Array" } },
    activities: (count) => [
      activity("Until", "Until", {
        expression: `@equals(length(variables('seen')), ${count})`,
        activities: [activity("Note", "AppendVariable", { variableName: "seen", value: "@guid()" })],
      }),
    ],
  },
  "Child pipelines": {
    usual: 10,
    activities: (count) => [
      times(
        count,
        activity("Call", "ExecutePipeline", {
          pipeline: reference("Pipeline", CHILD.name),
        }),
      ),
    ],
  },
  "Web: calls": {
    usual: 20,
    activities: (count, url) => [
      times(count, activity("Call", "WebActivity", { url, method: "POST", body: { n: "@item()" } })),
    ],
  },
  "Lookup and Filter: rows": {
    usual: 5000,
    files: tableFile,
    activities: (rows) =>
      inTurn(
        activity("Read", "Lookup", {
          source: { type: "DelimitedTextSource" },
          dataset: table(rows),
          firstRowOnly: false,
        }),
        activity("Keep", "Filter", {
          items: "@activity('Read').output.value",
          condition: "@endswith(item().name, '7')",
        }),
      ),
  },
  "List, Copy and Delete: files": {
    usual: 50,
    files: smallFiles,
    activities: (count) =>
      inTurn(
        describe("List", at("Binary", `many${count}`), "childItems"),
        copy("Copy", at("Binary", `many${count}`), at("Binary", `copies${count}`)),
        activity("Delete", "Delete", {
          dataset: at("Binary", `copies${count}`),
          storeSettings: { recursive: true },
        }),
      ),
  },
  "CSV to gzip and back: rows": roundTrip("Gzip"),
  "CSV to JSON and back: rows": roundTrip("Json"),
  "CSV to Parquet and back: rows": roundTrip("Parquet"),
  "CSV to SQL and back: rows": {
    usual: 50_000,
    needsSql: true,
    files: tableFile,
    activities: (rows) =>
      inTurn(
        {
          ...activity("Create", "Script", { scripts: [{ type: "NonQuery", text: CREATE_TABLE }] }),
          linkedServiceName,
        },
        move("There", table(rows), "DelimitedTextSource", sqlTable, "AzureSqlSink"),
        move("Back", sqlTable, "AzureSqlSource", at("Csv", "out", `${rows}.sql.csv`), "DelimitedTextSink"),
      ),
  },
  "Backfill: windows": {
    usual: 24,
    activities: () => [probe("Probe")],
    trigger: (name, count) => hourlyWindows(name, name, count, 10),
  },
  "Blob events": {
    usual: 20,
    activities: () => [probe("Probe")],
    trigger: (name) => fileTrigger(name, name),
  },
};
