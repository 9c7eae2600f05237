import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blockersOf, validateFactory } from "../../src/checks/validate.ts";
import {
  activity,
  blobTrigger,
  call,
  dataset,
  linkedService,
  pipeline,
  wait,
} from "../definitions/samples.ts";
import { factoryFromResources } from "../support/factory.ts";

const declarations = { parameters: { day: { type: "String" } }, variables: { text: { type: "String" } } };
const problemsOf = (activities: unknown[], more = {}) =>
  validateFactory(factoryFromResources({ pipelines: [pipeline("P", activities, declarations)], ...more }))
    .problems;
const errorsOf = (activities: unknown[], more = {}) =>
  problemsOf(activities, more).filter(({ severity }) => severity === "error");
const reads = (name: string, expression: string, ...after: string[]) =>
  activity(name, "Wait", { waitTimeInSeconds: { type: "Expression", value: expression } }, ...after);
const forEach = (name: string, inner: unknown[], ...after: string[]) =>
  activity(name, "ForEach", { items: "@range(0, 2)", activities: inner }, ...after);
const choose = (name: string, yes: unknown[], no: unknown[], ...after: string[]) =>
  activity(
    name,
    "IfCondition",
    { expression: "@true", ifTrueActivities: yes, ifFalseActivities: no },
    ...after,
  );

describe("the graph", () => {
  it("reports an unknown dependency with its place and the nearest name", () => {
    expect(problemsOf([wait("CopyOrders"), wait("B", "CopyOrdrs"), wait("C", "copyorders")])).toEqual([
      {
        severity: "error",
        code: "UnknownDependency",
        file: "pipeline/P.json",
        path: "$.properties.activities[1].dependsOn[0].activity",
        message: 'No activity named "CopyOrdrs" exists at this level of the pipeline.',
        fix: 'Change it to "CopyOrders".',
      },
    ]);
    expect(problemsOf([wait("A"), forEach("Loop", [wait("B", "A")])])[0].fix).toContain("another level");
  });

  it("names each cycle once, and only the activities in it", () => {
    const messages = errorsOf([
      wait("Tail", "A"),
      wait("A", "C"),
      wait("B", "A"),
      wait("C", "B"),
      wait("Self", "Self"),
    ]);
    expect(messages.map(({ message }) => message.split(": ")[1])).toEqual([
      '"A" -> "C" -> "B" -> "A".',
      '"Self" -> "Self".',
    ]);
  });

  it("reports a name used twice, even at different levels", () => {
    expect(errorsOf([wait("A"), forEach("Loop", [wait("A")])])).toMatchObject([
      { code: "DuplicateActivity" },
    ]);
  });

  it("agrees with a plain search on cycles and on what is upstream", () => {
    const node = fc.record({ parents: fc.uniqueArray(fc.nat(6), { maxLength: 2 }), read: fc.nat(6) });
    fc.assert(
      fc.property(fc.array(node, { minLength: 7, maxLength: 7 }), fc.boolean(), (drawn, isAcyclic) => {
        const graph = drawn.map(({ parents }, at) => parents.filter((parent) => !isAcyclic || parent < at));
        const upstream = graph.map((parents) => new Set(parents));
        for (const found of upstream)
          for (const one of found) graph[one].forEach((parent) => found.add(parent));
        const codes = errorsOf(
          graph.map((parents, at) =>
            reads(`N${at}`, `@activity('N${drawn[at].read}').output`, ...parents.map((one) => `N${one}`)),
          ),
        ).map(({ code }) => code);
        expect(codes.includes("DependencyCycle")).toBe(upstream.some((found, at) => found.has(at)));
        const early = drawn.filter(({ read }, at) => read === at || !upstream[at].has(read));
        expect(codes.filter((code) => code === "NotUpstream")).toHaveLength(early.length);
      }),
      { seed: 1 },
    );
  });

  it("handles a chain far longer than the call stack", () => {
    const chain = Array.from({ length: 20_000 }, (_, at) =>
      reads(`N${at + 1}`, "@activity('N0').output", `N${at}`),
    );
    expect(errorsOf([wait("N0"), ...chain])).toEqual([]);
  });
});

