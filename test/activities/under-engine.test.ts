// What the engine adds to the real activities: masking, retries and time-outs.
import { describe, expect, test } from "vitest";
import { createConnections } from "../../src/connectors/connections.ts";
import { MASK } from "../../src/pipelines/redaction.ts";
import { stringifyJson } from "../../src/values/json.ts";
import { csv, putFiles, scratchFolder } from "../support/activity-context.ts";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { factoryFromResources } from "../support/factory.ts";
import { startTestEngine, work } from "../support/test-engine.ts";

const DATASETS = {
  In: csv("box/in/"),
  Bare: csv("box/in/", { firstRowAsHeader: false }),
  Out: csv("box/out.csv", { encodingName: "US-ASCII" }),
};
const to = (referenceName: string) => ({ referenceName, type: "DatasetReference" });
const SOURCE = { type: "DelimitedTextSource", storeSettings: { type: "AzureBlobFSReadSettings" } };
const lookup = (policy: object, name = "In") =>
  activity("A", "Lookup", { dataset: to(name), source: SOURCE, firstRowOnly: false }, { policy });
const copy = (policy: object, more = {}) =>
  activity(
    "A",
    "Copy",
    { source: SOURCE, sink: { copyBehavior: "MergeFiles" }, ...more },
    { policy, inputs: [to("In")], outputs: [to("Out")] },
  );

function start(activities: object[], contents: string[] = [], options = {}) {
  const home = scratchFolder();
  putFiles(home, Object.fromEntries(contents.map((text, at) => [`storage/Lake/box/in/${at}.csv`, text])));
  const resources = {
    pipelines: [pipeline("P", activities, { parameters: declare({ key: "SecureString" }) })],
    linkedServices: [
      { name: "Lake", properties: { type: "AzureBlobFS" } },
      { name: "Vault", properties: { type: "AzureKeyVault" } },
    ],
    datasets: Object.entries(DATASETS).map(([name, dataset]) => ({
      name,
      properties: { ...dataset, linkedServiceName: { referenceName: "Lake" } },
    })),
  };
  const factory = factoryFromResources(resources);
  const connections = createConnections({ mode: "local", home, settings: factory.settings, env: {} });
  return startTestEngine(resources, { deployment: () => ({ factory, connections }), ...options });
}

const run = async (activities: object[], contents?: string[]) =>
  (await start(activities, contents)).run("P", { key: "zq-tiger-7781" });

