import { expect, test } from "vitest";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { abstractOf } from "../../src/engine/storage/abstracts.ts";
import { FORMAT_VERSION } from "../../src/engine/storage/format.ts";
import { digest } from "../../src/values/digest.ts";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { startTestEngine, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

/** An engine whose every stored text and storage call can be inspected. */
async function observed(resources, overrides = {}) {
  const clock = new VirtualClock();
  const memory = createMemoryBackend(clock);
  const written: string[] = [];
  const calls: string[] = [];
  const commit = (partition, writes) => {
    written.push(...writes.flatMap(({ value }) => value ?? []));
    return memory.rows.commit(partition, writes);
  };
  const write = (name, text) => (written.push(text), memory.payloads.write(name, text));
  const recording = { ...memory, rows: { ...memory.rows, commit }, payloads: { ...memory.payloads, write } };
  const backend = withFaults(recording, ({ method }) => void calls.push(method));
  return { ...(await startTestEngine(resources, { clock, backend, ...overrides })), written, calls };
}

const chain = (length: number) =>
  Array.from({ length }, (_, n) => work(`S${n}`, {}, n === 0 ? {} : { after: `S${n - 1}` }));

test("state from a later version is refused, and left as it is", async () => {
  const clock = new VirtualClock();
  const backend = createMemoryBackend(clock);
  const value = JSON.stringify({ version: FORMAT_VERSION + 1 });
  await backend.rows.commit("meta", [{ kind: "put", key: "format", value }]);
  await expect(startTestEngine({}, { clock, backend })).rejects.toThrow(/format 2.*Upgrade Millrace/);
  expect((await backend.rows.get("meta", "format")).value).toBe(value);
});

test("each further activity in a chain costs one storage call", async () => {
  const callsFor = async (length: number) => {
    const { run, calls } = await observed({ pipelines: [pipeline("P", chain(length))] });
    expect((await run("P")).status).toBe("Succeeded");
    return calls.length;
  };
  expect((await callsFor(30)) - (await callsFor(10))).toBe(20);
});

test("what a loop stores grows in step with its items, appends included", async () => {
  const storedFor = async (items: number) => {
    const body = [activity("Add", "AppendVariable", { variableName: "all", value: "@item()" })];
    const loop = activity("Each", "ForEach", { items: `@range(1000, ${items})`, activities: body });
    const { run, written } = await observed({
      pipelines: [pipeline("P", [loop], { variables: declare({ all: "Array" }) })],
    });
    expect((await run("P")).activities).toHaveLength(items + 1);
    return written.join("").length;
  };
  expect((await storedFor(4000)) / (await storedFor(400))).toBeLessThan(11);
});

test("a step beyond a batch's rows and size is stored whole", async () => {
  const wide = Array.from({ length: 150 }, (_, n) => work(`W${n}`, { value: "@pipeline().parameters.text" }));
  const { run } = await observed({
    pipelines: [pipeline("P", wide, { parameters: declare({ text: "String" }) })],
  });
  const text = "語".repeat(14_000);
  const { activities } = await run("P", { text });
  expect(activities.filter(({ output }) => output.value === text)).toHaveLength(150);
});

test("a run keeps the definitions it started with, and they are stored once", async () => {
  const version = (value: string) => ({
    pipelines: [
      pipeline("P", [
        activity("Pause", "Wait", { waitTimeInSeconds: 600 }),
        work("A", { value }, { after: "Pause" }),
      ]),
    ],
  });
  const { engine, finish, redeploy, run, written, clock } = await observed(version("old"));
  const runIds = [await engine.createRun("P"), await engine.createRun("P")];
  await clock.pass(5000);
  redeploy(version("new"));
  for (const runId of runIds) expect((await finish(runId)).named("A").output).toEqual({ value: "old" });
  expect((await run("P")).named("A").output).toEqual({ value: "new" });
  expect(written.filter((text) => text.includes('"dependsOn"'))).toHaveLength(2);
});

test("a password in a definition reaches the activity, but neither storage nor a record", async () => {
  const seen = [];
  const signIn = {
    type: "SignIn",
    memoryMb: 1,
    isRepeatable: () => true,
    async run({ typeProperties }) {
      seen.push(typeProperties.password);
      throw new Error(`Refused ${typeProperties.password.value}.`);
    },
  };
  const password = { type: "SecureString", value: "correct-horse-battery" };
  const resources = { pipelines: [pipeline("P", [activity("A", "SignIn", { password })])] };
  const { run, written } = await observed(resources, { findActivityType: () => signIn });
  const failed = await run("P");
  expect(seen).toEqual([password]);
  expect(failed.message).toBe("Operation on target A failed: Refused **********.");
  expect(failed.named("A").input).toEqual({ password: { type: "SecureString", value: "**********" } });
  expect(written.join("")).not.toContain("horse");
});

test("activities wait their turn for memory, and one larger than the budget runs alone", async () => {
  const { run } = await observed(
    {
      pipelines: [
        pipeline(
          "P",
          ["A", "B", "C", "D", "E"].map((name) => work(name, { seconds: 10 })),
        ),
      ],
    },
    { memoryBudgetMb: 2 },
  );
  expect((await run("P")).durationInMs).toBe(30_000);
  const tight = await observed(
    { pipelines: [pipeline("P", [work("A", { seconds: 10 }), work("B", { seconds: 10 })])] },
    { memoryBudgetMb: 0.5 },
  );
  expect((await tight.run("P")).durationInMs).toBe(20_000);
});

test("a record that fits a row once compressed leaves no payload, and one that does not is read back whole", async () => {
  const pipelines = [
    pipeline("P", [work("A", { value: "@pipeline().parameters.text" })], {
      parameters: declare({ text: "String" }),
    }),
  ];
  const { run, calls } = await observed({ pipelines });
  const repetitive = "é,".repeat(50_000);
  expect((await run("P", { text: repetitive })).named("A").output.value).toBe(repetitive);
  expect(calls).not.toContain("write");
  const varied = Array.from({ length: 3000 }, (_, n) => digest(String(n))).join("");
  expect((await run("P", { text: varied })).named("A").output.value).toBe(varied);
  expect(calls).toContain("write");
});

test("an abstract holds no secret that only the whole record gives away", () => {
  const secret = "hunter2".repeat(3);
  const rows = Array.from({ length: 5000 }, (_, at) => `row ${at}`);
  const input = {
    // The password that gives this away is at the end of a list.
    echo: secret,
    logins: [...rows, { password: secret }],
    wrapped: {
      value: secret.repeat(1000),
      ...Object.fromEntries(rows.map((row) => [row, 1])),
      type: "SecureString",
    },
  };
  const shown = JSON.stringify([abstractOf({ name: "Call", input }), abstractOf([input])]);
  expect([shown.includes("row 1"), shown.includes("hunter2")]).toEqual([true, false]);
});
