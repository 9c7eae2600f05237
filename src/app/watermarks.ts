// Reads and rewinds the marks that infra/watermarks.sql keeps.
import { Gathering } from "../activities/sql/result-sets.ts";
import type { SqlCommand, SqlDatabase, SqlParameter } from "../connectors/sql/database.ts";
import { isSqlService } from "../connectors/sql/locate.ts";
import { asText } from "../definitions/fields.ts";
import type { Factory } from "../definitions/model.ts";
import { allActivities } from "../definitions/references.ts";
import type { Deployment } from "../engine/runtime.ts";
import { STRING } from "../rows/types.ts";
import { UserError } from "../values/errors.ts";
import { nearestName } from "../values/nearest-name.ts";
import { dig, type ValueObject } from "../values/value.ts";
import { databaseOf } from "./sql.ts";

const ADVANCE = /\bAdvanceWatermark\b/i;
const TABLES = [{ name: "Watermarks" }, { name: "WatermarkHistory" }];

/** Marks are on the source's clock, so they have no zone. `changedAt` is in UTC. */
export interface Watermark {
  table: string;
  mark: string;
  changedAt: string;
  /** Newest first. */
  history: WatermarkChange[];
}

interface WatermarkChange {
  outcome: "Advanced" | "Ignored" | "Rewound";
  oldMark: string | null;
  newMark: string | null;
  runId: string | null;
  rowsCopied: number | null;
  changedAt: string;
}

const MARKS = `
SELECT TableName AS [table], Mark AS mark, ChangedAt AS changedAt FROM dbo.Watermarks
WHERE @table IS NULL OR TableName = @table ORDER BY TableName`;

const HISTORY = `
SELECT TableName AS [table], Outcome AS outcome, OldMark AS oldMark, NewMark AS newMark,
  RunId AS runId, RowsCopied AS rowsCopied, ChangedAt AS changedAt
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY TableName ORDER BY Id DESC) AS Age FROM dbo.WatermarkHistory
  WHERE @table IS NULL OR TableName = @table
) AS Changes
WHERE Age <= @limit ORDER BY Id DESC`;

export interface WatermarkRequest {
  /** Default: all. */
  table?: string;
  /** Needs a table. */
  rewindTo?: string;
  history: number;
  linkedService?: string;
  parameters: ValueObject;
}

/** Rewinds if asked to, and gives the marks. */
export async function actOnWatermarks(
  deployment: Deployment,
  {
    table,
    rewindTo,
    history,
    parameters,
    linkedService = watermarkServiceOf(deployment.factory),
  }: WatermarkRequest,
  { signal, installAdvice }: { signal: AbortSignal; installAdvice: (linkedService: string) => string },
): Promise<Watermark[]> {
  const marks = new Watermarks(await databaseOf(deployment, { linkedService, parameters, signal }), signal);
  if (!(await marks.isInstalled()))
    throw new UserError(
      "WatermarkNotFound",
      `"${linkedService}" has no watermark tables. ${installAdvice(linkedService)}`,
    );
  if (rewindTo !== undefined && table !== undefined) await marks.rewind(table, rewindTo);
  return marks.list(table, history);
}

export interface WatermarkService {
  name: string;
  /** Whether a pipeline advances marks on it. */
  isAdvanced: boolean;
  /** Those that it needs an argument for. */
  parameters: string[];
}

/** Those on which the pipelines advance marks, or else all for SQL. */
export function watermarkServicesOf(factory: Factory): WatermarkService[] {
  const all = [...factory.linkedServices].filter(({ type }) => isSqlService(type));
  const advancing = [...factory.pipelines]
    .flatMap(allActivities)
    .flatMap(({ typeProperties, linkedService }) => {
      const procedure = dig(typeProperties, "storedProcedureName");
      const isAdvance = ADVANCE.test(asText(dig(procedure, "value") ?? procedure) ?? "");
      return isAdvance && linkedService ? factory.linkedServices.get(linkedService.name) : [];
    });
  return all
    .filter((one) => advancing.length === 0 || advancing.includes(one))
    .map(({ name, parameters }) => ({
      name,
      isAdvanced: advancing.length > 0,
      parameters: parameters.flatMap((one) => (one.defaultValue === undefined ? one.name : [])),
    }));
}

