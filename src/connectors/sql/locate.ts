// Where a SQL linked service points, once bindings and the mode are taken into account.
import { resolve } from "node:path";
import { asKeyword } from "../../definitions/fields.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { UserError } from "../../values/errors.ts";
import { dig } from "../../values/value.ts";
import { bindingOf, overridesOf, revealSecret } from "../bindings.ts";
import { BoundedMap } from "../bounded-map.ts";
import type { ConnectionOptions, StoreSecrets } from "../connector.ts";
import { toDiskName } from "../folder/names.ts";
import type { SqlDatabase } from "./database.ts";
import { formatServerAddress, parseServerAddress } from "./server/connection-string.ts";
import { inlineProperties, inlineText } from "./server/properties.ts";

export const SQL_SERVICE_TYPES = ["AzureSqlDatabase", "SqlServer", "AzureSqlMI", "AzureSqlDW"];

export function isSqlService(type: string): boolean {
  return asKeyword(type, SQL_SERVICE_TYPES) !== undefined;
}

/** Names come from parameters too, so none may climb out of its folder, and all are fit for any disk. */
function stepFor(name: string): string {
  return toDiskName(name.trim().toLowerCase(), true).replaceAll("/", "%2F");
}

/** The file that stands in for the database; undefined when a server is to be used. */
export function localDatabaseFile(
  service: ResolvedLinkedService,
  options: ConnectionOptions,
): string | undefined {
  const binding = bindingOf(service.name, options);
  const refuse = (cause: string): never => {
    throw new UserError(
      "InvalidBinding",
      `Linked service "${service.name}" is bound to ${cause} in millrace.json.`,
    );
  };
  if (binding.folder !== undefined || binding.url !== undefined) {
    refuse(`a folder or a URL, but it is a SQL database. Give it "database" or "connectionString"`);
  }
  if (binding.database !== undefined) {
    if (options.mode === "azure") {
      refuse(`a database file, but a Functions app's disk does not last. Remove "database" from its binding`);
    }
    return resolve(options.settings.baseFolder, revealSecret(binding.database, options) ?? "");
  }
  const overrides = overridesOf(binding);
  // A binding that gives only a password leaves the host to the definition, and that takes --live.
  const isBound = ["connectionString", "server"].some((key) => (dig(overrides, key) ?? "") !== "");
  if (isBound || options.mode !== "local") return undefined;

  const defined = inlineProperties(service);
  const server = inlineText(defined.get("server"));
  const database = revealSecret(dig(overrides, "database"), options) ?? inlineText(defined.get("database"));
  const address = parseServerAddress(server ?? "");
  const steps =
    server && database ? [address ? formatServerAddress(address) : server, database] : [service.name];
  return `${resolve(options.home, "sql", ...steps.map(stepFor))}.duckdb`;
}

/** Linked services that sign in to one database in one way share its connections. */
export class Databases {
  readonly #options: ConnectionOptions;
  readonly #servers = new BoundedMap<SqlDatabase>();

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** Contacts nothing but a vault. */
  async open(service: ResolvedLinkedService, secrets: StoreSecrets): Promise<SqlDatabase> {
    const file = localDatabaseFile(service, this.#options);
    if (file !== undefined) return (await import("./local/database.ts")).openLocalDatabase(file);
    const { serverSettings } = await import("./server/settings.ts");
    const settings = await serverSettings(service, this.#options, secrets.recent);
    const { openServerDatabase } = await import("./server/database.ts");
    const key = JSON.stringify(settings);
    const database = this.#servers.get(key) ?? openServerDatabase(settings, this.#options);
    this.#servers.set(key, database);
    return database;
  }
}
