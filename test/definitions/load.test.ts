import { truncateSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { validateFactory } from "../../src/checks/validate.ts";
import { loadFactory } from "../../src/definitions/load.ts";
import { allActivities, referencesOf } from "../../src/definitions/references.ts";
import { UserError } from "../../src/values/errors.ts";
import { factoryFromResources, writeFactory } from "../support/factory.ts";
import {
  activity,
  blobTrigger,
  call,
  dataset,
  folderWith,
  linkedService,
  pipeline,
  wait,
} from "./samples.ts";

const good = pipeline("Good", [wait("Pause")]);
const onlyProblem = (content: unknown) => {
  const factory = loadFactory(folderWith({ "pipeline/Bad.json": content, "pipeline/Good.json": good }));
  expect(factory.pipelines.names()).toEqual(["Good"]);
  expect(factory.unreadable).toMatchObject([
    { kind: "pipeline", name: "Bad", problems: [{ severity: "error" }] },
  ]);
  return factory.unreadable[0].problems[0];
};

describe("a git folder", () => {
  it("gives the same factory from files as from memory", () => {
    const resources = {
      pipelines: [good],
      datasets: [dataset("Files", "Lake")],
      linkedServices: [linkedService("Lake")],
      triggers: [blobTrigger("Drop", "Good")],
    };
    const folder = writeFactory(folderWith({}), resources);
    const [loaded, built] = [loadFactory(folder), factoryFromResources(resources)];
    expect(loaded.name).toBe(basename(folder));
    for (const kind of ["pipelines", "datasets", "linkedServices", "triggers"] as const) {
      expect([...loaded[kind]]).toHaveLength(1);
      expect([...loaded[kind]]).toEqual([...built[kind]]);
    }
  });

  it("takes folders in any case and number, subfolders, and files as Windows saves them", () => {
    const factory = loadFactory(
      folderWith({
        "Pipelines/sales/Good.JSON": `\uFEFF${JSON.stringify(good, null, 2).replaceAll("\n", "\r\n")}`,
        "Pipelines/Drop.json": blobTrigger("Drop", "Good"),
        "Pipelines/._Good.json": Buffer.from([0, 5, 22, 7]),
        "Pipelines/notes.md": "# Notes",
        "linkedservices/Lake.json": linkedService("Lake").properties,
      }),
    );
    expect(factory.pipelines.get("good")?.place).toEqual({
      file: "Pipelines/sales/Good.JSON",
      path: "$.properties",
    });
    expect(factory.linkedServices.get("Lake")?.place.path).toBe("$");
    expect(factory.triggers.names()).toEqual(["Drop"]);
    expect(factory.unreadable).toEqual([]);
  });

  it("finds a resource by its name, and else by its file's", () => {
    const { pipelines } = loadFactory(
      folderWith({ "pipeline/A.json": pipeline("B", []), "pipeline/B.json": pipeline("C", []) }),
    );
    expect(["a", "b", "c"].map((name) => pipelines.get(name)?.name)).toEqual(["B", "B", "C"]);
  });

  it("uses the file of that name when two define a resource, and neither when it cannot tell", () => {
    const factory = loadFactory(
      folderWith({
        "pipeline/Good copy.json": pipeline("Good", []),
        "pipeline/Good.json": good,
        "pipeline/one.json": pipeline("Twice", []),
        "pipeline/two.json": pipeline("Twice", [wait("W")]),
      }),
    );
    expect([...factory.pipelines].map(({ place }) => place.file)).toEqual(["pipeline/Good.json"]);
    expect(factory.problems).toMatchObject([{ code: "DuplicateResource", file: "pipeline/Good copy.json" }]);
    expect(factory.unreadable).toMatchObject([{ name: "Twice", problems: [{ code: "DuplicateResource" }] }]);
  });

  it("takes its name and global parameters from factory/", () => {
    const file = (name: string, value: string) => ({
      name,
      properties: { globalParameters: { n: { type: "int", value } } },
    });
    const files = {
      "pipeline/Good.json": good,
      "factory/dev.json": file("dev", "1"),
      "factory/prod.json": file("prod", "2"),
    };
    expect(loadFactory(folderWith(files))).toMatchObject({
      name: "dev",
      globalParameters: { n: 1 },
      problems: [{ code: "SeveralFactories" }],
    });
    expect(loadFactory(folderWith({ ...files, "millrace.json": { factoryName: "prod" } }))).toMatchObject({
      name: "prod",
      globalParameters: { n: 2 },
      problems: [],
    });
    expect(loadFactory(folderWith({ "pipeline/Good.json": good, "factory/dev.json": "{" })).name).toBe("dev");
  });

  it("is refused when it is not there or holds no factory", () => {
    const folder = folderWith({ "package.json": {} });
    expect(() => loadFactory(folder)).toThrow(/There is no factory in/);
    expect(() => loadFactory(join(folder, "absent"))).toThrow(UserError);
  });
});

describe("a pipeline", () => {
  it("has its child activities taken out of typeProperties", () => {
    const cases = [
      { value: "a", activities: [activity("Loop", "ForEach", { items: [], Activities: [wait("Inner")] })] },
    ];
    const choice = activity("Choose", "Switch", { on: "a", cases, defaultActivities: [wait("Other")] });
    const [read] = factoryFromResources({ pipelines: [pipeline("P", [choice, wait("Last")])] }).pipelines;
    expect(read.activities[0].typeProperties).toEqual({ on: "a", cases: [{ value: "a" }] });
    expect(Object.keys(read.activities[0].branches)).toEqual(["cases.0", "defaultActivities"]);
    expect(allActivities(read).map(({ name }) => name)).toEqual(["Choose", "Loop", "Inner", "Other", "Last"]);
    expect(allActivities(read)[2].place.path).toBe(
      "$.properties.activities[0].typeProperties.cases[0].activities[0].typeProperties.Activities[0]",
    );
  });

  it("may spell keywords in any case, and numbers and booleans as text", () => {
    const written = {
      ...wait("B", "A:completed"),
      policy: { secureOutput: "True", retry: "2" },
      state: "inactive",
    };
    const more = {
      concurrency: "3",
      parameters: { n: { type: "int", defaultValue: "5" }, odd: { type: "array", defaultValue: "" } },
      variables: { flag: { type: "Boolean" } },
    };
    expect([
      ...factoryFromResources({ pipelines: [pipeline("P", [written], more)] }).pipelines,
    ]).toMatchObject([
      {
        concurrency: 3,
        parameters: [
          { type: "Int", defaultValue: 5 },
          { type: "Array", defaultValue: "" },
        ],
        variables: [{ name: "flag", type: "Bool" }],
        activities: [
          {
            dependsOn: [{ conditions: ["Completed"] }],
            policy: { secureOutput: true, retry: "2" },
            inactiveAs: "Succeeded",
          },
        ],
      },
    ]);
  });

  it("names its references wherever they are, but not in a request body", () => {
    const typeProperties = {
      dataset: { referenceName: "Source", parameters: { file: "@dataset().file", folder: "in" } },
      logSettings: { linkedServiceName: { referenceName: "Logs", type: "LinkedServiceReference" } },
      notebook: { referenceName: "Book", type: "NotebookReference" },
      body: { referenceName: "Data", type: "PipelineReference" },
    };
    const written = { ...activity("A", "Any", typeProperties), outputs: [{ referenceName: "Sink" }] };
    const [read] = factoryFromResources({ pipelines: [pipeline("P", [written])] }).pipelines;
    expect(
      referencesOf(read.activities[0]).map(({ kind, name, parameters }) => [kind, name, parameters]),
    ).toEqual([
      ["dataset", "Sink", {}],
      ["dataset", "Source", { folder: "in" }],
      ["linkedService", "Logs", {}],
    ]);
  });

  it("warns of a key that nearly spells a known one", () => {
    const written = { name: "B", type: "Wait", dependOn: [], folder: "x" };
    expect(factoryFromResources({ pipelines: [pipeline("P", [written])] }).problems).toMatchObject([
      {
        code: "UnknownSetting",
        path: "$.properties.activities[0].dependOn",
        fix: 'Change it to "dependsOn".',
      },
    ]);
  });
});

describe("a bad file blocks only itself", () => {
  it.each([
    ['{"properties": {\n  "activities": [],\n}}', "$.properties", /^Line 3, column 1: A name/],
    ['{"a": [{"b": 1}\n {"b": 2}]}', "$.a[0]", /^Line 2, column 2: A comma/],
    [String.raw`{"a": {"path": "C:\data"}}`, "$.a.path", /backslash/],
    ['{"a": 1 // note\n}', "$.a", /no comments/],
    ['{"a": [1, 2}', "$.a[1]", /^Line 1, column 12/],
    ["{\n<<<<<<< HEAD\n}", "$", /^Line 2, column 1: A merge conflict/],
    [" \n", "$", /empty/],
  ])("locates the break in %j", (text, path, message) => {
    expect(onlyProblem(text)).toMatchObject({ code: "InvalidJson", file: "pipeline/Bad.json", path });
    expect(onlyProblem(text).message).toMatch(message);
  });

  it("never quotes the broken text", () => {
    for (const text of ['{"password": hunter2}', "{hunter2}", '{"a": "x"hunter2"}', '{"a": "x", "hunter2}']) {
      expect(JSON.stringify(onlyProblem(text))).not.toContain("hunter2");
    }
  });

  it("says how to save text that is not UTF-8", () => {
    expect(onlyProblem(Buffer.from("\uFEFF{}", "utf16le")).fix).toBe("Save it as UTF-8.");
  });

  it("names the limits of nesting and size", () => {
    for (const text of [
      "[".repeat(201) + "]".repeat(201),
      "[".repeat(1e5),
      `${"[".repeat(1e5)}1.5${"]".repeat(1e5)}`,
    ]) {
      expect(onlyProblem(text).message).toContain("200 levels");
    }
    const folder = folderWith({ "pipeline/Big.json": "" });
    truncateSync(join(folder, "pipeline/Big.json"), 33 * 2 ** 20);
    expect(loadFactory(folder).unreadable[0].problems[0].message).toContain("32 MB");
  });

  it.each([
    [[], "$", /"name"/],
    [{ name: "Bad" }, "$", /"activities"/],
    [pipeline("Bad", [{ name: "A" }]), "$.properties.activities[0]", /"type"/],
    [
      pipeline("Bad", [wait("B", "A:Succeded")]),
      "$.properties.activities[0].dependsOn[0].dependencyConditions[0]",
      /"Succeeded"/,
    ],
    [
      pipeline("Bad", [], { parameters: { p: { type: "Strng" } } }),
      "$.properties.parameters.p.type",
      /"String"/,
    ],
    [pipeline("Bad", [{ ...wait("A"), state: "Inactve" }]), "$.properties.activities[0].state", /"Inactive"/],
    [pipeline("Bad", [], { concurrency: 0 }), "$.properties.concurrency", /remove it/],
  ])("explains the shape of %j", (content, path, fix) => {
    expect(onlyProblem(content)).toMatchObject({
      code: "InvalidDefinition",
      path,
      fix: expect.stringMatching(fix),
    });
  });

  it("survives any one value being replaced by any other", () => {
    const loop = activity(
      "Loop",
      "ForEach",
      { items: "@variables('v')", activities: [call("Call", "P", { p: "@item()" })] },
      "A",
    );
    const resources = {
      pipelines: [
        pipeline("P", [{ ...wait("A"), inputs: [{ referenceName: "D" }] }, loop], {
          parameters: { p: { type: "Int" } },
          variables: { v: { type: "Array" } },
        }),
      ],
      datasets: [dataset("D", "L")],
      linkedServices: [linkedService("L", { password: { type: "SecureString", value: "x" } })],
      triggers: [blobTrigger("T", "P", { p: 1 })],
    };
    const junk = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom("__proto__", "constructor", "@", "@{"),
    );
    fc.assert(
      fc.property(fc.nat(), junk, (position, replacement) => {
        const copy = structuredClone(resources);
        const slots: [Record<string, unknown>, string][] = [];
        JSON.stringify(copy, function (key, value) {
          if (key !== "") slots.push([this, key]);
          return value;
        });
        const [owner, key] = slots[position % slots.length];
        owner[key] = replacement;
        for (const problem of validateFactory(factoryFromResources(copy)).problems) {
          expect(Object.values(problem).every(Boolean)).toBe(true);
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
