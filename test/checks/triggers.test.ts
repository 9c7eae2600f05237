import { describe, expect, it } from "vitest";
import { blockersOf, validateFactory } from "../../src/checks/validate.ts";
import { blobTrigger, call, pipeline, trigger, wait, windowTrigger } from "../definitions/samples.ts";
import { factoryFromResources } from "../support/factory.ts";

const parameters = { a: { type: "String" }, b: { type: "String" } };
const plain = (name: string, more = {}) => pipeline(name, [wait("W")], { parameters, ...more });
const on = (referenceName: string, more = {}) => ({
  type: "TumblingWindowTriggerDependencyReference",
  referenceTrigger: { referenceName, type: "TriggerReference" },
  ...more,
});
const onItself = (offset?: string, size?: string) => ({
  type: "SelfDependencyTumblingWindowTriggerReference",
  offset,
  size,
});
const windows = (name: string, ...dependsOn: object[]) => windowTrigger(name, "P", { dependsOn });
const chain = (name: string, upstream: string[], target: string, runDimension?: string) =>
  trigger(
    name,
    "ChainingTrigger",
    { dependsOn: upstream.map((referenceName) => ({ referenceName })), runDimension },
    target,
  );
const rerun = (referenceName: string, requestedEndTime = "2025-01-02T00:00:00Z") =>
  trigger("R", "RerunTumblingWindowTrigger", {
    parentTrigger: { referenceName, type: "TriggerReference" },
    requestedStartTime: "2025-01-01T00:00:00Z",
    requestedEndTime,
    rerunConcurrency: 4,
  });

function check(triggers: { name: string }[], more = {}) {
  const factory = factoryFromResources({
    pipelines: ["P", "Q", "R"].map((name) => plain(name)),
    triggers,
    ...more,
  });
  const blocked = triggers
    .map(({ name }) => name)
    .filter((name) => blockersOf(factory, "trigger", name).length > 0);
  return { factory, blocked, problems: validateFactory(factory).problems };
}

describe("window dependencies", () => {
  it("are read with their offsets and sizes", () => {
    const dependsOn = [on("u"), on("U", { offset: "-02:00:00", size: "1.00:00:00" }), onItself("-01:00:00")];
    const { factory, problems } = check([windows("U"), windows("D", ...dependsOn)]);
    expect(problems).toEqual([]);
    expect(factory.triggers.get("D").dependsOn).toEqual([
      { triggerName: "u", offsetMs: 0 },
      { triggerName: "U", offsetMs: -7_200_000, sizeMs: 86_400_000 },
      { offsetMs: -3_600_000 },
    ]);
  });

  it.each([
    [on("Hourli"), "MissingReference", 'Change it to "Hourly".'],
    [on("Drop"), "NotWindowTrigger", "Name a tumbling window"],
    [on("Hourly", { size: "00:00:00" }), "InvalidSetting", "above zero"],
    [{ offset: "-01:00:00" }, "MissingSetting", "referenceName"],
    [onItself(), "MissingSetting", "-01:00:00"],
    [onItself("02:00:00"), "DependencyCycle", '"-01:00:00" or earlier.'],
    [onItself("-00:30:00"), "DependencyCycle", '"size" to "00:30:00"'],
    [onItself("-01:00:00", "2.00:00:00"), "DependencyCycle", '"-2.00:00:00"'],
    [on("D", { offset: "-01:00:00" }), "DependencyCycle", "SelfDependency"],
  ])("refuse %j", (dependency, code, fix) => {
    const others = [windows("Hourly"), blobTrigger("Drop", "P"), windows("Behind", on("D"))];
    const { blocked, problems } = check([...others, windows("D", dependency)]);
    expect(blocked).toEqual(["D"]);
    expect(problems).toMatchObject([{ code, fix: expect.stringContaining(fix) }]);
    expect(problems[0].path).toContain(".dependsOn[0]");
  });

  it("keep a monthly window clear of itself in the longest month", () => {
    const monthly = (name: string, dependency: object) =>
      windowTrigger(name, "P", {
        frequency: "Month",
        startTime: "2025-02-01T00:00:00Z",
        dependsOn: [dependency],
      });
    const triggers = [
      monthly("A", onItself("-30.00:00:00")),
      monthly("B", onItself("-31.00:00:00")),
      monthly("C", onItself("-1.00:00:00", "1.00:00:00")),
    ];
    expect(check(triggers).blocked).toEqual(["A"]);
  });

  it("block each member of a cycle, whatever the offsets, and no other", () => {
    const { blocked, problems } = check([
      windows("A", onItself("-01:00:00"), on("Free"), on("B", { offset: "-05:00:00" })),
      windows("B", on("C")),
      windows("C", on("A")),
      windows("Free"),
      windows("Behind", on("A")),
    ]);
    expect(blocked).toEqual(["A", "B", "C"]);
    expect(problems[0]).toMatchObject({
      path: "$.properties.typeProperties.dependsOn[2]",
      message: expect.stringContaining('"A" -> "B" -> "C" -> "A"'),
    });
  });

  it("may form a very long line", () => {
    const line = Array.from({ length: 5000 }, (_, at) => windows(`T${at + 1}`, on(`T${at}`)));
    expect(check([windows("T0"), ...line]).problems).toEqual([]);
  });
});

