import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { simulatedConnections } from "../../src/app/simulation/stores.ts";
import { binary, step } from "../support/activity-context.ts";

function simulated() {
  const { context } = step("Lookup", [binary("data/a")], {}, { "data/a": "0123456789" });
  const connections = simulatedConnections(context.connections, {
    now: () => 0,
    mayWriteRemotely: false,
    raise() {},
  });
  return { context, opening: connections.fileStore(context.linkedService({ referenceName: "S0" })) };
}

test("a simulation reads the range that was asked for", async () => {
  const { context, opening } = simulated();
  const store = await opening;
  const file = await store.stat("data/a", context.signal);
  expect(await text(store.read(file, context.signal, { start: 2, end: 5 }))).toBe("234");
});

test("a simulation hands a write's options to the real store", async () => {
  const { context, opening } = simulated();
  const writing = (await opening).write("data/b", [Buffer.from("b")], context, {
    metadata: { "no good": "" },
  });
  await expect(writing).rejects.toMatchObject({ code: "InvalidSetting" });
});

test.each([true, false])(
  "a simulated store ignores letter case as the real one does: %s",
  async (ignoresCase) => {
    const { context } = simulated();
    const real = { ...context.connections, fileStore: async () => ({ ignoresCase: () => ignoresCase }) };
    const store = await simulatedConnections(real, {}).fileStore(
      context.linkedService({ referenceName: "S0" }),
    );
    expect(store.ignoresCase()).toBe(ignoresCase);
  },
);