export function watermarkServiceOf(factory: Factory): string {
  const names = watermarkServicesOf(factory).map(({ name }) => name);
  if (names.length === 1 && names[0] !== undefined) return names[0];
  throw new UserError(
    "LinkedServiceNotFound",
    names.length === 0
      ? "The factory has no SQL linked service, so it keeps no watermarks."
      : `Say which database keeps the watermarks, with --linked-service and one of: ${names.join(", ")}.`,
  );
}

export class Watermarks {
  readonly #database: SqlDatabase;
  readonly #signal: AbortSignal;

  constructor(database: SqlDatabase, signal: AbortSignal) {
    this.#database = database;
    this.#signal = signal;
  }

  async isInstalled(): Promise<boolean> {
    for (const table of TABLES) {
      if (!(await this.#database.describe({ schema: "dbo", ...table }, this.#signal))) return false;
    }
    return true;
  }

  /** Every mark, or that of one table, each with its last `limit` changes. */
  async list(table: string | undefined, limit: number): Promise<Watermark[]> {
    const parameters: SqlParameter[] = [
      { name: "table", type: STRING, value: table ?? null },
      { name: "limit", type: { name: "Int32" }, value: String(limit) },
    ];
    const read = <T>(text: string): Promise<T[]> => this.#rows({ text, parameters, isRepeatable: true });
    const marks = await read<Omit<Watermark, "history">>(MARKS);
    if (table !== undefined && marks.length === 0) {
      const tables = (await this.list(undefined, 0)).map((mark) => mark.table);
      // A name without its schema is too far from the whole one to pass for a misspelling.
      const unqualified = (name: string): string => name.slice(name.indexOf(".") + 1);
      const nearest = nearestName(unqualified(table), tables.map(unqualified));
      const meant = nearestName(table, tables) ?? tables.find((name) => unqualified(name) === nearest);
      const hint = meant === undefined ? "" : ` Did you mean "${meant}"?`;
      throw new UserError("WatermarkNotFound", `There is no mark for "${table}".${hint}`);
    }
    const histories = new Map(marks.map((mark) => [mark.table.toLowerCase(), [] as WatermarkChange[]]));
    for (const { table: owner, ...change } of await read<WatermarkChange & { table: string }>(HISTORY)) {
      histories.get(owner.toLowerCase())?.push({ ...change, changedAt: `${change.changedAt}Z` });
    }
    return marks.map((mark) => ({
      ...mark,
      changedAt: `${mark.changedAt}Z`,
      history: histories.get(mark.table.toLowerCase()) ?? [],
    }));
  }

  /** `mark` is ISO text with no zone. */
  async rewind(table: string, mark: string): Promise<void> {
    const [result] = await this.#rows<{ IsRewound: boolean }>({
      procedure: { schema: "dbo", name: "RewindWatermark" },
      parameters: [
        { name: "TableName", type: STRING, value: table },
        { name: "NewMark", type: STRING, value: mark },
      ],
    });
    if (result?.IsRewound) return;
    const [current] = await this.list(table, 0);
    const cause = `The mark of ${table} is ${current?.mark}, and moving it forward to ${mark} would skip rows.`;
    throw new UserError("InvalidRewind", `${cause} Give an earlier time.`);
  }

  async #rows<T>(command: SqlCommand): Promise<T[]> {
    const gathering = new Gathering();
    for await (const event of this.#database.run(command, this.#signal)) {
      if (event.kind === "rows") gathering.add(event);
    }
    gathering.endCommand("Name one table, or ask for less history.");
    return (gathering.resultSets[0]?.rows ?? []) as T[];
  }
}
