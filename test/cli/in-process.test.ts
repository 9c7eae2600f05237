// What a child process with pipes cannot be made to show.
import { expect, it, onTestFinished, vi } from "vitest";
import { hostCallbacks } from "../../src/cli/hosting.ts";
import { troubleReporter } from "../../src/cli/reports/troubles.ts";
import { stderr } from "../../src/cli/terminal.ts";
import { runOnce } from "../../src/app/run-once.ts";
import { workspace } from "../support/cli.ts";
import { pipeline } from "../support/definitions.ts";
import { wait } from "./samples.ts";

it("tells a repeated trouble once", () => {
  const block = vi.spyOn(stderr, "block").mockImplementation(() => {});
  onTestFinished(() => block.mockRestore());
  const report = troubleReporter();
  for (const cause of ["full", "full", "locked", "full"]) report("Saving", new Error(cause));
  expect(block.mock.calls.map(([, text]) => text)).toEqual(["Saving: full", "Saving: locked"]);
});

it("serves only the callback route for a single run", async () => {
  const { folder } = workspace({ pipelines: [pipeline("P", [wait(600)])] });
  const cancelling = new AbortController();
  const onStart = vi.fn();
  const options = { factory: `${folder}/f`, home: folder, pipeline: "P", signal: cancelling.signal };
  const finished = runOnce({ ...options, onStart, listen: vi.fn() });
  const { engine, factory } = await vi.waitUntil(() => onStart.mock.lastCall?.[0], 30_000);

  const server = await hostCallbacks({ engine, factory: () => factory }, {});
  const codeOf = async (route: string) =>
    (await (await fetch(`${server.url}/api/${route}`, { method: "POST" })).json()).error.code;
  const codes = [await codeOf("callbacks/unknown"), await codeOf("pipelines/P/createRun")];
  await server.close();
  cancelling.abort();
  await finished;
  expect(codes).toEqual(["CallbackNotFound", "NotFound"]);
});
