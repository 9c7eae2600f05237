import { asBoolean, asInteger, asKeyword } from "../../../definitions/fields.ts";
import type { ResolvedLinkedService } from "../../../definitions/resolve.ts";
import { required, UserError } from "../../../values/errors.ts";
import { dig, isObject, type ValueObject } from "../../../values/value.ts";
import { bindingOf, needsConnectionString, overridesOf } from "../../bindings.ts";
import type { ConnectionOptions, Reveal } from "../../connector.ts";
import { parseServerAddress, type ServerAddress } from "./connection-string.ts";
import { inlineProperties, overlay, propertiesOf, type Properties } from "./properties.ts";
import { signInFor, type Reader, type SignIn } from "./sign-in.ts";

/** How to reach a database. It holds secrets: never log, store or return one. */
export interface ServerSettings {
  address: ServerAddress;
  database?: string;
  signIn: SignIn;
  encrypt: "optional" | "mandatory" | "strict";
  trustsCertificate: boolean;
  hostNameInCertificate?: string;
  isReadOnly: boolean;
  isMultiSubnet: boolean;
  applicationName: string;
  language?: string;
  connectTimeoutMs: number;
}

const DEFAULT_CONNECT_SECONDS = 30;
const MAX_CONNECT_SECONDS = 3600;
const ENCRYPTION = ["optional", "false", "no", "strict", "mandatory", "true", "yes"] as const;
const UNSUPPORTED = new Map([
  ["alwaysencryptedsettings", "Always Encrypted"],
  ["columnencryptionsetting", "Always Encrypted"],
  ["attachdbfilename", "AttachDbFilename"],
  ["userinstance", "User Instance"],
  ["servercertificate", "ServerCertificate"],
]);

async function boundProperties(
  service: ResolvedLinkedService,
  options: ConnectionOptions,
  reveal: Reveal,
  refuse: Reader["refuse"],
): Promise<Properties> {
  const read = async (given: ValueObject): Promise<Properties> =>
    propertiesOf(given, await reveal(dig(given, "connectionString"))) ??
    refuse("has a connection string that is not a list of keyword=value, or has an unclosed quote");
  const binding = bindingOf(service.name, options);
  const bound = await read(overridesOf(binding));
  if (binding.connectionString !== undefined) return bound;
  const { typeProperties } = service;
  if (bound.has("connectionstring")) {
    const defined = required(propertiesOf(typeProperties), "a linked service's properties");
    defined.delete("server");
    return overlay(defined, bound);
  }
  // A connection string in a vault is for the definition's own server.
  return overlay(bound.has("server") ? inlineProperties(service) : await read(typeProperties), bound);
}

export async function serverSettings(
  service: ResolvedLinkedService,
  options: ConnectionOptions,
  reveal: Reveal,
): Promise<ServerSettings> {
  const refuse = (cause: string): never => needsConnectionString(service.name, cause);
  const properties = await boundProperties(service, options, reveal, refuse);
  const has = (name: string): boolean => properties.has(name.toLowerCase());
  const text = async (name: string): Promise<string | undefined> => {
    const value = properties.get(name.toLowerCase());
    return typeof value === "number" || typeof value === "boolean" ? String(value) : reveal(value);
  };
  const keyword = async <T extends string>(name: string, keywords: readonly T[]): Promise<T | undefined> => {
    const given = (await text(name))?.replaceAll(" ", "");
    if (given === undefined) return undefined;
    return (
      asKeyword(given, keywords) ?? refuse(`sets ${name} to something other than ${keywords.join(", ")}`)
    );
  };
  const flag = async (name: string): Promise<boolean> =>
    ["true", "yes"].includes((await keyword(name, ["true", "false", "yes", "no"])) ?? "");

  for (const [key, feature] of UNSUPPORTED) {
    const value = properties.get(key) ?? false;
    const isOff = asBoolean(value) === false || asKeyword(value, ["Disabled", "no"]) !== undefined;
    if (!isOff && !(isObject(value) && Object.keys(value).length === 0)) {
      throw new UserError(
        "Unsupported",
        `Linked service "${service.name}" uses ${feature}, which Millrace does not support.`,
      );
    }
  }
  const server =
    (await text("server")) ??
    refuse(
      has("encryptedCredential")
        ? "keeps its server in encryptedCredential, which only the original factory can read"
        : "names no server",
    );
  const address =
    parseServerAddress(server) ??
    refuse(
      "has a server that is not host, tcp:host,port or host\\instance; named pipes and LocalDB are not supported",
    );
  const encrypt = (await keyword("encrypt", ENCRYPTION)) ?? "mandatory";
  const connectSeconds = asInteger(await text("connectTimeout")) ?? DEFAULT_CONNECT_SECONDS;
  return {
    address,
    database: await text("database"),
    signIn: await signInFor({ has, text, keyword, refuse }, options.mode),
    encrypt:
      encrypt === "strict"
        ? encrypt
        : ["optional", "false", "no"].includes(encrypt)
          ? "optional"
          : "mandatory",
    trustsCertificate: await flag("trustServerCertificate"),
    hostNameInCertificate: await text("hostNameInCertificate"),
    isReadOnly: (await keyword("applicationIntent", ["ReadWrite", "ReadOnly"])) === "ReadOnly",
    isMultiSubnet: await flag("multiSubnetFailover"),
    applicationName: (await text("applicationName")) ?? "Millrace",
    language: await text("currentLanguage"),
    // Zero means no limit.
    connectTimeoutMs: 1000 * Math.min(connectSeconds > 0 ? connectSeconds : Infinity, MAX_CONNECT_SECONDS),
  };
}
