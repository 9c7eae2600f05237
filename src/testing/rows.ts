// Rows go in through the real Copy and come out through the real Lookup, outside any run.
import { Readable } from "node:stream";
import { types } from "node:util";
import type { ActivityContext } from "../activities/activity.ts";
import { copy } from "../activities/copy.ts";
import { lookup } from "../activities/lookup.ts";
import { datasetOf } from "../activities/views.ts";
import { vaultAccessOf } from "../app/vault-access.ts";
import { findTableStore } from "../copy/tables/registry.ts";
import { asList, asObject } from "../definitions/fields.ts";
import { resolveDataset, type ResolvedDataset } from "../definitions/resolve.ts";
import { seededRandom } from "../values/digest.ts";
import { required } from "../values/errors.ts";
import { stringifyJson } from "../values/json.ts";
import { dig, findKey, property, type ValueObject } from "../values/value.ts";
import { checkKeys, misuse, toData, toValueObject } from "./conversions.ts";
import type { Dataset, DatasetOptions } from "./factory-types.ts";
import type { Stage } from "./stage.ts";

/** A file server raises no events. No linked service can have this name. */
const SCRATCH = { name: "<rows>", type: "FileServer", typeProperties: {} };

const COLUMN_TYPES: Record<string, (value: unknown) => boolean> = {
  Boolean: (value) => typeof value === "boolean",
  Int64: (value) => typeof value === "bigint" || Number.isInteger(value),
  Decimal: (value) => typeof value === "bigint" || typeof value === "number",
  DateTime: types.isDate,
};

export function datasetFor(stage: Stage, name: string, parameters: object): Dataset {
  function resolved(options: DatasetOptions): ResolvedDataset {
    checkKeys(options, ["fileName"], "the options");
    const dataset = resolveNamed(stage, name, toValueObject(parameters, "the dataset's parameters"));
    const { fileName } = options;
    if (fileName === undefined) return dataset;
    const key = findKey(dataset.typeProperties, "location");
    const named = key ? { [key]: { ...asObject(dataset.typeProperties[key]), fileName } } : { fileName };
    return { ...dataset, typeProperties: { ...dataset.typeProperties, ...named } };
  }
  return {
    put: (rows, options = {}) => stage.change(() => putRows(stage, resolved(options), rows)),
    async read<Row>(options = {}) {
      const input = { typeProperties: { source: {}, dataset: { position: 0 }, firstRowOnly: false } };
      const output = await lookup.run(input, contextOf(stage, [resolved(options)]));
      return asList(dig(output as ValueObject, "value")).map(toData) as Row[];
    },
  };
}

export async function putRows(stage: Stage, target: ResolvedDataset, rows: readonly object[]): Promise<void> {
  if (!Array.isArray(rows)) throw misuse("Give the rows as a list of objects.");
  const records = rows.map((row) => toValueObject(row, "each row"));
  // A copy takes its columns from the first record.
  const blank = Object.fromEntries(records.flatMap(Object.keys).map((key) => [key, null]));
  const isJson = target.type.toLowerCase() === "json";
  const text = stringifyJson(isJson ? records : records.map((record) => ({ ...blank, ...record })));

  const location = { folderPath: stage.newId(), fileName: "rows.json" };
  const source = { name: "rows", type: "Json", typeProperties: { location }, linkedService: SCRATCH };
  const context = contextOf(stage, [source, target]);
  const store = await context.connections.fileStore(SCRATCH);
  await store.write(
    `${location.folderPath}/${location.fileName}`,
    Readable.from([Buffer.from(text)]),
    context,
  );
  const view = datasetOf({ position: 1 }, context);
  const describe = findTableStore(view)?.describe?.(view);
  const isNewTable = describe !== undefined && (await describe(context)) === undefined;
  const mappings = Object.keys(blank).map((name) => ({
    source: { name, type: typeOf(rows, name) },
    sink: { name },
  }));
  const typeProperties = {
    source: {},
    sink: { tableOption: "autoCreate" },
    ...(isNewTable && { translator: { mappings } }),
  };
  await copy.run({ typeProperties, inputs: [{ position: 0 }], outputs: [{ position: 1 }] }, context);
}

/** JSON has no column types, and a table made from it would hold only text. */
function typeOf(rows: readonly object[], column: string): string {
  const values = rows.flatMap((row) => property(row as Record<string, unknown>, column) ?? []);
  const [type = "String"] =
    Object.entries(COLUMN_TYPES).find(([, fits]) => values.length > 0 && values.every(fits)) ?? [];
  return type;
}

function resolveNamed(stage: Stage, name: string, parameters: ValueObject): ResolvedDataset {
  const { factory } = stage;
  const declared = factory.datasets.get(name)?.parameters.map((parameter) => parameter.name);
  if (declared) checkKeys(parameters, declared, `the parameters of "${name}"`);
  const pipeline = (): ValueObject => ({
    globalParameters: factory.globalParameters,
    DataFactory: factory.name,
  });
  const scope = { nowMs: stage.simulation.nowMs, random: seededRandom(name), pipeline };
  return resolveDataset({ referenceName: name, parameters }, factory, scope);
}

/** A reference to a dataset is its `position` in `datasets`. */
function contextOf(stage: Stage, datasets: ResolvedDataset[]): ActivityContext {
  const { simulation } = stage;
  const done = (): Promise<void> => Promise.resolve();
  const ignore = (): void => {};
  return {
    ...vaultAccessOf(stage.factory),
    activityName: "rows",
    activityRunId: "rows",
    pipelineRunId: "",
    now: () => simulation.nowMs,
    connections: simulation.deployment.connections,
    dataset: (reference) => required(datasets[Number(dig(reference, "position"))], "the dataset"),
    confirmLease: done,
    checkpoint: undefined,
    saveCheckpoint: done,
    callbackUrl: () => Promise.resolve(""),
    callback: undefined,
    warn: ignore,
    concealOutput: ignore,
    reportProgress: ignore,
    isOnOwnWorker: true,
    withMemory: (_sizeMb, work) => work(),
  };
}
