import { expect, it, onTestFinished, vi } from "vitest";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { call, dataset, expression, LAKE, notebook, open, set, wait } from "./support.ts";

const each = (items: string, activities: unknown[]) =>
  activity("Each", "ForEach", { items: expression(items), activities });
const forever = (activities: unknown[]) =>
  activity("Poll", "Until", { expression: expression("@equals(1, 2)"), timeout: "7.00:00:00", activities });

it("gives branches, iterations, skips and children as plain data", async () => {
  const choose = activity("If", "IfCondition", {
    expression: expression("@equals(item(), 'a')"),
    ifTrueActivities: [call("Call", "Child", { name: "@item()" })],
    ifFalseActivities: [wait("Rest", 3600)],
  });
  const giveBack = activity("Return", "SetVariable", {
    setSystemVariable: true,
    value: "@pipeline().parameters",
  });
  const factory = await open({
    pipelines: [
      pipeline("P", [each("@pipeline().parameters.names", [choose])], {
        parameters: declare({ names: "Array" }),
      }),
      pipeline("Child", [giveBack], { parameters: declare({ name: "String" }) }),
    ],
  });
  const run = await factory.run("P", { names: ["a", "b"] });
  expect(run).toStrictEqual(JSON.parse(JSON.stringify(run)));
  expect(run).toMatchObject({
    outcome: "Succeeded",
    error: null,
    trigger: null,
    parameters: { names: ["a", "b"] },
    endedAt: "2026-01-01T01:00:00.000Z",
    children: [{ pipeline: "Child", returnValue: { name: "a" } }],
  });
  expect(Object.keys(run.activities)).toEqual(["Each"]);
  expect(run.activities.Each.iterations).toMatchObject([
    { item: "a", activities: { Call: { status: "Succeeded" }, Rest: { status: "Skipped", attempts: [] } } },
    { item: "b", activities: { Call: { status: "Skipped" }, Rest: { durationMs: 3_600_000 } } },
  ]);
  expect((await factory.runs()).map(({ pipeline }) => pipeline)).toEqual(["P", "Child"]);
  expect(await factory.runs("child")).toEqual(run.children);
});

it("keeps numbers exact in both directions, and masks what is secure", async () => {
  const factory = await open({
    pipelines: [
      pipeline(
        "P",
        [
          set("Add", "sum", "@add(pipeline().parameters.big, 1)"),
          set("Leak", "copy", "@pipeline().parameters.key"),
          notebook("Fit", { key: "@pipeline().parameters.key" }),
        ],
        {
          parameters: declare({
            big: "Int",
            short: "Float",
            long: "Float",
            key: "SecureString",
            when: "String",
          }),
          variables: declare({ sum: "Int", copy: "String" }),
        },
      ),
    ],
  });
  const stub = factory.stub("Fit");
  const long = "0.12345678901234567890123";
  const run = await factory.run("P", {
    big: 2n ** 62n,
    short: "1.50",
    long,
    key: "hunter22",
    when: new Date(0),
  });
  expect(run.parameters).toEqual({
    big: 2n ** 62n,
    short: 1.5,
    long,
    key: "**********",
    when: "1970-01-01T00:00:00.0000000Z",
  });
  expect(run.variables).toEqual({ sum: 2n ** 62n + 1n, copy: "**********" });
  expect(JSON.stringify(run.activities.Fit)).not.toContain("hunter22");
  expect(stub.calls[0].input.baseParameters).toEqual({ key: "hunter22" });
});

it("rejects with an account of a run that ends otherwise than expected", async () => {
  const factory = await open({
    pipelines: [
      pipeline("P", [
        each("@range(0, 3)", [notebook("Fit", { n: "@item()" }, { policy: { retry: 1 } })]),
        wait("Then", 1, { after: "Each" }),
      ]),
    ],
  });
  factory.stub("Fit", ({ input }) => (input.baseParameters.n === 1 ? { error: "Out of rye." } : {}));
  await expect(factory.run("P")).rejects.toThrow(`The run of "P" ended as Failed, not Succeeded.

P: Failed: Operation on target Each failed: The inner activity "Fit" failed: Out of rye.
  Failed     Each (ForEach, 3 iterations)
    iterations[1]
      Failed     Fit (DatabricksNotebook, 2 attempts)
        StubbedFailure: Out of rye.
  Skipped    Then (Wait)

If that is what the test is about, pass { expect: "Failed" }.`);
  await expect(factory.run("Q")).rejects.toThrow('no pipeline named "Q"');
  await expect(factory.run("P", { day: 1 })).rejects.toThrow('no parameter "day"');
  await expect(factory.run("P", {}, { expected: "Failed" })).rejects.toThrow('Did you mean "expect"?');
});

