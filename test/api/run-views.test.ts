import { describe, expect, test, vi } from "vitest";
import { append, call, fail, forEach, ifThen, set, setReturn, until, wait } from "../pipelines/activities.ts";
import { declare, pipeline } from "../support/definitions.ts";
import { work } from "../support/test-engine.ts";
import { refusal, startTestApi } from "./support.ts";

async function start(...pipelines) {
  const api = await startTestApi({ pipelines });
  const ask = (runId, part, query = {}) =>
    api.get(`/api/pipelineruns/${runId}/${part}?${new URLSearchParams(query)}`);
  const read = async (runId, part, query = {}) => {
    const { status, body } = await ask(runId, part, query);
    expect({ status, faults: api.faults, error: body?.error?.code }).toEqual({ status: 200, faults: [] });
    return body;
  };
  const named = async (runId, name) =>
    (await read(runId, "view")).activities.find((one) => one.name === name);
  return { ...api, ask, read, named };
}

const failingAt = (count: number, condition: string) =>
  pipeline("Loop", [forEach("Each", `@range(0, ${count})`, [ifThen("Bad", condition, [fail("Reject")])])]);

describe("the view of a run", () => {
  test("has skipped activities, attempts and the conditions that each meets, and no values", async () => {
    const flaky = work("Flaky", { failures: 1, value: "private" }, { policy: { retry: 1 } });
    const api = await start(pipeline("Main", [flaky, work("Alert", {}, { after: { flaky: "Failed" } })]));
    const { runId } = await api.run("Main");
    const view = await api.ask(runId, "view");
    expect(view.body.activities).toMatchObject([
      { name: "Flaky", meets: ["Succeeded", "Completed"], earlierAttempts: [{ status: "Failed" }] },
      { name: "Alert", status: "Skipped", meets: ["Skipped"] },
    ]);
    expect(view.text).not.toContain("private");
    const { key } = view.body.activities[0].earlierAttempts[0];
    expect((await api.read(runId, "activity", { key })).error.errorCode).toBe("WorkFailed");

    api.redeploy({ pipelines: [pipeline("Main", [work("Other")])] });
    expect((await api.read(runId, "outline")).activities).toMatchObject([
      { name: "Flaky" },
      { name: "Alert", dependsOn: [{ activity: "Flaky", conditions: ["Failed"] }] },
    ]);
  });

  test("follows the cause through an iteration, a branch and a child, past a failure that was handled", async () => {
    const handled = [fail("Probe"), wait("Fallback", 0, { after: { Probe: "Failed" } })];
    const api = await start(
      pipeline("Main", [
        ...handled,
        forEach("Each", [1, 2, 3], [ifThen("Odd", "@equals(item(), 2)", [call("Call", "Child")])]),
      ]),
      pipeline("Child", [fail("Reject")]),
    );
    const { runId } = await api.run("Main");
    const { cause } = await api.read(runId, "view");
    expect(cause.error).toMatchObject({ errorCode: "42", message: "Reject gave up." });
    expect(cause.steps.map(({ activityName, iteration }) => [activityName, iteration])).toEqual([
      ["Each", 1],
      ["Odd", undefined],
      ["Call", undefined],
      ["Reject", undefined],
    ]);
    expect(await api.read(runId, "frame", { frame: cause.steps[1].frame })).toMatchObject({
      loops: [{ name: "Each", iteration: 1 }],
      activities: [{ takenBranch: "ifTrueActivities" }, { childRunId: cause.steps[3].runId }],
    });
    expect((await api.read(cause.steps[3].runId, "view")).callerFrame).toBe(cause.steps[2].frame);
  });

  test("blames an Until that timed out, not a pass that failed before", async () => {
    const activities = [wait("Pause", 40), fail("Reject", { after: "Pause" })];
    const api = await start(
      pipeline("Main", [until("Poll", "@bool(0)", activities, { timeout: "00:01:00" })]),
    );
    const {
      cause,
      activities: [poll],
    } = await api.read((await api.run("Main")).runId, "view");
    expect(cause.steps).toMatchObject([{ activityName: "Poll" }]);
    expect(poll.loop).toEqual({ begun: 2, Succeeded: 0, Failed: 1, InProgress: 0, Cancelled: 1 });
  });

  test("says who holds the place that a queued run waits for", async () => {
    const api = await start(pipeline("Main", [wait("Pause", 600)], { concurrency: 1 }));
    const first = await api.engine.createRun("Main");
    const second = await api.engine.createRun("Main");
    expect((await api.read(second, "view")).wait).toEqual({
      reason: expect.stringContaining("lets 1 run at once"),
      runIds: [first],
    });
  });

  test("refuses keys and frames that name nothing", async () => {
    const api = await start(failingAt(2, "@bool(0)"));
    const { runId } = await api.run("Loop");
    for (const key of ["h|r", "a||99", "a|/|0"])
      expect(await api.ask(runId, "activity", { key })).toMatchObject(
        refusal(404, "ActivityRunNotFound", expect.any(String)),
      );
    expect((await api.ask(runId, "frame", { frame: "0.2-" })).status).toBe(404);
    expect((await api.ask(runId, "frame", { frame: "#" })).status).toBe(400);
    expect((await api.ask(runId, "value", { kind: "variable", of: "none" })).status).toBe(404);
    expect((await api.read(runId, "iterations", { key: "a||0", from: 50 })).value).toEqual([]);
  });
});

