// `millrace/testing`: runs a factory in the test's own process, under any test runner.
import { clockOf, withinClockRange } from "./clock.ts";
import { checkKeys, pathOf, timeMsOf } from "./conversions.ts";
import { databaseFor } from "./database.ts";
import type { FactoryOptions, LocalPath, TestFactory } from "./factory-types.ts";
import { filesOf } from "./files.ts";
import { makeHome, removeHome } from "./homes.ts";
import { loadIsolated } from "./isolation.ts";
import { datasetFor } from "./rows.ts";
import { runCalls } from "./runs.ts";
import { Stage } from "./stage.ts";
import type { Stub } from "./stub-types.ts";
import { triggersOf } from "./triggers.ts";

export type * from "./factory-types.ts";
export type * from "./results.ts";
export type * from "./stub-types.ts";

const DEFAULT_NOW = "2026-01-01T00:00:00Z";
const OPTIONS: (keyof FactoryOptions)[] = [
  "now",
  "globalParameters",
  "settings",
  "configFile",
  "armParameters",
  "parametersFile",
  "copyBoundData",
];

/**
 * Opens a folder in ADF's git layout, or an ARM template. Its stores start empty, in a temporary folder, whatever
 * `millrace.json` binds, and it contacts no host. Close it, or declare it with `await using`.
 */
export async function openFactory(path: LocalPath, options: FactoryOptions = {}): Promise<TestFactory> {
  checkKeys(options, OPTIONS, "the options of openFactory");
  const startMs = withinClockRange(timeMsOf(options.now ?? DEFAULT_NOW));
  const home = await makeHome();
  try {
    return assemble(await Stage.open(await loadIsolated(pathOf(path), home, options), startMs), home);
  } catch (error) {
    await removeHome(home);
    throw error;
  }
}

function assemble(stage: Stage, home: string): TestFactory {
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= stage.close().finally(() => removeHome(home)));
  return {
    ...runCalls(stage),
    // The type of a stub's input is the test's own claim.
    stub: (target, answers = {}) => stage.stubs.addForActivity(target, answers) as Stub<never>,
    stubPipeline: (name, answers = {}) => stage.stubs.addForPipeline(name, answers) as Stub<never>,
    clock: clockOf(stage),
    triggers: triggersOf(stage),
    files: filesOf(stage),
    dataset: (name, parameters = {}) => datasetFor(stage, name, parameters),
    database: (linkedService, parameters = {}) => databaseFor(stage, linkedService, parameters),
    close,
    [Symbol.asyncDispose]: close,
  };
}