describe("expressions", () => {
  it.each([
    ["@concat('a'", "BadExpression", /./],
    ["@conct('a')", "BadExpression", /concat/],
    ["@pipeline().parameters.dey", "UnknownParameter", /"day"/],
    ["@pipeline().parameter.day", "UnknownProperty", /"parameters"/],
    ["@{variables('test')}", "UnknownVariable", /"text"/],
    ["@activity('Frist').output", "UnknownActivity", /"First"/],
    ["@pipeline().globalParameters.stag", "UnknownGlobalParameter", /"stage"/],
    ["@item()", "OutOfScope", /loop/],
    ["@dataset().name", "OutOfScope", /parameter/],
  ])("reports %s", (expression, code, fix) => {
    const settings = { globalParameters: { stage: "dev" } };
    expect(errorsOf([wait("First"), reads("R", expression, "First")], { settings })).toMatchObject([
      {
        code,
        path: "$.properties.activities[1].typeProperties.waitTimeInSeconds.value",
        fix: expect.stringMatching(fix),
      },
    ]);
  });

  it("accepts names in another case, optional names and computed ones", () => {
    const expression =
      "@{pipeline().Parameters.DAY}@{pipeline().parameters?.other}@{variables(toLower('TEXT'))}";
    expect(problemsOf([reads("R", expression)])).toEqual([]);
  });

  it("sees into a choice and an Until, but not into a ForEach or the other branch", () => {
    const until = activity("Until", "Until", {
      expression: "@activity('InUntil').output",
      activities: [wait("InUntil")],
    });
    const errors = errorsOf([
      until,
      choose("If", [wait("Yes")], [reads("No", "@activity('Yes').output")], "Until"),
      forEach(
        "Loop",
        [reads("InLoop", "@concat(item(), activity('Yes').output, activity('InUntil').output)")],
        "If",
      ),
      reads("After", "@activity('InLoop').output", "Loop"),
    ]);
    expect(errors.map(({ message }) => message)).toEqual([
      '"Yes" never ends before "No" starts.',
      '"InLoop" runs inside the loop "Loop", and cannot be read from outside it.',
    ]);
  });

  it("leaves an inactive activity alone, and warns whoever reads it", () => {
    const off = {
      ...forEach("Off", [activity("Odd", "NoSuchType", { x: "@(" }, "Absent")]),
      state: "Inactive",
    };
    expect(problemsOf([off, reads("R", "@activity('Off').output", "Off")])).toMatchObject([
      { code: "InactiveActivity" },
    ]);
  });

  it.each([
    { connectionString: "Server=@{linkedService(.x};Password=hunter2" },
    { password: { type: "SecureString", value: "@hunter2" } },
    { password: "@hunter2(" },
    { accountKey: "a@{hunter2" },
  ])("never shows the secret in %j", (typeProperties) => {
    const problems = problemsOf([], { linkedServices: [linkedService("L", typeProperties)] });
    expect(problems.map(({ code }) => code)).toEqual(["BadExpression", "PlainSecret"]);
    expect(JSON.stringify(problems)).not.toContain("hunter2");
  });
});

describe("what runs", () => {
  const using = (name: string) => ({ ...wait("Use"), inputs: [{ referenceName: name }] });
  const factory = factoryFromResources({
    pipelines: [
      pipeline("Fine", [using("Files")], { parameters: { count: { type: "Int" } } }),
      pipeline("Exotic", [activity("A", "NoSuchType", {})]),
      pipeline("CallsExotic", [call("A", "Exotic"), call("B", "CallsExotic")]),
      pipeline("UsesBroken", [using("OnBroken")]),
      pipeline("CallsBroken", [call("A", "UsesBroken")]),
      pipeline("BadCalls", [call("A", "Fien"), call("B", "Fine", { count: "many", cont: 1 })]),
      pipeline("Unreadable", [{}]),
    ],
    datasets: [dataset("Files", "Lake"), dataset("OnBroken", "Broken", { fileName: "@dataset().file" })],
    linkedServices: [linkedService("Lake"), { name: "Broken", properties: {} }],
    triggers: [
      blobTrigger("ToFine", "Fine"),
      blobTrigger("ToBroken", "UsesBroken"),
      blobTrigger("ToNothing", "Absent"),
    ],
  });
  const blockers = (kind: "pipeline" | "trigger", name: string) =>
    blockersOf(factory, kind, name).map(({ file, code }) => `${file} ${code}`);

  it("passes what is missing or broken up to callers", () => {
    const { pipelines } = validateFactory(factory);
    expect(pipelines.filter(({ runnable }) => runnable).map(({ name }) => name)).toEqual(["Fine"]);
    expect(pipelines.filter(({ missing }) => missing.length > 0)).toMatchObject([
      { name: "CallsExotic", missing: ["activity:NoSuchType"] },
      { name: "Exotic", missing: ["activity:NoSuchType"] },
    ]);
    expect(pipelines).toHaveLength(7);
  });

  it("blocks only what uses a broken resource", () => {
    const broken = ["dataset/OnBroken.json UnknownParameter", "linkedService/Broken.json InvalidDefinition"];
    expect(blockers("pipeline", "usesbroken")).toEqual(broken);
    expect(blockers("trigger", "ToBroken")).toEqual(broken);
    expect(blockers("pipeline", "Unreadable")).toEqual(["pipeline/Unreadable.json InvalidDefinition"]);
    expect(blockers("trigger", "ToNothing")).toEqual(["trigger/ToNothing.json MissingReference"]);
    expect(["Fine", "Exotic", "CallsBroken"].flatMap((name) => blockers("pipeline", name))).toEqual([]);
    expect(blockers("trigger", "ToFine")).toEqual([]);
  });

  it("reads a policy and a default as a run would", () => {
    const policy = { timeout: "2 hours", retry: "@add(1, 1)", retryIntervalInSeconds: -1 };
    const written = pipeline("P", [{ ...activity("A", "Delete", {}), policy }], {
      parameters: { n: { type: "Int", defaultValue: "n/a" } },
    });
    const { problems } = validateFactory(factoryFromResources({ pipelines: [written] }));
    expect(
      problems.filter(({ code }) => code !== "MissingDataset").map(({ code, path }) => `${code} ${path}`),
    ).toEqual([
      "InvalidSetting $.properties.activities[0].policy.timeout",
      "InvalidSetting $.properties.activities[0].policy.retryIntervalInSeconds",
      "UnfitDefault $.properties.parameters.n.defaultValue",
    ]);
  });

  it("checks references and their arguments", () => {
    expect(
      validateFactory(factory).problems.filter(({ file }) => file === "pipeline/BadCalls.json"),
    ).toMatchObject([
      { code: "MissingReference", fix: 'Change it to "Fine".' },
      { code: "InvalidArgument", path: "$.properties.activities[1].typeProperties.parameters.count" },
      { code: "UndeclaredArgument", severity: "warning", fix: "Remove it." },
    ]);
  });
});
