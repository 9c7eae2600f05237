import { describe, expect, it } from "vitest";
import { validateFactory } from "../../src/checks/validate.ts";
import { loadFactory } from "../../src/definitions/load.ts";
import {
  activity,
  blobTrigger,
  call,
  dataset,
  folderWith,
  linkedService,
  pipeline,
  wait,
} from "../definitions/samples.ts";
import { factoryFromResources } from "../support/factory.ts";

const declarations = { parameters: { file: { type: "String" } }, variables: { v: { type: "String" } } };
const stop = (...after: string[]) => activity("Stop", "Fail", { message: "m", errorCode: "1" }, ...after);
const set = (value: string, ...after: string[]) =>
  activity("Set", "SetVariable", { variableName: "v", value }, ...after);
const use = (value: string, ...after: string[]) =>
  activity("Use", "Wait", { waitTimeInSeconds: value }, ...after);
const loop = (activities: unknown[], more = {}, name = "Loop") =>
  activity(name, "ForEach", { items: "@range(0, 2)", activities, ...more });
const exists = activity("Check", "GetMetadata", { fieldList: ["exists"] });
const lookup = (source: object) => activity("Find", "Lookup", { source });
const web = (typeProperties: object) => activity("Call", "WebActivity", typeProperties);

function codesOf(activities: unknown[]) {
  const factory = factoryFromResources({
    pipelines: [pipeline("P", activities, declarations), pipeline("Raise", [stop()])],
    triggers: [blobTrigger("T", "P", { file: "@triggerBody().fileName" })],
  });
  return validateFactory(factory).problems.map(({ code }) => code);
}

const CASES: Record<string, { warns: unknown[][]; quiet: unknown[][] }> = {
  SharedVariable: {
    warns: [[loop([set("@{item()}"), use("@variables('V')", "Set")])]],
    quiet: [
      [loop([set("@{item()}"), use("@variables('v')", "Set")], { isSequential: "true" })],
      [loop([set("@{item()}"), use("@variables('v')", "Set")], { batchCount: 1 })],
      [loop([set("@{item()}")]), use("@variables('v')", "Loop")],
    ],
  },
  FailureHidden: {
    warns: [[wait("A"), wait("Notify", "A:Failed")], [loop([wait("A"), wait("Notify", "A:Failed")])]],
    quiet: [
      [wait("A"), wait("Notify", "A:Failed"), wait("Next", "A")],
      [wait("A"), wait("Notify", "A:Failed"), stop("Notify")],
      [wait("A"), call("Notify", "Raise", {}, "A:Failed")],
      [exists, wait("Create", "Check:Failed")],
    ],
  },
  ExistsNotTested: {
    warns: [[exists, wait("Next", "Check")]],
    quiet: [[exists, use("@activity('check').output.exists", "Check")], [exists]],
  },
  TwelveHourClock: {
    warns: [[set("@utcnow('yyyyMMddhhmm')")]],
    quiet: [[set("@utcNow('hh:mm tt')")], [set("@utcNow('HH')")], [set("@concat('hh', 'x')")]],
  },
  CapitalDateLetters: {
    warns: [[set("@formatDateTime(utcNow(), 'YYYY-MM')")], [set("@utcNow('yyyyMMDD')")]],
    quiet: [[set("@utcNow('yyyy-MM-dd')")], [set("@utcNow('D')")], [set(`@utcNow('"ADD"yyyy')`)]],
  },
  InvalidProperty: {
    warns: [
      [use("ten")],
      [loop([], { batchCount: "many" })],
      [loop([], { items: "range(0, 2)" })],
      [activity("U", "Until", { expression: true, timeout: "10m" })],
      [activity("S", "Switch", { on: [] })],
    ],
    quiet: [[use("10")], [loop([], { items: ["@utcNow()"], isSequential: "True", batchCount: null })]],
  },
  UnknownSetting: {
    warns: [
      [loop([], { isSequental: true })],
      [web({ header: {} })],
      [activity("If", "IfCondition", { expression: true, ifTrueActivites: [] })],
    ],
    quiet: [[loop([], { IsSequential: true, somethingNew: 1 })], [web({ headers: { urls: "" } })]],
  },
  FileNameInSql: {
    warns: [[lookup({ sqlReaderQuery: "SELECT '@{pipeline().parameters.file}'" })]],
    quiet: [
      [lookup({ sqlReaderQuery: "SELECT '@{pipeline().RunId}'" })],
      [lookup({ sqlReaderQuery: "SELECT '@{replace(pipeline().parameters.file, '''', '''''')}'" })],
      [lookup({ storedProcedureParameters: { name: { value: "@pipeline().parameters.file" } } })],
    ],
  },
  FactoryApiCall: {
    warns: [
      [
        web({
          url: "https://management.azure.com/x/providers/Microsoft.DataFactory/factories/f/queryPipelineRuns",
        }),
      ],
    ],
    quiet: [[web({ url: "https://management.azure.com/x/providers/Microsoft.Sql/servers/s" })]],
  },
  PlainSecret: {
    warns: [
      [web({ headers: { Authorization: "Bearer abc" } })],
      [web({ url: `https://host.example/?sig=${"A".repeat(40)}` })],
      [web({ authentication: { key: { type: "SecureString", value: "abc" } } })],
    ],
    quiet: [
      [web({ headers: { Authorization: "Bearer @{variables('v')}" } })],
      [web({ url: "https://host.example/?code=US", body: "@concat('password=', variables('v'))" })],
      [web({ authentication: { password: { type: "SecureString", value: "**********" } } })],
      [lookup({ sqlReaderQuery: "SELECT 1 WHERE password = hash" })],
    ],
  },
  NotPortable: {
    warns: [
      [loop([loop([wait("W")], {}, "Inner")])],
      Array.from({ length: 121 }, (_, at) => wait(`W${at}`)),
      [set("@concat(variables('V'), 'a')")],
    ],
    quiet: [[use("@variables('v')")], [loop([activity("If", "IfCondition", { expression: "@true" })])]],
  },
};