describe("iterations", () => {
  test("page by status, each exactly once", async () => {
    const api = await start(failingAt(90, "@equals(mod(item(), 3), 1)"));
    const { runId } = await api.run("Loop");
    const { key, loop } = await api.named(runId, "Each");
    expect(loop).toMatchObject({ total: 90, Succeeded: 60, Failed: 30 });
    const all = Array.from({ length: 90 }, (_, iteration) => [
      iteration,
      iteration % 3 === 1 ? "Failed" : "Succeeded",
    ]);
    for (const status of [undefined, "Failed", "Succeeded", "Cancelled"]) {
      const found = [];
      for (let from = 0; from !== undefined;) {
        const page = await api.read(runId, "iterations", { key, from, ...(status && { status }) });
        found.push(...page.value.map((one) => [one.iteration, one.status]));
        from = page.nextFrom;
      }
      expect(found).toEqual(all.filter(([, one]) => !status || one === status));
    }
  });

  test("the one that failed among thousands is found in a few rows", async () => {
    const api = await start(failingAt(3000, "@equals(item(), 2718)"));
    const { runId } = await api.run("Loop");
    await api.read(runId, "outline");
    const scans = vi.spyOn(api.backend.rows, "scan");
    const { key } = await api.named(runId, "Each");
    expect((await api.read(runId, "iterations", { key, status: "Failed" })).value).toMatchObject([
      { iteration: 2718, failure: { activityName: "Reject", message: "Reject gave up." } },
    ]);
    expect(scans.mock.settledResults.flatMap(({ value }) => value).length).toBeLessThan(20);
    expect((await api.read(runId, "items", { key, iterations: "2718" })).value).toEqual([{ text: "2718" }]);
  });
});

test("the items of a list too long for a row are read from its payload", async () => {
  const items = Array.from({ length: 30 }, (_, id) => ({ id, note: "x".repeat(20_000) }));
  const api = await start(pipeline("Main", [forEach("Each", items, [wait("Pause", 0)])]));
  const { runId } = await api.run("Main");
  const { value } = await api.read(runId, "items", { key: "a||0", iterations: "29,30" });
  expect(value).toEqual([{ text: expect.stringContaining('"id": 29'), cut: expect.anything() }, null]);
});

