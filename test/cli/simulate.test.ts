import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startAzurite } from "../support/azurite.js";
import { STACK_TRACE } from "../support/cli.ts";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { writeJson } from "../support/factory.ts";
import { mockServer } from "../support/web.ts";
import { copy, LAKE, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

const startTime = "2020-01-01T00:00:00Z";
const range = (to: string) => ["simulate", "f", "--from", "2026-03-01", "--to", to];
const AN_INSTANT = range("2026-03-01");

function hourly(...activities) {
  const recurrence = { frequency: "Hour", interval: 1, startTime };
  return {
    ...LAKE,
    pipelines: [pipeline("Load", activities)],
    triggers: [trigger("Hourly", "ScheduleTrigger", { recurrence }, "Load")],
  };
}

const IMPORTING = {
  ...LAKE,
  pipelines: [
    pipeline("Import", [copy("in/@{pipeline().parameters.name}", "out/@{pipeline().parameters.name}")], {
      parameters: declare({ name: "String" }),
    }),
  ],
  triggers: [
    trigger(
      "Dropped",
      "BlobEventsTrigger",
      { blobPathBeginsWith: "/data/blobs/in/", events: ["Microsoft.Storage.BlobCreated"] },
      "Import",
      { name: "@triggerBody().fileName" },
    ),
  ],
};

test("prints a timeline that folds repetition and ends with counts", async () => {
  const { run } = workspace(hourly(wait(90)));
  const { status, stdout } = await run(...range("2026-03-05"));
  expect(status).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "2026-03-01T00:00:00Z Succeeded  Load  Hourly: due at 2026-03-01T00:00:00Z, took 1 min 30 s
    2026-03-01T01:00:00Z Succeeded  Load  Hourly: due at 2026-03-01T01:00:00Z, took 1 min 30 s
    2026-03-01T02:00:00Z Succeeded  Load  Hourly: due at 2026-03-01T02:00:00Z, took 1 min 30 s
    2026-03-01T03:00:00Z Succeeded  Load  ... and 92 more like it, until 2026-03-04T23:00:00Z
    2026-03-05T00:00:00Z Succeeded  Load  Hourly: due at 2026-03-05T00:00:00Z, took 1 min 30 s
    Add --all to see every line.

      Trigger   Hourly  97 succeeded
      Pipeline  Load    97 succeeded
    97 trigger runs and 97 pipeline runs: 97 succeeded.
    "
  `);
  expect((await run(...range("2026-03-05"), "--all")).stdout.match(/took/g)).toHaveLength(97);
});

test("--json gives the runs, oldest first, and a failed run gives status 1", async () => {
  const { run } = workspace(hourly(copy("missing.csv", "out.csv")));
  const { status, stdout } = await run(...range("2026-03-01T02:00:00Z"), "--json");
  const { pipelineRuns, triggerRuns, ...rest } = JSON.parse(stdout);
  expect([status, rest]).toEqual([1, {}]);
  expect(pipelineRuns.map((run) => `${run.runStart.slice(11, 16)} ${run.status}`)).toEqual(
    ["00", "01", "02"].map((hour) => `${hour}:00 Failed`),
  );
  expect(triggerRuns.map((run) => run.triggeredPipelines.Load)).toEqual(pipelineRuns.map((run) => run.runId));
});

test("takes arrivals from options and from a script", async () => {
  const { run, folder, read } = workspace(IMPORTING);
  writeJson(join(folder, "scripts", "day.json"), [
    { at: "2026-03-01T08:00:00+01:00", path: "lake/data/in/é #1.csv", text: "a\nfirst\n" },
    { at: "2026-03-01T10:00Z", path: "data/in/c.csv", file: "../sample.csv" },
    { at: "2026-03-01T11:00Z", path: "data/in/c.csv", delete: true },
  ]);
  writeFileSync(join(folder, "sample.csv"), "a\nsample\n");
  const arrive = ["--arrive", "2026-03-01T09:30Z,data/in/a,b.csv,sample.csv"];
  const { stdout } = await run(...range("2026-03-02"), "--arrivals", "scripts/day.json", ...arrive);
  expect(stdout).toMatchInlineSnapshot(`
    "2026-03-01T07:00:00Z Arrived    lake/data/in/é #1.csv
    2026-03-01T07:00:00Z Succeeded  Import  Dropped: data/in/é #1.csv was created
    2026-03-01T09:30:00Z Arrived    data/in/a,b.csv
    2026-03-01T09:30:00Z Succeeded  Import  Dropped: data/in/a,b.csv was created
    2026-03-01T10:00:00Z Arrived    data/in/c.csv
    2026-03-01T10:00:00Z Succeeded  Import  Dropped: data/in/c.csv was created
    2026-03-01T11:00:00Z Deleted    data/in/c.csv

      Trigger   Dropped  3 succeeded
      Pipeline  Import   3 succeeded
    3 trigger runs and 3 pipeline runs: 3 succeeded.
    "
  `);
  expect(read("lake/data/out/a,b.csv")).toContain("sample");
});

test.each([
  [{ at: "soon", path: "data/a", text: "" }, "$[0].at"],
  [{ at: "2026-03-01", path: "data/a", txt: "" }, 'Change it to "text"'],
  [{ at: "2026-03-01", path: "data/a" }, "exactly one of"],
  [{ at: "2026-03-01", path: "data/a", delete: false }, "$[0].delete"],
])("refuses the arrival %j", async (arrival, message) => {
  const { run, folder } = workspace(IMPORTING);
  writeJson(join(folder, "script.json"), [arrival]);
  const { status, stderr } = await run(...AN_INSTANT, "--arrivals", "script.json");
  expect(status).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(STACK_TRACE);
});

test("changes a remote store only with --write", async () => {
  const azurite = await startAzurite();
  onTestFinished(() => azurite.stop());
  const settings = { linkedServices: { Lake: { connectionString: azurite.connectionString } } };
  const dataset = { referenceName: "Csv", type: "DatasetReference", parameters: { path: "a.csv" } };
  const { run, folder } = workspace({
    ...hourly(
      copy("a.csv", "b.csv"),
      activity("Remove", "Delete", { dataset }, { after: { Move: "Completed" } }),
    ),
    settings,
  });
  writeFileSync(join(folder, "sample.csv"), "a\n1\n");
  const arrive = ["--arrive", "2026-03-01,data/a.csv,sample.csv"];
  expect(await run(...AN_INSTANT, ...arrive)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Add --write"),
  });
  expect(await azurite.takeCalls()).toEqual({});

  const noFiring = ["simulate", "f", "--from", "2026-03-01T00:01Z", "--to", "2026-03-01T00:02Z"];
  expect((await run(...noFiring, ...arrive, "--write")).status).toBe(0);
  await azurite.takeCalls();
  expect((await run(...AN_INSTANT)).stdout).toMatch(/did not delete .*a\.csv\. Add --write/);
  expect(Object.keys(await azurite.takeCalls()).filter((call) => !/GET|HEAD/.test(call))).toEqual([]);
  expect((await run(...AN_INSTANT, "--write")).status).toBe(0);
});

test("sends only GETs beyond this machine without --write", async () => {
  const { foreignUrl: url, requests } = await mockServer({});
  const { run } = workspace(
    hourly(
      activity("Read", "WebActivity", { url, method: "GET" }),
      activity("Tell", "WebActivity", { url, method: "POST", body: "{}" }, { after: "Read" }),
    ),
  );
  expect((await run(...AN_INSTANT, "--live")).stdout).toContain("did not send a POST");
  expect((await run(...AN_INSTANT, "--live", "--write")).status).toBe(0);
  expect(requests.map(({ method }) => method)).toEqual(["GET", "GET", "POST"]);
});

test("a WebHook takes a callback during its POST, and otherwise times out on the virtual clock", async () => {
  const callBack = async ({ body }) => {
    await fetch(JSON.parse(body).callBackUri, { method: "POST", body: "{}" });
    return {};
  };
  const { url } = await mockServer(callBack, {});
  const { run } = workspace(
    hourly(activity("Ask", "WebHook", { url, method: "POST", timeout: "2.00:00:00" })),
  );
  const { pipelineRuns } = JSON.parse((await run(...range("2026-03-01T01:00Z"), "--json")).stdout);
  expect(pipelineRuns).toMatchObject([
    { status: "Succeeded", durationInMs: 0 },
    { status: "Failed", durationInMs: 2 * 86_400_000 },
  ]);
});

test.skipIf(process.platform === "win32")(
  "Ctrl-C cancels the activity and prints what happened",
  async () => {
    let heard = () => {};
    const isStuck = new Promise<void>((resolve) => (heard = resolve));
    const { url } = await mockServer({}, () => heard());
    const { start } = workspace(hourly(activity("Read", "WebActivity", { url, method: "GET" })));
    const simulation = start(...range("2027-01-01"));
    await isStuck;
    const { status, stdout } = await simulation.stop("SIGINT");
    expect(status).toBe(1);
    expect(stdout).toContain("interrupted at 2026-03-01T01:00:00");
    expect(stdout).toContain("2 pipeline runs: 1 succeeded, 1 cancelled.");
  },
);