it("reruns from the failure, from an activity, or whole", async () => {
  const factory = await open({
    pipelines: [pipeline("P", [notebook("A"), notebook("B", {}, { after: "A" })])],
  });
  const all = factory.stub({ type: "DatabricksNotebook" });
  factory.stub("B", [{ error: "Once." }]);
  const failed = await factory.run("P", {}, { expect: "Failed" });
  const mended = await factory.rerun(failed, { fromFailure: true });
  expect(mended.activities).toMatchObject({ A: { reused: true }, B: { status: "Succeeded", reused: false } });
  await factory.rerun(mended, { fromActivity: "B" });
  await factory.rerun(mended);
  expect(all.calls.map(({ activity }) => activity)).toEqual(["A", "B", "B", "A", "B"]);
});

it("steps through runs that wait and queue, and still has them months later", async () => {
  const factory = await open({
    pipelines: [pipeline("P", [wait("Rest", 3600), wait("Then", 0, { after: "Rest" })], { concurrency: 1 })],
  });
  const [first, second, third] = await Promise.all([
    factory.start("P"),
    factory.start("P"),
    factory.start("P"),
  ]);
  expect(first).toMatchObject({
    status: "InProgress",
    endedAt: null,
    activities: { Then: { status: "NotRun" } },
  });
  expect((await factory.runs()).map(({ status }) => status)).toEqual(["InProgress", "Queued", "Queued"]);
  expect((await factory.cancel(third)).status).toBe("Cancelled");
  await factory.clock.advance({ minutes: 59, seconds: 60 });
  expect((await factory.refresh(first)).status).toBe("Succeeded");
  expect((await factory.finish(second)).endedAt).toBe("2026-01-01T02:00:00.000Z");
  await factory.clock.advanceTo("2026-07-01");
  await factory.run("P");
  expect(await factory.runs()).toHaveLength(4);
  await expect(factory.clock.advanceTo("2026-01-01")).rejects.toThrow("cannot go back");
});

it("gives the same ids, times, guids and order every time, whatever the disk does", async () => {
  const look = activity("Look", "GetMetadata", {
    dataset: { referenceName: "Folder" },
    fieldList: ["childItems"],
  });
  const note = activity(
    "Note",
    "AppendVariable",
    { variableName: "notes", value: "@{item()} @{guid()} @{utcNow()} @{rand(0, 1000)}" },
    { after: "Look" },
  );
  const play = async () => {
    const factory = await open({
      pipelines: [
        pipeline("P", [each("@range(0, 20)", [look, note])], { variables: declare({ notes: "Array" }) }),
      ],
      datasets: [dataset("Folder", "Binary", "Lake", { location: { container: "in" } })],
      linkedServices: [LAKE],
    });
    await factory.files.put("in/a.txt", "a");
    return [await factory.run("P"), await factory.run("P")];
  };
  const [one, ...others] = await Promise.all([play(), play(), play()]);
  expect(others).toEqual([one, one]);
  expect(new Set(one.flatMap((run) => run.variables.notes)).size).toBe(40);
});

it.each([
  ["waits", [wait("Rest", 1)], /had not ended by .* limit of \d+ moves[^]*InProgress Poll \(Until/],
  ["takes no time", [set("Spin", "n", 1)], /an Until that takes no time/],
])("gives up on an endless loop that %s", async (_, inner, message) => {
  const factory = await open({
    pipelines: [pipeline("P", [forever(inner)], { variables: declare({ n: "Int" }) })],
  });
  await expect(factory.run("P")).rejects.toThrow(message);
});

it("says so when pipelines wait for each other's slot", async () => {
  const factory = await open({ pipelines: [pipeline("P", [call("Again", "P")], { concurrency: 1 })] });
  await expect(factory.run("P")).rejects.toThrow(/InProgress Again/);
});

it("gives up on calls that multiply, and can go on afterwards", async () => {
  const factory = await open({
    pipelines: [pipeline("P", [call("Left", "P"), call("Right", "P")]), pipeline("Q", [wait("Rest", 1)])],
  });
  await expect(factory.run("P")).rejects.toThrow('"P" probably calls itself without end');
  expect((await factory.run("Q")).status).toBe("Succeeded");
});

it("needs no real timer, so a test may fake them", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const factory = await open({ pipelines: [pipeline("P", [wait("Rest", 60), notebook("Fit")])] });
  factory.stub("Fit");
  expect((await factory.run("P")).durationMs).toBe(60_000);
});
