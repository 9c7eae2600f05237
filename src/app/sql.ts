// SQL that a user runs by hand on a linked service's database.
import { Gathering, type ResultSet } from "../activities/sql/result-sets.ts";
import type { SqlDatabase } from "../connectors/sql/database.ts";
import { isSqlService } from "../connectors/sql/locate.ts";
import { isPlainRead } from "../copy/tables/sql/text.ts";
import type { Factory } from "../definitions/model.ts";
import { formatProblem } from "../definitions/problems.ts";
import type { Deployment } from "../engine/runtime.ts";
import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { findKey, type ValueObject } from "../values/value.ts";
import { loadLocally, type LocalOptions } from "./local.ts";
import { vaultAccessOf } from "./vault-access.ts";

interface DatabaseCall {
  linkedService: string;
  /** Arguments for the linked service's parameters. */
  parameters: ValueObject;
  signal: AbortSignal;
}

type DatabaseOptions = DatabaseCall & Omit<LocalOptions, "publicUrl">;

/** Told of each, in the order in which the SQL gave them. */
interface SqlListener {
  resultSet(resultSet: ResultSet): void;
  message(text: string): void;
}

function checkCall(factory: Factory, { linkedService: name, parameters }: DatabaseCall): void {
  const broken = factory.unreadable.find(
    (one) => one.kind === "linkedService" && one.name.toLowerCase() === name.toLowerCase(),
  );
  if (broken) throw new UserError("InvalidDefinition", broken.problems.map(formatProblem).join("\n\n"));
  const service = factory.linkedServices.get(name);
  if (!service || !isSqlService(service.type)) {
    const names = [...factory.linkedServices].filter(({ type }) => isSqlService(type)).map((one) => one.name);
    const cause = service
      ? `The linked service "${service.name}" is ${service.type}, not a SQL database.`
      : `The factory has no linked service named "${name}".`;
    const choices = names.length > 0 ? ` Those for SQL are: ${names.join(", ")}.` : "";
    throw new UserError("LinkedServiceNotFound", cause + (didYouMean(name, names) || choices));
  }
  const declared = service.parameters.map((parameter) => parameter.name);
  for (const key of Object.keys(parameters)) {
    if (declared.some((one) => one.toLowerCase() === key.toLowerCase())) continue;
    const cause = `The linked service "${service.name}" has no parameter "${key}".`;
    throw new UserError("InvalidArgument", cause + didYouMean(key, declared));
  }
  // With a null for its name, the database would quietly be another than the one that the pipelines use.
  const unset = service.parameters.find(
    (one) => one.defaultValue === undefined && findKey(parameters, one.name) === undefined,
  );
  if (unset) {
    const cause = `The linked service "${service.name}" needs a value. Add --param ${unset.name}=VALUE.`;
    throw new UserError("InvalidArgument", cause);
  }
}

/** Contacts nothing but a vault. */
export function openDatabase(options: DatabaseOptions): Promise<SqlDatabase> {
  return databaseOf(loadForSql(options), options);
}

export function loadForSql(options: Omit<LocalOptions, "publicUrl">): Deployment {
  return loadLocally({ ...options, publicUrl: () => Promise.resolve("") });
}

export function databaseOf(
  { factory, connections }: Deployment,
  options: DatabaseCall,
): Promise<SqlDatabase> {
  checkCall(factory, options);
  const access = vaultAccessOf(factory, options.signal);
  const service = access.linkedService({
    referenceName: options.linkedService,
    parameters: options.parameters,
  });
  return connections.database(service, access);
}

/** Gives the number of rows changed. Result sets are held whole, and told of once the SQL has ended or failed. */
export async function runSql(
  database: SqlDatabase,
  text: string,
  listener: SqlListener,
  signal: AbortSignal,
): Promise<number> {
  const isRepeatable = isPlainRead(text);
  const gathering = new Gathering();
  const { resultSets } = gathering;
  /** For each result set, the messages that came after its start. */
  const following: string[][] = [];
  let rowsAffected = 0;
  try {
    for await (const event of database.run({ text, isRepeatable }, signal)) {
      if (event.kind === "end") rowsAffected = event.rowsAffected;
      else if (event.kind === "rows") gathering.add(event);
      else if (resultSets.length === 0) listener.message(event.text);
      else if (gathering.admit(event.text)) (following[resultSets.length - 1] ??= []).push(event.text);
      if (isRepeatable && gathering.isOverLimit) break;
    }
  } finally {
    for (const [index, resultSet] of gathering.isOverLimit || signal.aborted ? [] : resultSets.entries()) {
      listener.resultSet(resultSet);
      for (const message of following[index] ?? []) listener.message(message);
    }
  }
  gathering.endCommand(isRepeatable ? "The query was stopped." : "The SQL ran to its end.");
  return rowsAffected;
}
