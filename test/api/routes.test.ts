import { describe, expect, it } from "vitest";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { blobCreated, LAKE_ID } from "../functions/app.ts";
import { declare, pipeline, trigger } from "../support/definitions.ts";
import { work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { refusal, startTestApi } from "./support.ts";

const ADF = "/subscriptions/s/resourceGroups/g/providers/Microsoft.DataFactory/factories/f";
const NO_RUN = "00000000-0000-0000-0000-000000000000";
const UPLOADS = { scope: LAKE_ID, events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/in/" };
const WINDOWS = { frequency: "Hour", interval: 1, startTime: "2025-12-31T23:00:00Z", maxConcurrency: 1 };
const ODD_NAMES = ["Load orders", "Загрузка 订单", "100% a#b", "Start"];

const FACTORY = {
  pipelines: [
    pipeline("Echo", [work("Say", { value: "@pipeline().parameters.any" })], {
      parameters: declare({
        count: "Int",
        price: "Float",
        any: "Object",
        text: "String",
        secret: "SecureString",
      }),
    }),
    pipeline("Slow", [work("Work", { seconds: 600 })]),
    pipeline("Broken", [work("Work", {}, { after: "Nothing" })]),
    ...ODD_NAMES.map((name) => pipeline(name, [work("Work")])),
  ],
  triggers: [
    trigger("Bei Änderung", "BlobEventsTrigger", UPLOADS, "Echo"),
    trigger("Hourly", "TumblingWindowTrigger", WINDOWS, "Slow"),
  ],
};
const saying = (text: string) => expect.stringContaining(text);

describe.each(["/api", ADF, ADF.toLowerCase()])("under %s", (prefix) => {
  it("starts, reads, lists and cancels a run", async () => {
    const { get, post, clock } = await startTestApi({ pipelines: FACTORY.pipelines });
    const { runId } = (await post(`${prefix}/pipelines/Slow/createRun?api-version=2018-06-01`)).body;
    await clock.pass(5000);
    expect((await get(`${prefix}/pipelineruns/${runId}`)).body).toEqual({
      runId,
      runGroupId: runId,
      isLatest: true,
      pipelineName: "Slow",
      parameters: {},
      invokedBy: { id: runId, name: "Manual", invokedByType: "Manual" },
      runStart: "2026-01-01T00:00:00.0000000Z",
      runEnd: null,
      durationInMs: null,
      status: "InProgress",
      message: "",
      lastUpdated: "2026-01-01T00:00:00.0000000Z",
      annotations: [],
    });

    expect(await post(`${prefix}/pipelineruns/${runId}/cancel?isRecursive=true`)).toMatchObject({
      status: 200,
      text: "",
    });
    await clock.pass(5000);
    expect((await post(`${prefix}/queryPipelineRuns`)).body).toMatchObject({
      value: [{ runId, status: "Cancelled" }],
    });
    expect((await post(`${prefix}/pipelineruns/${runId}/queryActivityruns`)).body).toMatchObject({
      value: [{ activityName: "Work", pipelineRunId: runId, status: "Cancelled" }],
    });
    expect(await post(`${prefix}/pipelineruns/${runId}/cancel`)).toMatchObject(
      refusal(400, "PipelineRunNotRunning", saying(runId)),
    );
  });

  it("stops and starts a trigger, and cancels and reruns its window", async () => {
    const { get, post, clock } = await startTestApi(FACTORY);
    const states = async () =>
      (await get(`${prefix}/triggers`)).body.value.map(({ properties }) => properties.runtimeState);
    const windows = async () => (await post(`${prefix}/queryTriggerRuns`)).body.value;
    await clock.pass(1000);
    expect(await post(`${prefix}/triggers/hourly/stop`)).toMatchObject({ status: 200, text: "" });
    expect(await states()).toEqual(["Started", "Stopped"]);
    await post(`${prefix}/triggers/Hourly/start`);
    expect(await states()).toEqual(["Started", "Started"]);

    const window = `${prefix}/triggers/Hourly/triggerRuns/${(await windows())[0].triggerRunId}`;
    expect(await post(`${window}/rerun`)).toMatchObject(
      refusal(400, "TriggerRunNotEnded", saying("Cancel it first")),
    );
    expect(await post(`${window}/cancel`)).toMatchObject({ status: 200, text: "" });
    await clock.pass(5000);
    expect(await post(`${window}/rerun`)).toMatchObject({ status: 200, text: "" });
    expect(await windows()).toMatchObject([{ status: "Inprogress" }, { status: "Cancelled" }]);
  });
});

describe("paths", () => {
  it("ignore letter case and a last slash", async () => {
    const { get, post } = await startTestApi(FACTORY);
    const { runId } = (await post("/API/Pipelines/ECHO/createrun/")).body;
    expect((await get(`/api/pipelineRuns/${runId.toUpperCase()}`)).body).toMatchObject({
      runId,
      pipelineName: "Echo",
    });
    expect((await post(`${ADF.toUpperCase()}/pipelineRuns/${runId}/queryActivityRuns`)).status).toBe(200);
  });

  it("ignore the letter case of options, so that a rerun is not taken for a new run", async () => {
    const { post, finish } = await startTestApi(FACTORY);
    const { runId } = (await post("/api/pipelines/Start/createRun")).body;
    await finish(runId);
    const rerun = await post(
      `/api/pipelines/Start/createRun?referencePipelineRunID=${runId}&isrecovery=true`,
    );
    expect(await finish(rerun.body.runId)).toMatchObject({ runGroupId: runId });
  });

  it.each(ODD_NAMES)("can name the pipeline %s", async (name) => {
    const { post, finish } = await startTestApi(FACTORY);
    const { runId } = (await post(`/api/pipelines/${encodeURIComponent(name)}/createRun`)).body;
    expect(await finish(runId)).toMatchObject({ pipelineName: name, status: "Succeeded" });
  });
});

describe("errors have ADF's shape", () => {
  it.each([
    ["GET", "/api/nothing", 404, "NotFound", "GET /api/nothing"],
    ["PUT", "/api/triggers/Hourly", 405, "MethodNotAllowed", "takes GET, not PUT. Definitions change"],
    ["GET", "/api/pipelines/Echo/createRun", 405, "MethodNotAllowed", "takes POST, not GET"],
    ["POST", "/api/pipelines/Echo/createRun?isRecovry=true", 400, "InvalidQueryParameter", '"isRecovery"?'],
    ["POST", "/api/triggers/Hourly/backfills?dryRun=true", 400, "InvalidQueryParameter", "It takes none"],
    ["POST", "/api/pipelines/Ecko/createRun", 404, "PipelineNotFound", '"Echo"'],
    ["POST", "/api/pipelines/%E0%A4%A/createRun", 404, "PipelineNotFound", "no pipeline named"],
    ["POST", "/api/pipelines/__proto__/createRun", 404, "PipelineNotFound", "__proto__"],
    ["POST", "/api/pipelines/Broken/createRun", 400, "InvalidDefinition", "pipeline/Broken.json"],
    ["POST", "/api/pipelines/Echo/createRun?isRecovery=maybe", 400, "InvalidQueryParameter", "isRecovery"],
    [
      "POST",
      "/api/pipelines/Echo/createRun?startFromFailure=true",
      400,
      "InvalidRerun",
      "referencePipelineRunId",
    ],
    [
      "POST",
      `/api/pipelines/Echo/createRun?referencePipelineRunId=${NO_RUN}`,
      404,
      "PipelineRunNotFound",
      NO_RUN,
    ],
    ["GET", "/api/pipelineruns/a%2Fb%23", 404, "PipelineRunNotFound", "a/b#"],
    ["POST", `/api/pipelineruns/${NO_RUN}/cancel`, 404, "PipelineRunNotFound", NO_RUN],
    ["POST", `/api/pipelineruns/${NO_RUN}/queryActivityruns`, 404, "PipelineRunNotFound", NO_RUN],
    ["POST", "/api/triggers/Hourli/stop", 404, "TriggerNotFound", '"Hourly"'],
    ["POST", "/api/triggers/Hourly/triggerRuns/x/rerun", 404, "TriggerRunNotFound", '"x"'],
    ["POST", "/api/callbacks/a.b", 404, "CallbackNotFound", "No activity"],
  ])("%s %s", async (method, path, status, code, text) => {
    const { call } = await startTestApi(FACTORY);
    expect(await call(method, path)).toMatchObject(refusal(status, code, saying(text)));
  });

  it("and a fault of ours goes to the log, not to the caller", async () => {
    const clock = new VirtualClock();
    let isDown = false;
    const backend = withFaults(createMemoryBackend(clock), () => (isDown ? "fail" : undefined));
    const { post, faults } = await startTestApi(FACTORY, { clock, backend });
    isDown = true;
    expect(await post("/api/queryPipelineRuns")).toMatchObject(
      refusal(500, "InternalError", expect.not.stringContaining("Injected")),
    );
    expect(faults).toMatchObject([{ message: saying("Injected") }]);
  });
});

describe("parameters", () => {
  const CREATE = "/api/pipelines/Echo/createRun";

  it("keep their exact numbers and odd keys, and hide what is secure", async () => {
    const { get, post, finish } = await startTestApi(FACTORY);
    const any = '{"__proto__":[-9223372036854775808,0.1000000000000000055]}';
    const sent = `\uFEFF{"count":9007199254740993,"price":1234567890123456.78,"any":${any},"text":"é 😀","secret":"hunter2"}`;
    const { runId } = (await post(CREATE, sent)).body;
    await finish(runId);
    expect((await get(`/api/pipelineruns/${runId}`)).body.parameters).toEqual({
      count: "9007199254740993",
      price: "1234567890123456.78",
      any,
      text: "é 😀",
      secret: "**********",
    });
    expect((await post(`/api/pipelineruns/${runId}/queryActivityruns`)).text).toContain(
      `"output":{"value":${any}}`,
    );
    expect((await post("/api/queryPipelineRuns")).text).not.toContain("hunter2");
  });

  it.each([
    ["an unknown name", '{"cuont":1}', 400, "UnknownParameter", '"count"'],
    ["a wrong type", '{"count":"many"}', 400, expect.any(String), "count"],
    ["a list", "[1]", 400, "InvalidRequestContent", "JSON object"],
    ["broken JSON", '{"secret":hunter2}', 400, "InvalidRequestContent", "not valid JSON"],
    ["Latin-1", Buffer.from('{"text":"é"}', "latin1"), 400, "InvalidRequestContent", "UTF-8"],
    [
      "deep nesting",
      `{"any":${"[".repeat(100_000)}${"]".repeat(100_000)}}`,
      400,
      "InvalidRequestContent",
      "200 levels",
    ],
    ["too much", `{"text":"${"x".repeat(2 ** 24)}"}`, 413, "RequestTooLarge", "16 MB"],
  ])("are refused for %s, and nothing starts", async (_, body, status, code, text) => {
    const { post, pipelineRuns } = await startTestApi({ pipelines: FACTORY.pipelines });
    const answer = await post(CREATE, body);
    expect(answer).toMatchObject(refusal(status, code, saying(text)));
    expect(answer.text).not.toContain("hunter2");
    expect(await pipelineRuns()).toEqual([]);
  });

  it("may be large and deep within the limits", async () => {
    const { post, finish } = await startTestApi(FACTORY);
    const body = `{"text":"${"x".repeat(2 ** 22)}","any":${"[".repeat(190)}${"]".repeat(190)}}`;
    const run = await finish((await post(CREATE, body)).body.runId);
    expect([run.status, run.parameters.text.length]).toEqual(["Succeeded", 2 ** 22]);
  });
});

it("says what became of each event", async () => {
  const { post, clock } = await startTestApi(FACTORY);
  const event = (path: string) => blobCreated(path, "0x1", new Date(clock.now()));
  const triggerName = "Bei Änderung";
  expect(
    (await post("/api/events", [event("in/a"), null, event("out/a"), event("in/a")])).body.value,
  ).toEqual([
    { triggers: [{ triggerName, outcome: "Fired" }] },
    { rejected: saying("not a JSON object") },
    { triggers: [] },
    { triggers: [{ triggerName, outcome: "Repeated" }] },
  ]);
  await post(`/api/triggers/${encodeURIComponent(triggerName)}/stop`);
  expect((await post("/api/events", event("in/b"))).body.value).toEqual([
    { triggers: [{ triggerName, outcome: "TriggerStopped" }] },
  ]);
});

describe("queries", () => {
  it("take ADF's filter body, and page with its token", async () => {
    const { post, clock } = await startTestApi({ pipelines: FACTORY.pipelines });
    const created = [];
    for (let count = 0; count < 130; count++) {
      created.push((await post("/api/pipelines/Echo/createRun")).body.runId);
      await post("/api/pipelines/Start/createRun");
      await clock.pass(1000);
    }
    const query = {
      lastUpdatedAfter: "2026-01-01T01:00:10+01:00",
      lastUpdatedBefore: "9999-12-31T23:59:59.9999999Z",
      filters: [
        { operand: "PipelineName", operator: "Equals", values: ["Echo"] },
        { operand: "LatestOnly", operator: "Equals", values: [true] },
      ],
      orderBy: [{ orderBy: "RunStart", order: "ASC" }],
    };
    const first = (await post("/api/queryPipelineRuns", { ...query, continuationToken: null })).body;
    const second = (
      await post("/api/queryPipelineRuns", { ...query, continuationToken: first.continuationToken })
    ).body;
    expect([first.value.length, second.continuationToken]).toEqual([100, undefined]);
    expect([...first.value, ...second.value].map(({ runId }) => runId)).toEqual(created.slice(10));
  });

  it.each([
    [{ lastUpdatedAfter: "yesterday" }, "lastUpdatedAfter"],
    [{ filter: [] }, '"filter"'],
    [{ filters: [{ operand: "Status", operator: "Like", values: [] }] }, "filters[0].operator: "],
    [{ filters: [{ operand: "PipelineNam", operator: "In", values: [] }] }, '"PipelineName"'],
    [{ orderBy: [{ orderBy: "constructor", order: "ASC" }] }, "RunStart"],
    [{ continuationToken: "made up" }, "continuation token"],
  ])("refuse %j", async (body, text) => {
    const { post } = await startTestApi(FACTORY);
    expect(await post("/api/queryPipelineRuns", body)).toMatchObject(
      refusal(400, "InvalidQuery", saying(text)),
    );
  });
});
