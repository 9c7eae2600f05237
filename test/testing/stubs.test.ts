import { expect, it } from "vitest";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { call, copy, dataset, LAKE, notebook, open, service, set } from "./support.ts";

const policy = { retry: 2, retryIntervalInSeconds: 600, timeout: "0.01:00:00" };
const TRAIN = pipeline(
  "Train",
  [
    notebook("Fit", { day: "@pipeline().parameters.day", key: "@pipeline().parameters.key" }, { policy }),
    set("Keep", "score", "@activity('Fit').output.score", { after: "Fit" }),
    set("Note", "why", "@activity('Fit').error.errorCode", { after: { Fit: "Failed" } }),
  ],
  {
    parameters: declare({ day: "String", key: "String" }),
    variables: declare({ score: "Float", why: "String" }),
  },
);
const train = () => open({ pipelines: [TRAIN] });

it("answers for an activity that cannot run, and records its evaluated input", async () => {
  const factory = await train();
  const stub = factory.stub("fit", { output: { score: 0.75 } });
  const run = await factory.run("Train", { day: "Monday" });
  const input = { notebookPath: "/train", baseParameters: { day: "Monday", key: null } };
  expect(stub.calls).toEqual([{ pipeline: "Train", activity: "Fit", input }]);
  expect(run).toMatchObject({
    variables: { score: 0.75, why: "" },
    activities: { Fit: { input }, Note: { status: "Skipped" } },
  });
});

it("retries through a list of answers, with real pauses on the test's clock", async () => {
  const factory = await train();
  factory.stub("Fit", [
    { error: "Busy." },
    { takes: { hours: 2 } },
    { output: { score: 1 }, takes: { minutes: 5 } },
  ]);
  const { activities, durationMs } = await factory.run("Train");
  expect(activities.Fit.attempts).toMatchObject([
    { status: "Failed", error: { code: "StubbedFailure", message: "Busy." } },
    { status: "TimedOut", startedAt: "2026-01-01T00:10:00.000Z", durationMs: 3_600_000 },
    { status: "Succeeded", output: { score: 1 } },
  ]);
  expect(durationMs).toBe(85 * 60_000);
});

it("takes the failure path with the stub's code, which never spares it a retry", async () => {
  const factory = await train();
  factory.stub("Fit", { error: { code: "Unsupported", message: "No." } });
  const run = await factory.run("Train", {}, { expect: "Failed" });
  expect([run.variables.why, run.activities.Fit.attempts.length]).toEqual(["Unsupported", 3]);
});

it("prefers a name to a type and the later to the earlier, and falls back when one is spent or removed", async () => {
  const factory = await train();
  const score = async () => (await factory.run("Train")).variables.score;
  const named = factory.stub({ activity: "Fit", pipeline: "train" }, { output: { score: 1 } });
  factory.stub("Fit", [{ output: { score: 2 } }]);
  const typed = factory.stub({ type: "databricksnotebook" }, async ({ input }) => ({
    output: { score: input.notebookPath.length },
  }));
  expect([await score(), await score()]).toEqual([2, 1]);
  named.remove();
  expect(await score()).toBe(6);
  typed.remove();
  await expect(score()).rejects.toThrow("Its stub has no answer left in its list.");
});

it("says how to stub what cannot run, even if the pipeline would have handled the failure", async () => {
  const factory = await open({
    pipelines: [
      pipeline("P", [
        notebook("Fit"),
        activity("Shrug", "Wait", { waitTimeInSeconds: 1 }, { after: { Fit: "Failed" } }),
      ]),
    ],
  });
  await expect(factory.run("P")).rejects.toThrow(
    'The activity "Fit" of "P" cannot run in a test. Millrace does not run DatabricksNotebook activities.\n' +
      'Stub it with factory.stub("Fit", { output: {} }).',
  );
});

