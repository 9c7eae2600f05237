import { join, resolve } from "node:path";
import { asText } from "../definitions/fields.ts";
import type { Binding } from "../definitions/settings.ts";
import { UserError } from "../values/errors.ts";
import { dig, isObject, property, type Value, type ValueObject } from "../values/value.ts";
import type { ConnectionOptions, StoreTarget } from "./connector.ts";
import { FolderStore } from "./folder/folder-store.ts";
import { toDiskName } from "./folder/names.ts";
import { joinPath } from "./paths.ts";

type SecretSources = Pick<ConnectionOptions, "settings" | "env">;

export function bindingOf(serviceName: string, options: ConnectionOptions): Binding {
  return property(options.settings.linkedServices, serviceName) ?? {};
}

/** What a binding lays over its linked service's `typeProperties`. */
export function overridesOf({ typeProperties, connectionString, url }: Binding): ValueObject {
  return {
    ...typeProperties,
    ...(url !== undefined && { url }),
    ...(connectionString !== undefined && { connectionString }),
  };
}

/** `cause` completes "Linked service X ...". */
export function needsConnectionString(serviceName: string, cause: string): never {
  throw new UserError(
    "BindingNeeded",
    `Linked service "${serviceName}" ${cause}. Bind it in millrace.json, for example with ` +
      `"linkedServices": { "${serviceName}": { "connectionString": { "env": "NAME" } } }.`,
  );
}

/** The text of a string, a SecureString, an `{env}` or a Key Vault reference. */
export function revealSecret(value: Value | undefined, sources: SecretSources): string | undefined {
  if (!isObject(value)) return typeof value === "string" ? value : undefined;
  const variable = asText(property(value, "env"));
  if (variable !== undefined) return fromEnvironment(variable, sources);
  const secretName = asText(property(value, "secretName"));
  if (secretName === undefined) return revealSecret(dig(value, "value"), sources);
  const standIn = property(sources.settings.secrets, secretName);
  if (standIn !== undefined) return revealSecret(standIn, sources);
  throw new UserError(
    "SecretNotSupplied",
    `The Key Vault secret "${secretName}" has no value here. ` +
      `Add "secrets": { "${secretName}": { "env": "NAME" } } to millrace.json, and set that variable.`,
  );
}

function fromEnvironment(variable: string, { env }: SecretSources): string {
  const text = env[variable];
  if (typeof text === "string" && text !== "") return text;
  throw new UserError(
    "SecretNotSupplied",
    `The environment variable ${variable}, which millrace.json names, is not set.`,
  );
}

/** The folder that a `folder` binding names, if there is one. */
export function boundFolder(serviceName: string, options: ConnectionOptions): string | undefined {
  const { folder } = bindingOf(serviceName, options);
  if (folder === undefined) return undefined;
  if (options.mode === "azure") {
    throw new UserError(
      "InvalidBinding",
      `Linked service "${serviceName}" is bound to a folder, but a Functions app's disk does not last. ` +
        `Remove "folder" from its binding in millrace.json, or bind it to a storage account.`,
    );
  }
  return resolve(options.settings.baseFolder, revealSecret(folder, options) ?? "");
}

/** Where an account's containers are kept when nothing is bound. */
export function localAccountFolder(home: string, account: string): string {
  return resolve(home, join("storage", toDiskName(joinPath(account))));
}

export function folderTarget(folder: string): StoreTarget {
  return { key: folder, open: () => new FolderStore(folder) };
}
