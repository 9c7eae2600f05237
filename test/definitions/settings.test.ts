import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { loadFactory } from "../../src/definitions/load.ts";
import { settingsSchema } from "../../src/definitions/settings-schema.ts";
import { factoryFromResources } from "../support/factory.ts";
import {
  blobTrigger,
  dataset,
  folderWith,
  linkedService,
  pipeline,
  storageId,
  windowTrigger,
} from "./samples.ts";

afterEach(() => vi.unstubAllEnvs());

const files = {
  "pipeline/P.json": pipeline("P", []),
  "linkedService/Lake.json": linkedService("Lake"),
  "trigger/Drop.json": blobTrigger("Drop", "P"),
  "factory/dev.json": {
    properties: {
      globalParameters: { Stage: { type: "string", value: "dev" }, size: { type: "int", value: 1 } },
    },
  },
};
const load = (settings: unknown) => loadFactory(folderWith({ ...files, "millrace.json": settings }));

describe("millrace.json", () => {
  // To write the file again: npx vitest run --project own test/definitions/settings --update
  it("has its JSON Schema in step", async () => {
    const filepath = join(import.meta.dirname, "../../millrace.schema.json");
    const schema = JSON.stringify(z.toJSONSchema(settingsSchema(), { target: "draft-7" }));
    await expect(await format(schema, { ...(await resolveConfig(filepath)), filepath })).toMatchFileSnapshot(
      filepath,
    );
  });

  it("can lie elsewhere, and its paths start there", () => {
    const settings = {
      $schema: "x",
      linkedServices: { lake: { folder: "./data" } },
      secrets: { key: { env: "KEY" } },
    };
    const folder = folderWith({ ...files, "env/test.json": settings });
    const factory = loadFactory(folder, { configFile: join(folder, "env/test.json") });
    expect(factory.settings).toEqual({
      baseFolder: join(folder, "env"),
      linkedServices: settings.linkedServices,
      origins: {},
      secrets: settings.secrets,
    });
    expect(factory.problems).toEqual([]);
    expect(() => loadFactory(folder, { configFile: join(folder, "absent.json") })).toThrow(/absent.json/);
  });

  it.each([
    [{ linkedService: {} }, /\$\.linkedService [^]*Change it to "linkedServices"/],
    [
      { linkedServices: { Lake: { fodler: "x" } } },
      /\$\.linkedServices\.Lake\.fodler [^]*Change it to "folder"/,
    ],
    [{ linkedServices: { Lake: { folder: "x", url: "y" } } }, /at most one of/],
    [{ linkedServices: { Lake: { folder: { environment: "X" } } } }, /env/],
    [{ secrets: { key: 5 } }, /\$\.secrets\.key [^]*Expected text/],
    [{ factoryName: { env: "MILLRACE_TEST_UNSET" } }, /MILLRACE_TEST_UNSET is not set/],
    ['{"secrets": {},}', /millrace.json[^]*Line 1, column 16/],
    [{ triggers: { Drop: { batch: { maxFiles: 10_001 } } } }, /maxFiles [^]*10000/],
    [{ triggers: { Drop: { catchUp: 60 } } }, /catchUp [^]*everySeconds/],
    [{ notifications: [{}] }, /\$\.notifications\[0\] [^]*exactly one of/],
    [{ notifications: [{ webhook: "hooks/1" }] }, /webhook [^]*Expected a URL/],
    [{ notifications: [{ webhook: { env: "A" }, key: "k" }] }, /key [^]*goes with eventGridTopic/],
    [{ notifications: [{ webhook: { env: "A" }, on: ["fail"] }] }, /on\[0\] [^]*"failed"/],
    [[], /expected object/],
  ])("refuses %j", (settings, message) => {
    expect(() => load(settings)).toThrow(message);
  });

  it("replaces global parameters, converted to their types, and adds others", () => {
    vi.stubEnv("SIZE", "20");
    const globalParameters = { stage: "prod", size: { env: "SIZE" }, extra: { list: [{ env: "SIZE" }] } };
    expect(load({ globalParameters }).globalParameters).toEqual({
      Stage: "prod",
      size: 20,
      extra: { list: ["20"] },
    });
  });

  it("does not fall back on the factory's value when its own is unusable", () => {
    const factory = load({ globalParameters: { stage: { env: "MILLRACE_TEST_UNSET" }, size: "many" } });
    expect(factory.globalParameters).toEqual({});
    expect(factory.problems.map(({ code }) => code)).toEqual(["UnsetVariable", "InvalidConfig"]);
  });

  it.each([
    [{}, { account: "drop", batch: undefined, catchUpEveryMs: 300_000 }],
    [
      { scope: storageId("other"), catchUp: true },
      { account: "other", catchUpEveryMs: 300_000 },
    ],
    [
      { batch: {}, catchUp: false },
      { batch: { maxFiles: 100, maxWaitMs: 60_000 }, catchUpEveryMs: undefined },
    ],
    [
      { batch: { maxFiles: 5, maxWaitSeconds: 0 }, catchUp: { everySeconds: 20 } },
      { batch: { maxFiles: 5, maxWaitMs: 0 }, catchUpEveryMs: 20_000 },
    ],
  ])("gives a blob trigger %j", (drop, expected) => {
    const factory = load({ triggers: { drop } });
    expect(factory.triggers.get("Drop")).toMatchObject({ ...expected, missing: [] });
    expect(factory.problems).toEqual([]);
  });

  it("lists nothing for a trigger that waits only for deletions", () => {
    const trigger = blobTrigger("Gone", "P");
    trigger.properties.typeProperties.events = ["Microsoft.Storage.BlobDeleted"];
    const factory = factoryFromResources({
      triggers: [trigger],
      settings: { triggers: { Gone: { catchUp: true } } },
    });
    expect(factory.triggers.get("Gone")).toMatchObject({ catchUpEveryMs: undefined });
    expect(factory.problems).toMatchObject([{ code: "UnusedSetting", path: "$.triggers.Gone.catchUp" }]);
  });

  it("refuses a setting on the wrong kind of trigger, and only that trigger", () => {
    const factory = factoryFromResources({
      triggers: [blobTrigger("Drop", "P"), windowTrigger("A", "P"), windowTrigger("B", "P")],
      settings: {
        triggers: {
          Drop: { overdueAfterSeconds: 5 },
          A: { catchUp: false, scope: "x" },
          B: { overdueAfterSeconds: 5 },
        },
      },
    });
    expect([...factory.triggers]).toMatchObject([{ name: "B", overdueAfterMs: 5000 }]);
    expect(factory.unreadable.flatMap(({ problems }) => problems.map(({ path }) => path))).toEqual([
      "$.triggers.Drop.overdueAfterSeconds",
      "$.triggers.A.scope",
      "$.triggers.A.catchUp",
    ]);
  });

  it("publishes failures and overdue windows unless told otherwise", () => {
    const notifications = [
      { webhook: { env: "HOOK" } },
      { eventGridTopic: "http://127.0.0.1:1", on: ["ended"] },
    ];
    expect(load({ notifications, retentionDays: 7 }).settings).toMatchObject({
      notifications: [{ webhook: { env: "HOOK" }, on: ["failed", "overdue"] }, { on: ["ended"] }],
      retentionDays: 7,
    });
  });

  it("warns of a name that matches nothing", () => {
    expect(load({ linkedServices: { Lakke: { folder: "x" } } }).problems).toMatchObject([
      { code: "UnusedSetting", fix: 'Change it to "Lake".' },
    ]);
  });

  it("supplies a linked service that the factory only names, as a Synapse workspace does its own", () => {
    const datasets = [
      dataset("A", "Bound"),
      dataset("B", "ws-WorkspaceDefaultStorage"),
      dataset("C", "Absent"),
    ];
    const { linkedServices } = factoryFromResources({
      datasets,
      settings: { linkedServices: { bound: { folder: "x" } } },
    });
    expect([...linkedServices]).toMatchObject([
      { name: "Bound", type: "AzureBlobStorage", isImplied: true },
      { name: "ws-WorkspaceDefaultStorage" },
    ]);
  });
});