it("starts a pipeline whose stubbed activities need stores that are lacking or not defined", async () => {
  const flow = activity("Flow", "ExecuteDataFlow", {
    dataflow: { referenceName: "Clean", type: "DataFlowReference" },
  });
  const undefinedService = { linkedServiceName: { referenceName: "Bricks", type: "LinkedServiceReference" } };
  const factory = await open({
    pipelines: [
      pipeline("P", [copy("Pull", "Accounts", "Out"), flow, notebook("Fit", {}, undefinedService)]),
    ],
    datasets: [
      dataset("Accounts", "SalesforceObject", "Crm"),
      dataset("Out", "Json", "Lake", { location: { container: "out" } }),
    ],
    linkedServices: [LAKE, service("Crm", "Salesforce")],
  });
  await expect(factory.run("P")).rejects.toThrow('no linked service named "Bricks"');
  factory.stub("Fit");
  factory.stub("Flow");
  await expect(factory.run("P")).rejects.toThrow(/Salesforce as a store[^]*factory.stub\("Pull"/);
  const pull = factory.stub("Pull", { output: { rowsCopied: 3 } });
  expect((await factory.run("P")).activities.Pull.output).toEqual({ rowsCopied: 3 });
  expect(pull.calls[0].input.inputs).toEqual([{ referenceName: "Accounts", parameters: {} }]);
});

it.each([
  ["Fitt", {}, 'The factory has no activity named "Fitt". Did you mean "Fit"?'],
  [{ activity: "Fit", pipeline: "Trian" }, {}, 'Did you mean "Train"?'],
  [{ type: "DatabricksNotbook" }, {}, 'Did you mean "DatabricksNotebook"?'],
  [{ pipeline: "Train" }, {}, "use stubPipeline"],
  ["Keep", {}, "always runs for real"],
  ["Fit", { score: 1 }, `There is no "score" in a stub's answer. Use output, error, takes.`],
  ["Fit", [{ takes: { hour: 1 } }], 'Did you mean "hours"?'],
  ["Fit", { output: { score: NaN } }, "JSON cannot hold the NaN"],
])("refuses the stub %j with %j", async (target, answer, message) => {
  const factory = await train();
  expect(() => factory.stub(target, answer)).toThrow(message);
});

it("fails the test's call with what a stub's function throws, and keeps it from moving runs", async () => {
  const factory = await train();
  const mistake = new Error("An assertion failed.");
  factory.stub("Fit", () => Promise.reject(mistake));
  await expect(factory.run("Train", {}, { expect: "Any" })).rejects.toBe(mistake);
  factory.stub("Fit", async () => void (await factory.clock.advance({ hours: 1 })));
  await expect(factory.run("Train")).rejects.toThrow("cannot move runs or the clock");
});

it("lets a stub write what the next activity reads", async () => {
  const factory = await open({
    pipelines: [
      pipeline("P", [
        notebook("Fit"),
        activity("Read", "Lookup", { dataset: { referenceName: "Out" } }, { after: "Fit" }),
      ]),
    ],
    datasets: [dataset("Out", "Json", "Lake", { location: { container: "out", fileName: "a.json" } })],
    linkedServices: [LAKE],
  });
  factory.stub("Fit", async () => void (await factory.dataset("Out").put([{ n: 1 }])));
  expect((await factory.run("P")).activities.Read.output).toEqual({ firstRow: { n: 1 } });
});

it("closes while a stub has yet to answer", async () => {
  const factory = await train();
  let called;
  const asked = new Promise((resolve) => (called = resolve));
  factory.stub("Fit", () => new Promise(called));
  const running = expect(factory.run("Train")).rejects.toThrow("has been closed");
  await asked;
  await factory.close();
  await running;
});

it("stands in for a child pipeline, which need not be able to start", async () => {
  const factory = await open({
    pipelines: [
      pipeline(
        "Parent",
        [
          call("Call", "Child", { n: 2 }),
          set("Keep", "n", "@activity('Call').output.pipelineReturnValue.n", { after: "Call" }),
        ],
        {
          variables: declare({ n: "Int" }),
        },
      ),
      pipeline("Child", [copy("Broken", "Gone", "Gone")], { parameters: declare({ n: "Int" }) }),
    ],
  });
  expect(() => factory.stub("Call")).toThrow('Use stubPipeline("Child")');
  factory.stubPipeline("Child", ({ input }) => ({ returnValue: { n: input.n * 21 }, takes: { days: 2 } }));
  expect(await factory.run("Parent")).toMatchObject({
    variables: { n: 42 },
    durationMs: 2 * 86_400_000,
    children: [{ pipeline: "Child", parameters: { n: 2 }, returnValue: { n: 42 } }],
  });
  factory.stubPipeline("Child", [{ error: "Out of rye." }]);
  expect((await factory.run("Parent", {}, { expect: "Failed" })).error.message).toContain("Out of rye.");
});

it("stands in for a child that the factory does not have", async () => {
  const factory = await open({
    pipelines: [
      pipeline("Parent", [
        call("A", "Elsewhere", { day: "Mon" }),
        call("B", "elsewhere", { n: 2 }, { after: "A" }),
      ]),
    ],
  });
  const advice = 'call factory.stubPipeline("Elsewhere").';
  await expect(factory.run("Parent")).rejects.toThrow(advice);
  expect(() => factory.stubPipeline("Elsewere")).toThrow('Did you mean "Elsewhere"?');

  const stub = factory.stubPipeline("Elsewhere", { returnValue: { rows: 3 } });
  expect((await factory.run("Parent")).activities.B.output.pipelineReturnValue).toEqual({ rows: 3 });
  expect(stub.calls.map(({ input }) => input)).toEqual([
    { day: "Mon", n: null },
    { day: null, n: "2" },
  ]);
  stub.remove();
  await expect(factory.run("Parent")).rejects.toThrow(advice);
});

it("calls a WebHook back, or lets it wait in vain", async () => {
  const settings = {
    url: "https://approvals.example.com",
    method: "POST",
    timeout: "01:00:00",
    reportStatusOnCallBack: true,
  };
  const factory = await open({ pipelines: [pipeline("P", [activity("Ask", "WebHook", settings)])] });
  factory.stub("Ask", [
    { callback: { Output: { by: "Ops" }, StatusCode: 200 }, takes: { minutes: 59 } },
    { callback: { StatusCode: 403, Error: { ErrorCode: "Denied", Message: "Not today." } } },
    { callback: {}, takes: { days: 1 } },
  ]);
  const ask = async () => (await factory.run("P", {}, { expect: "Any" })).activities.Ask;
  expect([await ask(), await ask(), await ask()]).toMatchObject([
    { status: "Succeeded", output: { by: "Ops" }, durationMs: 59 * 60_000 },
    { status: "Failed", error: { code: "Denied", message: "Not today." } },
    { status: "TimedOut", durationMs: 3_600_000 },
  ]);
});