describe("values", () => {
  const variables = declare({ text: "String", list: "Array" });

  test("large ones come cut off without reading a payload, and whole on request", async () => {
    const big = "@pipeline().parameters.big";
    const api = await start(
      pipeline("Main", [set("Keep", "text", big), work("Echo", { value: big })], {
        variables,
        parameters: declare({ big: "String" }),
      }),
    );
    const { runId } = await api.run("Main", { big: "x".repeat(1_000_000) });
    const payloads = vi.spyOn(api.backend.payloads, "read");
    const { key } = await api.named(runId, "Echo");
    const detail = await api.ask(runId, "activity", { key });
    expect(detail.text.length).toBeLessThan(20_000);
    expect(detail.body.output).toEqual({ text: expect.stringContaining("xxx…"), cut: { chars: 1_000_012 } });
    expect(await api.read(runId, "values")).toMatchObject({
      parameters: [{ name: "big", cut: { chars: 1_000_002 } }],
      variables: [
        { name: "text", cut: { chars: 1_000_002 } },
        { name: "list", text: "[]" },
      ],
    });
    expect(payloads).not.toHaveBeenCalled();
    expect((await api.read(runId, "value", { kind: "output", of: key })).value).toHaveLength(1_000_000);
  });

  test("a list shows what was appended since it was last set", async () => {
    const api = await start(
      pipeline(
        "Main",
        [
          append("Early", "list", "gone"),
          set("Reset", "list", [-1], { after: "Early" }),
          forEach("Each", "@range(0, 150)", [append("Add", "list", "@item()")], {}, { after: "Reset" }),
        ],
        { variables },
      ),
    );
    const { runId } = await api.run("Main");
    const [, list] = (await api.read(runId, "values")).variables;
    expect(JSON.parse(list.text).slice(0, 2)).toEqual([-1, 0]);
    expect(list.cut.isAtLeast).toBe(true);
    expect(await api.read(runId, "value", { kind: "variable", of: "list" })).toHaveLength(151);
  });

  test("what a name or a type gives away is masked in downloads, defaults and abstracts too", async () => {
    const secret = "hunter2".repeat(100);
    // With so many neighbours, an abstract has room for only the first member of each.
    const wrapped = { value: secret, type: "SecureString" };
    const crowd = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`k${at}`, wrapped]));
    const api = await start(
      pipeline("Main", [forEach("Each", "@pipeline().parameters.logins", [wait("Pause", 0)])], {
        parameters: declare({ logins: "Array", crowd: "Object" }),
        variables: { storageKey: { type: "String", defaultValue: secret } },
      }),
    );
    const { runId } = await api.run("Main", { logins: [{ user: "ann", password: secret }], crowd });
    const { key } = await api.named(runId, "Each");
    const replies = JSON.stringify([
      await api.read(runId, "values"),
      await api.read(runId, "value", { kind: "items", of: key }),
      await api.read(runId, "value", { kind: "variable", of: "storageKey" }),
    ]);
    expect([replies.includes("ann"), replies.includes("hunter2")]).toEqual([true, false]);
  });

  test.each([10, 100_000])("a secret of %i parts is in no reply", async (parts) => {
    const secret = "@pipeline().parameters.secret";
    const activities = [
      set("Keep", "text", secret),
      work("Echo", { value: secret }),
      forEach("Each", "@createArray(pipeline().parameters.secret)", [wait("Pause", 0)]),
      setReturn("Return", { secret }),
    ];
    const api = await start(
      pipeline("Main", activities, { variables, parameters: declare({ secret: "SecureString" }) }),
    );
    const { runId, status } = await api.run("Main", { secret: "hunter2".repeat(parts) });
    expect(status).toBe("Succeeded");
    const view = await api.read(runId, "view");
    const asked = view.activities.flatMap(({ key }) => [
      ["activity", { key }],
      ["items", { key, iterations: "0" }],
      ...["input", "output", "items"].map((kind) => ["value", { kind, of: key }]),
    ]);
    asked.push(
      ["values"],
      ["context"],
      ["value", { kind: "returnValue" }],
      ["value", { kind: "variable", of: "text" }],
      ["value", { kind: "parameter", of: "secret" }],
    );
    const replies = await Promise.all(asked.map(([part, query]) => api.read(runId, part, query)));
    expect(JSON.stringify([view, replies]).includes("hunter2")).toBe(false);
  });
});
