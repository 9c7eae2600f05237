// A day's work of every kind. Each day has the same inputs and folders of its own, so its results can be compared.
import { LAKE_ID } from "../functions/app.ts";
import { until } from "../scenarios/client.ts";
import { activity, declare, pipeline, pipelineReference, trigger } from "../support/definitions.ts";
import { csvCopy, csvFile, LAKE } from "./lake-definitions.ts";
import type { Site } from "./sites.ts";

export const SEED_ROWS = 8000;
export const STALE_CONTENT = "id\nstale\n";
/** Their POST or insert is not safe to repeat. */
export const UNSAFE_PIPELINES = ["Notify", "Insert"];

const FIRST_DAY_MS = Date.parse("2020-01-01T00:00:00Z");
export const dayOf = (round: number) =>
  new Date(FIRST_DAY_MS + round * 86_400_000).toISOString().slice(0, 10);

const [DAY, PART] = ["@{pipeline().parameters.day}", "@{pipeline().parameters.part}"];
const OUT = `out/${DAY}`;
const SEED = csvFile("seed", "orders.csv");
const daily = (name: string, activities: unknown[], properties = {}) =>
  pipeline(name, activities, { parameters: declare({ day: "String", part: "String" }), ...properties });
const tagged = (name: string, value: string) => ({ source: { additionalColumns: [{ name, value }] } });

function fan() {
  const call = activity("Call", "ExecutePipeline", {
    pipeline: pipelineReference("Overwrite"),
    parameters: { day: DAY, part: "@item()" },
  });
  const items = { type: "Expression", value: "@createArray('a', 'b', 'c')" };
  return daily("Fan", [activity("Each", "ForEach", { items, activities: [call] })]);
}

function halfDays(name: string, dependsOn: object[] = []) {
  const windows = { frequency: "Hour", interval: 12, startTime: `${dayOf(0)}T00:00:00Z`, maxConcurrency: 4 };
  const part = (format: string) => `@formatDateTime(trigger().outputs.windowStartTime, '${format}')`;
  const { properties } = trigger(name, "TumblingWindowTrigger", { ...windows, dependsOn }, name, {
    day: part("yyyy-MM-dd"),
    part: part("HH"),
  });
  return { name, properties: { ...properties, runtimeState: "Stopped" } };
}

/** `Notify` posts to `url`. */
export function workloadFactory(url: string, hasDatabase: boolean) {
  const merging = {
    source: { storeSettings: { wildcardFileName: "*.csv", deleteFilesAfterCompletion: true } },
    sink: { storeSettings: { copyBehavior: "MergeFiles" } },
  };
  const drops = {
    scope: LAKE_ID,
    events: ["Microsoft.Storage.BlobCreated"],
    blobPathBeginsWith: "/data/blobs/drop/",
  };
  const database = hasDatabase ? DATABASE : { linkedServices: [], datasets: [], pipelines: [] };
  return {
    linkedServices: [...LAKE.linkedServices, ...database.linkedServices],
    datasets: [...LAKE.datasets, ...database.datasets],
    pipelines: [
      daily("Extract", [csvCopy(SEED, csvFile(OUT, `raw-${PART}.csv`), tagged("hour", PART))]),
      daily("Refine", [csvCopy(csvFile(OUT, `raw-${PART}.csv`), csvFile(OUT, `refined-${PART}.csv`))]),
      daily("Import", [csvCopy(csvFile(`drop/${DAY}`, PART), csvFile(OUT, `imported-${PART}`))]),
      fan(),
      daily("Overwrite", [csvCopy(SEED, csvFile(OUT, `part-${PART}.csv`), tagged("part", PART))], {
        concurrency: 2,
      }),
      daily("Merge", [csvCopy(csvFile(`pieces/${DAY}`), csvFile(OUT, "merged.csv"), merging)]),
      daily("Notify", [activity("Post", "WebActivity", { method: "POST", url, body: DAY })]),
      ...database.pipelines,
    ],
    triggers: [
      halfDays("Extract"),
      halfDays("Refine", [
        { type: "TumblingWindowTriggerDependencyReference", referenceTrigger: { referenceName: "Extract" } },
      ]),
      trigger("Drop", "BlobEventsTrigger", drops, "Import", {
        day: "@last(split(triggerBody().folderPath, '/'))",
        part: "@triggerBody().fileName",
      }),
    ],
    settings: { triggers: { Drop: { catchUp: { everySeconds: hasDatabase ? 2 : 60 } } } },
  };
}