describe("a secure activity", () => {
  const mapping = (source: object) => ({ translator: { mappings: [{ source, sink: { name: "x" } }] } });
  test.each<[string, (policy: object) => object, string[]]>([
    ["a long row", lookup, ["tiger,b\n1,tiger,3\n"]],
    ["an open quote", lookup, ['a,b\n1,"tiger\n']],
    ["text after a quote", lookup, ['a,b\n1,"x"tiger\n']],
    ["a cut-off row", lookup, ["a,b\ntiger"]],
    ["another separator", lookup, ["a;tiger\n"]],
    ["a repeated name", lookup, ["tiger,tiger\n"]],
    ["a blank name", lookup, ["tiger,,b\n"]],
    ["a missing column", (policy) => copy(policy, mapping({ name: "tigre" })), ["tiger,b\n1,2\n"]],
    ["a missing ordinal", (policy) => copy(policy, mapping({ ordinal: 9 })), ["tiger,b\n1,2\n"]],
    ["a merge of other columns", copy, ["tiger,b\n1,2\n", "a,b\n1,2\n"]],
    ["a merge of more columns", copy, ["a,b\n1,2\n", "a,b,tiger\n1,2,3\n"]],
    ["a character that cannot be written", copy, ["a,b\n虎,2\n"]],
  ])("does not quote the file for %s", async (_, make, contents) => {
    expect((await run([make({})], contents)).message).toMatch(/tiger|虎/);
    for (const policy of [{ secureOutput: true }, { secureInput: true }]) {
      const result = await run([make(policy)], contents);
      expect(result.message).toContain(MASK);
      expect(stringifyJson([result.message, result.activities])).not.toMatch(/tiger|虎/);
    }
  });

  test("does not quote the file in a warning", async () => {
    const { warnings } = (await run([lookup({ secureOutput: true }, "Bare")], ["a;tiger\n"])).named("A");
    expect(warnings).toEqual([expect.not.stringContaining("tiger")]);
  });

  test("does not quote a skipped row", async () => {
    const warningsOf = async (policy: object) =>
      (await run([copy(policy, { enableSkipIncompatibleRow: true })], ["a,b\n1,tiger,3\n"])).named("A")
        .warnings;
    expect(await warningsOf({})).toEqual([expect.stringContaining("tiger")]);
    expect(await warningsOf({ secureOutput: true })).toEqual([expect.not.stringContaining("tiger")]);
  });

  test("keeps its advice readable", async () => {
    const { message } = await run([lookup({ secureInput: true })], ["a,b\n1,2,3\n"]);
    expect(message).toMatch(/the dataset's columnDelimiter, quoteChar and escapeChar.*formatSettings/);
  });

  test("does not take ADF's own words in its output for an echo", async () => {
    const next = work("Next", { value: "@activity('A').output.rowsCopied" }, { after: "A" });
    const result = await run([copy({ secureInput: true }, { parallelCopies: 1 }), next], ["a,b\n1,2\n"]);
    expect(result.named("A").output.executionDetails[0].source).toEqual({ type: "AzureBlobFS" });
    expect(result.named("Next").input).toEqual({ value: 1 });
  });

  test("hides only the values made from a secret, unless its policy asks for all", async () => {
    const input = { token: "@toUpper(pipeline().parameters.key)", value: "xTIGER-77x in monday's orders" };
    expect((await run([work("A", input)])).named("A").output.value).toBe(`x${MASK}x in monday's orders`);
    expect((await run([work("A", input, { policy: { secureInput: true } })])).named("A").output.value).toBe(
      MASK,
    );
  });
});

describe("a retry policy", () => {
  const policy = { retry: 2 };
  const web = (url: string, more = {}) =>
    activity("A", "WebActivity", { method: "GET", url, ...more }, { policy });
  const vaultSecret = {
    type: "AzureKeyVaultSecret",
    store: { referenceName: "Vault" },
    secretName: "absent",
  };
  test.each([
    ["InvalidSetting", web("@trim('127.0.0.1:1/x')")],
    ["Unsupported", copy(policy, { preserve: ["ACL"] })],
    ["BindingNeeded", web("https://host.invalid/")],
    ["SecretNotSupplied", web("http://127.0.0.1:1/", { headers: { Key: vaultSecret } })],
  ])("does not repeat %s", async (errorCode, failing) => {
    expect((await run([failing])).activities).toMatchObject([
      { error: { errorCode }, warnings: [expect.stringContaining("not retried")] },
    ]);
  });

  test("waits for a file that may yet come", async () => {
    expect((await run([lookup(policy)])).activities).toHaveLength(3);
  });
});

test.each([
  [{}, {}, 12, { exists: false }],
  [{}, { timeout: "0.12:00:00" }, 12, { exists: false }],
  [{ Timeout: "13:00:00" }, {}, 13, { exists: false }],
  [{}, { timeout: "01:00:00" }, 1, null],
])("a Validation with %j and the policy %j ends after %i hours", async (own, policy, hours, output) => {
  const waiting = activity("A", "Validation", { dataset: to("In"), sleep: 36_000, ...own }, { policy });
  // Looking every second for so many hours would take seconds.
  const { engine, clock, finish } = await start([waiting], [], { idleMs: 60_000 });
  const runId = await engine.createRun("P", {});
  await clock.pass(hours * 3600_000);
  const ended = (await finish(runId)).named("A");
  expect(ended).toMatchObject({ status: "TimedOut", output });
  expect(Math.round(ended.durationInMs / 3600_000)).toBe(hours);
});

test.each([
  ["127.0.0.1:1/x?code=tiger", 'url "127.0.0.1:1/x" does not start with http://'],
  ["http://127.0.0.1:port/", 'url "http://127.0.0.1:port/" is not a valid address'],
  ["http://me:tiger@127.0.0.1/", "url is not a valid address"],
])("the url %s is explained", async (url, cause) => {
  const { message } = await run([activity("A", "WebActivity", { method: "GET", url: `@trim('${url}')` })]);
  expect(message).toContain(cause);
  expect(message).not.toContain("tiger");
});
