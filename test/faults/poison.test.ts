import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { systemClock } from "../../src/backends/clock.ts";
import { openEmbeddedBackend } from "../../src/backends/embedded.ts";
import { WORK_QUEUE } from "../../src/engine/runtime.ts";
import { until } from "../scenarios/client.ts";
import { scratchFolder } from "../support/activity-context.ts";
import { activity, pipeline } from "../support/definitions.ts";
import { writeFactory } from "../support/factory.ts";
import { mockServer } from "../support/web.ts";
import { functionsSite, serveSite, startServe } from "./sites.ts";

const pause = (waitTimeInSeconds: number) => activity("Pause", "Wait", { waitTimeInSeconds });

it.each([
  ["serve", serveSite],
  ["the Functions host", functionsSite],
])(
  "gives up an activity that kills %s each time, and nothing else",
  { timeout: 120_000 },
  async (_, open) => {
    const deadly = await mockServer(() => {});
    const site = await open({
      pipelines: [
        pipeline("Deadly", [activity("Get", "WebActivity", { method: "GET", url: deadly.url })]),
        pipeline("Bystander", [pause(10)]),
      ],
    });
    await site.addWorker();
    const bystander = await site.api.createRun("Bystander");
    const runId = await site.api.createRun("Deadly");
    for (const count of [1, 2, 3, 4]) {
      await until(() => expect(deadly.requests).toHaveLength(count));
      await site.kill(site.workers[0]);
      await site.addWorker({ isLate: true });
    }

    expect((await site.api.ended(runId)).status).toBe("Failed");
    expect(await site.api.activitiesOf(runId)).toMatchObject([
      {
        status: "Failed",
        error: { errorCode: "Interrupted", message: expect.stringMatching(/after each of 3 restarts/) },
      },
    ]);
    expect((await site.api.ended(bystander)).status).toBe("Succeeded");
    expect(deadly.requests).toHaveLength(4);
  },
);

it("drops garbage from the local queue, says so once, and goes on", async () => {
  const folder = scratchFolder();
  const factory = writeFactory(join(folder, "factory"), { pipelines: [pipeline("Short", [pause(0)])] });
  const server = await startServe([factory, "--home", folder]);
  const [name] = readdirSync(join(folder, "state"));
  // To this reader, a message shows however long it was hidden for.
  const later = { ...systemClock, now: () => Date.now() + 3600_000 };
  const [writer, reader] = [systemClock, later].map((clock) =>
    openEmbeddedBackend(join(folder, "state", name, "local"), clock),
  );
  for (const text of ["not JSON", "", "null", '{"runId":"../x"}', `{"runId":"${crypto.randomUUID()}"}`])
    await writer.messages.send(WORK_QUEUE, text);

  expect((await server.api.ended(await server.api.createRun("Short"))).status).toBe("Succeeded");
  await until(() => expect(server.logs().join("\n")).toContain("Trouble"));
  await until(async () => expect(await reader.messages.receive(WORK_QUEUE, 32, 1)).toEqual([]));
  expect(server.logs().filter((line) => line.startsWith("Trouble"))).toEqual([
    expect.stringContaining("It names no run, so it was dropped."),
  ]);
  await Promise.all([writer.close(), reader.close()]);
});