const linkedServiceName = { referenceName: "Db", type: "LinkedServiceReference" };
const script = (name: string, text: string) =>
  pipeline(name, [activity("Run", "Script", { scripts: [{ type: "Query", text }] }, { linkedServiceName })]);

function load(name: string, sink: object) {
  const source = { type: "DelimitedTextSource", ...tagged("day", DAY).source };
  const ends = { inputs: [SEED], outputs: [{ referenceName: `${name}ed`, type: "DatasetReference" }] };
  return daily(name, [activity("Load", "Copy", { source, sink: { type: "AzureSqlSink", ...sink } }, ends)]);
}

const TABLES = ["Upserted", "Inserted"];
const DATABASE = {
  linkedServices: [
    { name: "Db", properties: { type: "AzureSqlDatabase", typeProperties: { server: "db" } } },
  ],
  datasets: TABLES.map((table) => ({
    name: table,
    properties: { type: "AzureSqlTable", linkedServiceName, typeProperties: { schema: "dbo", table } },
  })),
  pipelines: [
    load("Upsert", { writeBehavior: "upsert", upsertSettings: { keys: ["day", "id"] } }),
    load("Insert", {}),
    script(
      "CreateTables",
      TABLES.map((name) => `CREATE TABLE dbo.${name} (id INT, note VARCHAR(80), day VARCHAR(10));`).join(" "),
    ),
    script(
      "CountRows",
      TABLES.map((name) => `SELECT day, COUNT(*) AS n FROM dbo.${name} GROUP BY day;`).join(" "),
    ),
  ],
};

const csvOf = (rows: number, note: string) =>
  `id,note\n${Array.from({ length: rows }, (_, id) => `${id},${note} ${"x".repeat(id % 60)}\n`).join("")}`;

export async function prepare({ lake, api }: Site, hasDatabase: boolean) {
  await lake.put("data/seed/orders.csv", csvOf(SEED_ROWS, "order"));
  await api.post("/triggers/Drop/start");
  if (hasDatabase) await api.ended(await api.createRun("CreateTables"));
}

export async function putInputs({ lake }: Site, day: string) {
  await Promise.all([
    ...["a", "b", "c"].map((part) => lake.put(`data/out/${day}/part-${part}.csv`, STALE_CONTENT)),
    ...["a", "b", "c", "d"].map((name) => lake.put(`data/pieces/${day}/${name}.csv`, csvOf(2500, name))),
  ]);
}

/** Asks until each request is acknowledged, as a careful client does. Gives the ids of the runs that it started. */
export async function askForWork(site: Site, round: number, hasDatabase: boolean): Promise<string[]> {
  const day = dayOf(round);
  const post = (...call: Parameters<Site["api"]["post"]>) => until(() => site.api.post(...call));
  const range = { from: `${day}T00:00:00Z`, to: `${dayOf(round + 1)}T00:00:00Z` };
  const names = ["Fan", "Merge", "Notify", ...(hasDatabase ? ["Upsert", "Insert"] : [])];
  const [started] = await Promise.all([
    Promise.all(
      names.map((name) => post(`/pipelines/${name}/createRun`, { day }, { "idempotency-key": name + day })),
    ),
    ...["Refine", "Extract"].map((name) => post(`/triggers/${name}/backfills`, range)),
    ...["a", "b"].map(async (name) =>
      site.announce(await site.lake.put(`data/drop/${day}/${name}.csv`, csvOf(500, name))),
    ),
  ]);
  return started.map(({ runId }) => runId);
}

/** How many runs a day has. */
export const runsPerDay = (hasDatabase: boolean) => (hasDatabase ? 14 : 12);
