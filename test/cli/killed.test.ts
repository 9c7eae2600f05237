import { existsSync } from "node:fs";
import { expect, it } from "vitest";
import { eventually, workspace } from "../support/cli.ts";
import { pipeline } from "../support/definitions.ts";
import { call, copy, LAKE, wait } from "./samples.ts";

async function killedRun() {
  const space = workspace({
    ...LAKE,
    pipelines: [
      pipeline("Parent", [call("Child")]),
      pipeline("Child", [wait(4), copy("in.csv", "out.csv", { after: "Pause" })]),
      pipeline("Other", [wait(600)]),
    ],
  });
  space.store("lake/data/in.csv", "a\n1\n");
  const running = space.start("run", "f", "Parent");
  await running.printed("Child > Pause");
  await running.stop("SIGKILL");
  return space;
}

it("cancels a killed run under a later serve", async () => {
  const space = await killedRun();
  const server = await space.serve();
  await eventually(async () =>
    expect((await server.runs()).map(({ status }) => status)).toEqual(["Cancelled", "Cancelled"]),
  );
  expect(existsSync(space.stored("lake/data/out.csv"))).toBe(false);
});

it("cancels a killed run under a later run", async () => {
  const space = await killedRun();
  const later = space.start("run", "f", "Other");
  await later.printed(/of Parent was left behind .*Cancelled/);
  await later.printed(/of Child was left behind .*Cancelled/);
  expect(existsSync(space.stored("lake/data/out.csv"))).toBe(false);
});