describe("a rerun trigger", () => {
  it("needs no pipeline of its own", () => {
    const { factory, problems } = check([windows("Hourly"), rerun("hourly")]);
    expect(problems).toEqual([]);
    expect(factory.triggers.get("R")).toMatchObject({
      parentName: "hourly",
      fromMs: Date.UTC(2025, 0, 1),
      toMs: Date.UTC(2025, 0, 2),
      concurrency: 4,
    });
  });

  it.each([
    ["MissingReference", rerun("Hourli")],
    ["NotWindowTrigger", rerun("R")],
    ["NeverFires", rerun("Hourly", "2024-01-01T00:00:00Z")],
  ])("is refused with %s", (code, written) => {
    expect(check([windows("Hourly"), written])).toMatchObject({ blocked: ["R"], problems: [{ code }] });
  });
});

describe("a chaining trigger", () => {
  it("needs its upstream pipelines to exist, but not to work", () => {
    const pipelines = [plain("P"), pipeline("Broken", [wait("W", "Absent")])];
    const triggers = [chain("A", ["Broken"], "P"), chain("B", ["Brokn"], "P"), chain("C", [], "P")];
    const { blocked, problems } = check(triggers, { pipelines });
    expect(blocked).toEqual(["B", "C"]);
    expect(problems).toContainEqual(
      expect.objectContaining({ file: "trigger/B.json", fix: 'Change it to "Broken".' }),
    );
  });

  it("may not set itself off", () => {
    const { blocked, problems } = check([
      chain("A", ["P"], "Q"),
      chain("B", ["Q"], "P"),
      chain("C", ["Q"], "R"),
    ]);
    expect(blocked).toEqual(["A", "B"]);
    expect(problems[0].message).toContain('"A" -> "P" -> "B" -> "Q" -> "A"');
    expect(check([chain("A", ["P"], "P")]).blocked).toEqual(["A"]);
    expect(check([chain("A", ["P"], "Q"), chain("B", ["P", "Q"], "R")]).problems).toEqual([]);
    const pipelines = [plain("P"), pipeline("Q", [call("Again", "P")])];
    expect(check([chain("A", ["P"], "Q")], { pipelines }).blocked).toEqual(["A"]);
  });

  it("needs every upstream pipeline to give its dimension", () => {
    const pipelines = [
      plain("P", { runDimensions: { Day: "@pipeline().parameters.a" } }),
      plain("Q"),
      plain("R"),
    ];
    expect(
      check([chain("A", ["P"], "R", "day"), chain("B", ["P", "Q"], "R", "day")], { pipelines }),
    ).toMatchObject({
      blocked: ["B"],
      problems: [{ code: "UnknownRunDimension", path: "$.properties.typeProperties.dependsOn[1]" }],
    });
  });

  it.each([
    [{ day: "@concat(" }, "BadExpression"],
    [{ day: { type: "Expression", value: "@pipeline().parameters.c" } }, "UnknownParameter"],
    [{ day: "@concat(activity('W').status, activity('X').status)" }, "UnknownActivity"],
    [{ day: "@item()" }, "OutOfScope"],
    [["day"], "InvalidDefinition"],
  ])("has the dimensions %j refused", (runDimensions, code) => {
    expect(check([], { pipelines: [plain("P", { runDimensions })] }).problems).toMatchObject([
      { code, path: expect.stringContaining(".runDimensions") },
    ]);
  });
});

describe("a trigger's arguments", () => {
  it.each([
    [true, "@triggerBody().fileName", ["BatchMismatch"]],
    [true, "@{trigger().outputs.body.FolderPath}/", ["BatchMismatch"]],
    [true, "@triggerOutputs().body?.url", ["BatchMismatch"]],
    [true, "@triggerBody().files[0].fileName", []],
    [false, "@triggerBody()['files']", ["BatchMismatch"]],
    [false, "@triggerBody().fileName", []],
    [false, "@coalesce(triggerBody()?.files, triggerBody()?.fileName)", []],
    [true, "@coalesce(triggerBody()?.files, triggerBody()?.fileName)", []],
    [false, "@triggerBody().fileNames", ["UnknownTriggerOutput"]],
  ])("with batching %s, may read %s with %j", (isBatched, a, codes) => {
    const settings = { triggers: { T: isBatched ? { batch: {} } : {} } };
    const { blocked, problems } = check([blobTrigger("T", "P", { a })], { settings });
    expect(problems.map(({ code }) => code)).toEqual(codes);
    expect(blocked).toEqual(codes.includes("BatchMismatch") ? ["T"] : []);
  });

  it("draw a warning when they read what the trigger never gives", () => {
    const recurrence = { frequency: "Day", startTime: "2025-01-01T00:00:00Z" };
    const start = "@trigger().outputs.windowStartTime";
    const { blocked, problems } = check([
      trigger("S", "ScheduleTrigger", { recurrence }, "P", {
        a: start,
        b: "@trigger().outputs?.windowEndTime",
      }),
      windowTrigger("W", "P", {}, { a: start, b: "@triggerBody().fileName" }),
    ]);
    expect(blocked).toEqual([]);
    expect(problems.map(({ code, file, path }) => `${code} ${file} ${path.at(-1)}`)).toEqual([
      "UnknownTriggerOutput trigger/S.json a",
      "UnknownTriggerOutput trigger/W.json b",
    ]);
  });
});
