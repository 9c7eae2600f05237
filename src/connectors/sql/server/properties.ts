// Both styles of SQL linked service, and a binding over either, as one set of properties.
import type { ResolvedLinkedService } from "../../../definitions/resolve.ts";
import { dig, type Value, type ValueObject } from "../../../values/value.ts";
import { parseConnectionString } from "./connection-string.ts";

/** By the linked service's name for each, in lower case. A value may still be a reference to a secret. */
export type Properties = Map<string, Value>;

const SYNONYMS = new Map(
  Object.entries({
    server: ["datasource", "address", "addr", "networkaddress"],
    database: ["initialcatalog"],
    username: ["userid", "uid", "user"],
    password: ["pwd"],
    authenticationtype: ["authentication"],
    integratedsecurity: ["trusted_connection"],
    connecttimeout: ["connectiontimeout", "timeout"],
    applicationname: ["app"],
    currentlanguage: ["language"],
    attachdbfilename: ["extendedproperties", "initialfilename"],
    serviceprincipalkey: ["serviceprincipalcredential"],
  }).flatMap(([name, synonyms]) => synonyms.map((synonym) => [synonym, name])),
);
const IDENTITY_KEYS = ["username", "serviceprincipalid"];
const SIGN_IN_KEYS = [
  ...IDENTITY_KEYS,
  ...["password", "authenticationtype", "integratedsecurity", "credential"],
  ...["serviceprincipalkey", "serviceprincipalcredentialtype"],
];

/** The text of a string or a SecureString. */
export function inlineText(value: Value | undefined): string | undefined {
  const text = dig(value, "value") ?? value;
  return typeof text === "string" ? text : undefined;
}

/** Separate properties win over the connection string. Undefined if that is malformed. */
export function propertiesOf(given: ValueObject, connectionString = ""): Properties | undefined {
  const pairs = parseConnectionString(connectionString);
  if (!pairs) return undefined;
  const properties: Properties = new Map();
  for (const [key, value] of [...pairs, ...Object.entries<Value>(given)]) {
    const name = key.toLowerCase();
    if (value !== null && value !== "") properties.set(SYNONYMS.get(name) ?? name, value);
  }
  return properties;
}

/** A binding that says who signs in displaces all that the definition says of it. */
export function overlay(defined: Properties, bound: Properties): Properties {
  const displaced = IDENTITY_KEYS.some((key) => bound.has(key)) ? SIGN_IN_KEYS : [];
  return new Map([...[...defined].filter(([key]) => !displaced.includes(key)), ...bound]);
}

/** What can be known with no secret revealed. */
export function inlineProperties({ typeProperties }: ResolvedLinkedService): Properties {
  return (
    propertiesOf(typeProperties, inlineText(dig(typeProperties, "connectionString"))) ??
    new Map<string, Value>()
  );
}
