import { existsSync, mkdirSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
import { activity, declare, pipeline, pipelineReference, trigger } from "../support/definitions.ts";
import { writeJson } from "../support/factory.ts";
import { copy, LAKE, sixWindows, stopped, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

describe("serve", () => {
  const hourly = trigger("Hourly", "TumblingWindowTrigger", sixWindows(), "P");
  const pipelines = [pipeline("P", [wait(0)])];

  it("lists triggers, says how to start one, and logs firings and runs", async () => {
    const recurrence = { frequency: "Day", interval: 1, startTime: "2999-01-01T06:00:00Z" };
    const triggers = [stopped(hourly), trigger("Daily", "ScheduleTrigger", { recurrence }, "P")];
    const space = workspace({ pipelines, triggers });
    const server = await space.serve();
    expect(server.output.stdout).toMatch(/Started +Daily +next at 2999-01-01T06:00:00Z\n +Stopped +Hourly/);

    const [suggested = ""] = /trigger start .*/.exec(server.output.stdout) ?? [];
    expect((await space.run(...suggested.split(" "))).status).toBe(0);
    await eventually(() => expect(server.output.stdout.match(/Succeeded +P +run /g)).toHaveLength(6));
    expect(server.output.stdout.match(/Fired +Hourly +window /g)).toHaveLength(6);
  });

  it("describes and logs every kind of trigger", async () => {
    const referenceTrigger = { referenceName: "Hourly", type: "TriggerReference" };
    const dependsOn = [{ type: "TumblingWindowTriggerDependencyReference", referenceTrigger }];
    const { startTime, endTime } = sixWindows();
    const again = {
      parentTrigger: referenceTrigger,
      requestedStartTime: startTime,
      requestedEndTime: endTime,
      rerunConcurrency: 1,
    };
    const drop = { blobPathBeginsWith: "/data/blobs/in/", events: ["Microsoft.Storage.BlobCreated"] };
    const space = workspace({
      ...LAKE,
      pipelines: [...pipelines, pipeline("Q", [wait(0)]), pipeline("R", [wait(0)])],
      triggers: [
        stopped(hourly),
        trigger("After", "TumblingWindowTrigger", { ...sixWindows(), dependsOn }, "P"),
        { name: "Again", properties: { type: "RerunTumblingWindowTrigger", typeProperties: again } },
        trigger("Order", "CustomEventsTrigger", { events: ["Placed"], subjectBeginsWith: "shop/" }, "Q"),
        trigger("Chain", "ChainingTrigger", { dependsOn: [pipelineReference("Q")] }, "R"),
        trigger("Drop", "BlobEventsTrigger", drop, "R"),
      ],
      settings: { triggers: { Drop: { batch: { maxFiles: 2, maxWaitSeconds: 600 } } } },
    });
    mkdirSync(space.stored("lake/data/in"), { recursive: true });
    const server = await space.serve();
    for (const line of [
      /After +a backlog of \d windows .*; depends on Hourly\n/,
      /Again +reruns Hourly from 2025-03-01T20:00:00Z to 2025-03-02T02:00:00Z, once\n/,
      /Order +on Placed for shop\/\*\n/,
      /Chain +after Q succeeded\n/,
      /Drop +when .* is created, in batches of 2 files or 10 min/,
    ])
      expect(server.output.stdout).toMatch(line);

    const event = { id: "1", eventType: "Placed", subject: "shop/7", eventTime: new Date(), data: {} };
    await fetch(`${server.url}/api/events`, { method: "POST", body: JSON.stringify(event) });
    for (const name of ["a", "b"]) space.store(`lake/data/in/${name}.csv`, "n\n");
    await server.post("triggers/Again/start");
    await server.printed(/Fired +Order +event Placed shop\/7\n/);
    await server.printed(/Fired +Chain +Q succeeded\n/);
    await server.printed(/Fired +Drop +a batch of 2 files\n/);
    await server.printed(/Fired +Hourly +window .*, backfill \w{8}\n/);
    await server.printed(/Fired +After +window 2025-03-02T01/);
    const waits = /Waiting +After +window 2025-03-01T20.*\n +It waits for the window of "Hourly"/g;
    expect(server.output.stdout.match(waits)).toHaveLength(1);
  });

  it.runIf(process.platform !== "win32").each(["SIGINT", "SIGTERM"] as const)(
    "stops cleanly on %s",
    async (signal) => {
      const server = await workspace({ pipelines }).serve();
      expect(await server.stop(signal)).toMatchObject({
        status: 0,
        stdout: expect.stringContaining("Stopped."),
      });
    },
  );

  it("fires nothing when its port is taken", async () => {
    const { url } = await workspace({ pipelines }).serve();
    const second = workspace({ pipelines, triggers: [hourly] });
    const { status, stderr } = await second.run("serve", "f", "--port", new URL(url).port);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^Port \d+ is in use/)]);
    expect(existsSync(join(second.folder, ".millrace"))).toBe(false);
  });

  it("starts one run for a file that is written slowly, once it is complete", async () => {
    const file = "@{pipeline().parameters.file}";
    const events = { blobPathBeginsWith: "/data/blobs/in/", events: ["Microsoft.Storage.BlobCreated"] };
    const space = workspace({
      ...LAKE,
      pipelines: [
        pipeline("Load", [copy(`in/${file}`, `out/${file}`)], { parameters: declare({ file: "String" }) }),
      ],
      triggers: [trigger("Drop", "BlobEventsTrigger", events, "Load", { file: "@triggerBody().fileName" })],
    });
    mkdirSync(space.stored("lake/data/in"), { recursive: true });
    const server = await space.serve();
    expect(server.output.stdout).toMatch(/Watched folders.*\n +lake +\.millrace.storage.lake\n/);
    // A whole file that lands later, and is copied, shows that the watcher has had time to act.
    const overtake = async (name: string) => {
      space.store(`lake/data/in/${name}`, "n\n0\n");
      await eventually(() => space.read(`lake/data/out/${name}`));
    };

    const slow = await open(space.stored("lake/data/in/slow.csv"), "w");
    for (const [index, piece] of ["n\n1\n", "2\n"].entries()) {
      await slow.write(piece);
      await overtake(`${index}.csv`);
    }
    expect(server.output.stdout).not.toContain("slow.csv");
    await slow.write("3\n");
    await slow.close();

    await eventually(() => expect(space.read("lake/data/out/slow.csv")).toBe('n\r\n"1"\r\n"2"\r\n"3"\r\n'));
    await overtake("last.csv");
    expect((await server.runs()).filter(({ parameters }) => parameters.file === "slow.csv")).toHaveLength(1);
  });

  it("reloads an edited definition, and outlives a broken settings file", async () => {
    const space = workspace({ pipelines });
    const server = await space.serve();
    const edited = pipeline("P", [activity("Stop", "Fail", { message: "As edited.", errorCode: "1" })]);
    writeJson(join(space.folder, "f/pipeline/P.json"), edited);
    await server.printed("Reloaded");

    writeJson(join(space.folder, "f/millrace.json"), { secret: {} });
    await server.printed("Trouble: Reloading the definitions");
    await server.post("pipelines/P/createRun");
    await server.printed(/Failed +P +run .*\n.*As edited\./);
  });
});
