// Loads a factory so that all its stores lie in a temporary home, and it reaches only what the test itself names.
import { existsSync, statSync } from "node:fs";
import { cp } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { readFactoryFiles } from "../app/packaging/factory-files.ts";
import { writeJson } from "../app/packaging/files.ts";
import { createConnections } from "../connectors/connections.ts";
import type { ConnectionOptions } from "../connectors/connector.ts";
import { parseUrl } from "../connectors/http/addresses.ts";
import {
  HttpClient,
  type HttpReply,
  type HttpRequest,
  type StreamedReply,
} from "../connectors/http/client.ts";
import { asObject } from "../definitions/fields.ts";
import { readJsonFile } from "../definitions/json-file.ts";
import { loadFactory } from "../definitions/load.ts";
import {
  checkSettings,
  noSettings,
  readSettings,
  SETTINGS_FILE,
  type WrittenSettings,
} from "../definitions/read-settings.ts";
import type { SettingsFile } from "../definitions/settings-schema.ts";
import type { Binding } from "../definitions/settings.ts";
import { walk } from "../definitions/walk.ts";
import type { Deployment } from "../engine/runtime.ts";
import { digest } from "../values/digest.ts";
import { UserError } from "../values/errors.ts";
import { dig, findKey, type ValueObject } from "../values/value.ts";
import { misuse, pathOf, toValueObject } from "./conversions.ts";
import type { FactoryOptions } from "./factory-types.ts";

/** The longest there is, so that no run expires however far the clock moves. */
const RETENTION_DAYS = 36_500;

export async function loadIsolated(path: string, home: string, options: FactoryOptions): Promise<Deployment> {
  const folder = resolve(statSync(path, { throwIfNoEntry: false })?.isFile() ? dirname(path) : path);
  const ownFile = options.configFile ? pathOf(options.configFile) : join(folder, SETTINGS_FILE);
  const written =
    options.configFile || existsSync(ownFile) ? readSettings(ownFile, folder) : noSettings(folder);
  const given = settingsGiven(options);
  const copies = options.copyBoundData ? await copyBoundData(written, home) : {};

  const configFile = join(home, SETTINGS_FILE);
  await writeJson(configFile, mergeSettings(written.content, copies, given));
  const factory = loadFactory(path, {
    configFile,
    parametersFile: await parametersFileOf(path, home, options),
  });
  factory.settings.baseFolder = written.baseFolder;

  const access: ConnectionOptions = { mode: "local", home, settings: factory.settings, env: process.env };
  const http = new ConfinedHttpClient(access, originsIn(given));
  return { factory, connections: { ...createConnections(access), http } };
}

function settingsGiven({ settings = {}, globalParameters = {} }: FactoryOptions): SettingsFile {
  const given = checkSettings(toValueObject(settings, "settings"), {
    file: "The test's settings",
    path: "$",
  });
  const globals = toValueObject(globalParameters, "globalParameters");
  return { ...given, globalParameters: over(given.globalParameters, globals) };
}

/** Of the file, nothing is kept that says where something is, and no secret from the environment. */
function mergeSettings(
  file: SettingsFile,
  copies: Record<string, Binding>,
  given: SettingsFile,
): SettingsFile {
  // An empty binding still declares a linked service that the factory only names.
  const unbound = Object.keys(file.linkedServices ?? {}).map((name): [string, Binding] => [name, {}]);
  const standIns = Object.entries(file.secrets ?? {}).filter(([, secret]) => typeof secret === "string");
  return {
    factoryName: given.factoryName ?? file.factoryName,
    linkedServices: over({ ...Object.fromEntries(unbound), ...copies }, given.linkedServices),
    origins: given.origins,
    secrets: over(Object.fromEntries(standIns), given.secrets),
    globalParameters: over(file.globalParameters, given.globalParameters),
    triggers: over(file.triggers, given.triggers),
    retentionDays: RETENTION_DAYS,
  };
}

/** Names ignore case. */
function over<T>(below: Record<string, T> = {}, above: Record<string, T> = {}): Record<string, T> {
  const kept = Object.entries(below).filter(([name]) => findKey(above, name) === undefined);
  return { ...Object.fromEntries(kept), ...above };
}

/** Gives bindings to the copies. Linked services that share a folder or a file share its copy. */
async function copyBoundData(
  { content, baseFolder }: WrittenSettings,
  home: string,
): Promise<Record<string, Binding>> {
  const bindings: [string, Binding][] = [];
  for (const [name, { folder, database }] of Object.entries(content.linkedServices ?? {})) {
    const bound = folder ?? database;
    if (typeof bound !== "string") continue;
    const from = resolve(baseFolder, bound);
    if (!existsSync(from))
      throw misuse(`copyBoundData found nothing at ${from}, which "${name}" is bound to.`);
    const to = join(home, "copies", `data-${digest(from)}`);
    // A database's latest commits may be only in its log.
    for (const suffix of database && existsSync(`${from}.wal`) ? ["", ".wal"] : [""]) {
      // A link that was copied as a link would lead writes back to the original.
      await cp(from + suffix, to + suffix, { recursive: true, dereference: true, preserveTimestamps: true });
    }
    bindings.push([name, folder ? { folder: to } : { database: to }]);
  }
  return Object.fromEntries(bindings);
}

async function parametersFileOf(
  path: string,
  home: string,
  options: FactoryOptions,
): Promise<string | undefined> {
  const named = options.parametersFile && pathOf(options.parametersFile);
  if (!options.armParameters) return named;
  const configFile = join(home, SETTINGS_FILE);
  const { parametersFile } = readFactoryFiles(path, { configFile, parametersFile: named });
  const written = parametersFile
    ? readJsonFile(parametersFile, parametersFile, { allowComments: true }).value
    : {};
  const given = Object.entries(toValueObject(options.armParameters, "armParameters"));
  const values = Object.fromEntries(given.map(([name, value]) => [name, { value }]));
  const merged = join(home, "armParameters.json");
  await writeJson(merged, { parameters: over(asObject(dig(written, "parameters")), values) });
  return merged;
}

function originsIn(given: SettingsFile): Set<string | undefined> {
  const origins = new Set<string | undefined>();
  walk(given as ValueObject, (value, steps) => {
    if (typeof value !== "string") return;
    const fromEnvironment = steps.at(-1) === "env" ? process.env[value] : undefined;
    origins.add(parseUrl(fromEnvironment ?? value)?.origin);
  });
  return origins;
}

/** Local mode lets any call to this machine through, where a developer may well have something real running. */
class ConfinedHttpClient extends HttpClient {
  readonly #origins: Set<string | undefined>;

  constructor(options: ConnectionOptions, origins: Set<string | undefined>) {
    super(options);
    this.#origins = origins;
  }

  override async send(request: HttpRequest): Promise<HttpReply> {
    return super.send(this.#checked(request));
  }

  override async open(request: HttpRequest): Promise<StreamedReply> {
    return super.open(this.#checked(request));
  }

  #checked(request: HttpRequest): HttpRequest {
    const { origin } = request.address.url;
    if (this.#origins.has(origin)) return request;
    throw new UserError("BindingNeeded", `The test does not name ${origin}, so that was not called.`);
  }
}
