// The commands with --url, against the Functions app in the test host.
import { expect, it, onTestFinished } from "vitest";
import { startApp } from "../functions/app.ts";
import { startAzurite } from "../support/azurite.ts";
import { activity, pipeline, trigger } from "../support/definitions.ts";
import { sixWindows, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

it("runs, finds, reruns, cancels and backfills with a function key", async () => {
  const stop = activity("Stop", "Fail", { message: "No rye.", errorCode: "7" }, { after: "Pause" });
  const { folder, run, json } = workspace({
    pipelines: [
      pipeline("Breaks", [wait(0), stop]),
      pipeline("Slow", [wait(600)]),
      pipeline("Quick", [wait(0)]),
    ],
    triggers: [trigger("Every hour", "TumblingWindowTrigger", sixWindows(), "Quick")],
  });
  const azurite = await startAzurite();
  onTestFinished(() => azurite.stop());
  const app = await startApp({
    AzureWebJobsStorage: azurite.connectionString,
    MILLRACE_FACTORY: `${folder}/f`,
  });
  onTestFinished(() => app.kill());
  const there = ["--url", app.url, "--key", app.functionKey];

  expect((await run("runs", "--url", app.url)).stderr).toContain("asks for a key or a token");
  const failed = await run("run", "Breaks", ...there);
  expect([failed.status, failed.stdout]).toEqual([1, expect.stringContaining("Cause: Stop")]);
  expect(failed.stdout).not.toContain(app.functionKey);
  expect((await run("runs", ...there)).stdout).toContain("Stop: No rye.");
  expect((await run("show", "latest", ...there)).stdout).toContain("Cause: Stop");
  const { activityRuns } = await json("rerun", "latest", "--from-failure", ...there);
  expect(activityRuns.map(({ recoveryStatus }) => recoveryStatus)).toEqual(["Reused", "None"]);

  const { runId } = await json("run", "Slow", "--no-wait", ...there);
  expect((await json("cancel", runId, ...there)).status).toBe("Cancelled");

  const range = ["--from", "2025-03-01T20:00Z", "--to", "2025-03-01T22:00Z"];
  expect(await json("backfill", "Every hour", ...range, ...there)).toMatchObject({ succeeded: 2 });
  expect((await run("trigger", "list", ...there)).stdout).toContain("a backlog of 4 windows");
  expect((await run("drain", "--resume", ...there)).stdout).toBe("Resumed.\n");
}, 180_000);