describe.each(Object.entries(CASES))("%s", (code, { warns, quiet }) => {
  it.each(warns.map((activities) => [activities]))("is reported (%#)", (activities) => {
    expect(codesOf(activities)).toContain(code);
  });
  it.each(quiet.map((activities) => [activities]))("is not reported (%#)", (activities) => {
    expect(codesOf(activities)).not.toContain(code);
  });
});

it("names the host that a self-hosted runtime reached, and nothing else of its address", () => {
  const connectVia = { referenceName: "Office" };
  const folder = folderWith({
    "integrationRuntime/Office.json": { name: "Office", properties: { type: "SelfHosted" } },
    "linkedService/A.json": linkedService(
      "A",
      { connectionString: "Data Source=tcp:sql01,1433;User ID=u" },
      { connectVia },
    ),
    "linkedService/B.json": linkedService("B", { url: "https://u:p@erp.example/api" }, { connectVia }),
    "linkedService/C.json": linkedService("C", { host: "x" }, { connectVia: { referenceName: "Cloud" } }),
  });
  expect(validateFactory(loadFactory(folder)).problems).toMatchObject([
    { code: "SelfHostedRuntime", fix: expect.stringMatching(/route to sql01\.$/) },
    { code: "SelfHostedRuntime", fix: expect.stringMatching(/route to erp\.example\.$/) },
  ]);
});

it("says when a condition lacks its @", () => {
  const choice = activity("If", "IfCondition", { expression: { type: "Expression", value: "equals(1, 1)" } });
  expect(
    validateFactory(factoryFromResources({ pipelines: [pipeline("P", [choice])] })).problems,
  ).toMatchObject([{ severity: "error", message: expect.stringContaining("first character is @") }]);
});

describe("a dataset's arguments", () => {
  const location = { folderPath: "@dataset().dir", fileName: "@dataset().f" };
  const parameters = { dir: { type: "String" }, f: { type: "String" }, unused: { type: "String" } };
  function problemsOf(given: object, storeSettings = {}) {
    const check = activity("Check", "GetMetadata", {
      dataset: { referenceName: "D", parameters: given },
      storeSettings,
    });
    const factory = factoryFromResources({
      pipelines: [pipeline("P", [check])],
      datasets: [dataset("D", "S", location, { parameters })],
      linkedServices: [linkedService("S")],
    });
    return validateFactory(factory).problems;
  }

  it("are missed where the path needs them", () => {
    expect(problemsOf({ dir: "in" })).toMatchObject([
      { code: "MissingArgument", message: expect.stringContaining('"f"') },
    ]);
    expect(problemsOf({ dir: "in", F: "" })).toEqual([]);
    expect(problemsOf({ dir: "in" }, { wildcardFileName: "*.csv" })).toEqual([]);
  });

  it("are not corrected to one that is already given", () => {
    expect(problemsOf({ dir: "in", fil: "a" })[0].fix).toBe('Change it to "f".');
  });
});

it("warns of a value that its variable cannot take", () => {
  const main = pipeline("P", [set("ten")], { variables: { v: { type: "Integer" } } });
  expect(validateFactory(factoryFromResources({ pipelines: [main] })).problems).toMatchObject([
    { code: "InvalidProperty", severity: "warning" },
  ]);
});
