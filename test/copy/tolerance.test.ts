import { describe, expect, test } from "vitest";
import { binary, csv, putFiles, step, type Step } from "../support/activity-context.ts";
import { read } from "../formats/codec.ts";

const place = { linkedServiceName: { referenceName: "S1" }, path: "logs/here" };
const logging = (logLevel = "Warning") => ({
  logSettings: {
    enableCopyActivityLog: true,
    copyActivityLogSettings: { logLevel },
    logLocationSettings: place,
  },
});

/** The cells of every log file in the folder. */
async function logged(activity: Step, folder = "logs/here/copyactivity-logs/Step/run-1/") {
  const logs = Object.entries(activity.files()).filter(([path]) => path.startsWith(folder));
  const tables = await Promise.all(
    logs.map(([, text]) => read(text, { firstRowAsHeader: true, escapeChar: '"' })),
  );
  return { names: tables[0]?.names, rows: tables.flatMap(({ rows }) => rows) };
}

/** Runs with one store's method replaced. */
function runWith(activity: Step, change: (store) => object) {
  const { connections } = activity.context;
  const fileStore = async (service) => {
    const store = await connections.fileStore(service);
    const changes = change(store);
    return new Proxy(store, { get: (_, name) => changes[name] ?? store[name]?.bind(store) });
  };
  return activity.run({ connections: { ...connections, fileStore } });
}

describe("skipped rows", () => {
  const CONTENT = 'id,note\n1,a\n2,"two\nlines",extra\nx,b\n"4"x,c\n=5+5,d,e\n6,f\n';
  const translator = {
    typeConversion: true,
    mappings: [
      { source: { name: "id", type: "Int32" }, sink: { name: "id" } },
      { source: { name: "note" }, sink: { name: "note" } },
    ],
  };
  const copy = (more: object, content = CONTENT) =>
    step(
      "Copy",
      [csv("src/a.csv"), csv("out/")],
      { translator, enableSkipIncompatibleRow: true, ...more },
      { "src/a.csv": content },
    );

  test("are counted, and logged with their place and cause", async () => {
    const activity = copy({ ...logging(), validateDataConsistency: true });
    expect(await activity.run()).toMatchObject({
      rowsRead: 6,
      rowsCopied: 2,
      rowsSkipped: 4,
      logFilePath: "logs/here/copyactivity-logs/Step/run-1/",
      dataConsistencyVerification: { VerificationResult: "Verified", InconsistentData: "None" },
    });
    expect(activity.files()["out/a.csv"]).toBe('id,note\r\n1,"a"\r\n6,"f"\r\n');
    const { names, rows } = await logged(activity);
    expect(names).toEqual(["Timestamp", "Level", "OperationName", "OperationItem", "Message"]);
    expect(rows.map((row) => row.slice(1))).toEqual([
      [
        "Warning",
        "TabularRowSkip",
        '2,"two\nlines",extra',
        expect.stringMatching(/a\.csv, line 3: .*more than/s),
      ],
      ["Warning", "TabularRowSkip", '"x","b"', expect.stringMatching(/a\.csv, line 5.*"id".*"x"/s)],
      ["Warning", "TabularRowSkip", '"4"x,c', expect.stringMatching(/line 6: .*closing quote/)],
      ["Warning", "TabularRowSkip", '"=5+5,d,e"', expect.stringMatching(/line 7/)],
    ]);
  });

  test("are reported without a log too", async () => {
    const activity = copy({});
    await activity.run();
    expect(activity.context.warnings).toEqual([expect.stringMatching(/^4 row\(s\) were skipped.*line 3/s)]);
  });

  test("go to the older redirect path", async () => {
    const activity = copy({ redirectIncompatibleRowSettings: place });
    expect(await activity.run()).toMatchObject({ redirectRowPath: "logs/here/run-1/" });
    expect((await logged(activity, "logs/here/run-1/")).rows).toHaveLength(4);
  });

  test.each([
    ["a quote that never closes", 'id,note\nx,a\n2,"b\n3,c\n'],
    ["a quote that swallows rows", 'id,note\nx,a\n2,"b\n3,"c"\n'],
  ])("do not cover %s, and the log of the failed copy is kept", async (_, content) => {
    const activity = copy(logging(), content);
    await expect(activity.run()).rejects.toMatchObject({ code: "DelimitedTextBadQuote" });
    expect(activity.files()["out/a.csv"]).toBeUndefined();
    expect((await logged(activity)).rows).toHaveLength(1);
  });

  test("of any number are logged in several files", async () => {
    const activity = copy(logging(), `id,note\n${`1,2,${"x".repeat(5000)}\n`.repeat(2500)}7,z\n`);
    expect(await activity.run()).toMatchObject({ rowsCopied: 1, rowsSkipped: 2500 });
    expect((await logged(activity)).rows).toHaveLength(2500);
    expect(Object.keys(activity.files()).filter((path) => path.startsWith("logs/")).length).toBeGreaterThan(
      1,
    );
  });
});

describe("consistency", () => {
  const FILES = { "src/a": "1", "src/b": "2" };
  const move = (more = {}) =>
    step(
      "Copy",
      [binary("src/"), binary("out/")],
      {
        source: { storeSettings: { deleteFilesAfterCompletion: true } },
        validateDataConsistency: true,
        ...more,
      },
      FILES,
    );
  const shortRead = (store) => ({
    async *read(file, signal: AbortSignal) {
      if (file.path !== "src/b") yield* store.read(file, signal);
    },
  });

  test("fails a file that does not read as it is listed, and neither publishes nor deletes it", async () => {
    const activity = move();
    await expect(runWith(activity, shortRead)).rejects.toMatchObject({ code: "DataInconsistent" });
    expect(activity.files()).toMatchObject(FILES);
    expect(activity.files()["out/b"]).toBeUndefined();
  });

  test("or skips it, and deletes only the others", async () => {
    const activity = move({ skipErrorFile: { dataInconsistency: true }, ...logging("Info") });
    expect(await runWith(activity, shortRead)).toMatchObject({
      filesWritten: 1,
      filesSkipped: 1,
      dataConsistencyVerification: { VerificationResult: "Verified", InconsistentData: "Skipped" },
    });
    expect(Object.keys(activity.files()).filter((path) => !path.startsWith("logs/"))).toEqual([
      "out/a",
      "src/b",
    ]);
    expect((await logged(activity)).rows.map((row) => row.slice(1, 4).join(" ")).sort()).toEqual([
      "Info FileDelete src/a",
      "Info FileRead src/a",
      "Info FileRead src/b",
      "Info FileWrite out/a",
      "Warning FileSkip src/b",
    ]);
  });

  test("sees a sink that holds other bytes than it was sent", async () => {
    const activity = move({ skipErrorFile: { dataInconsistency: true } });
    const damaging = (store) => ({
      async write(path: string, ...rest: unknown[]) {
        await store.write(path, ...rest);
        putFiles(activity.lake, { [path]: "9" });
      },
    });
    await expect(runWith(activity, damaging)).rejects.toMatchObject({ code: "SinkInconsistent" });
    expect(activity.files()).toMatchObject(FILES);
  });
});

test("Delete logs what it deleted", async () => {
  const properties = {
    storeSettings: { recursive: true },
    enableLogging: true,
    logStorageSettings: { ...place, linkedServiceName: { referenceName: "S0" } },
  };
  const activity = step("Delete", [binary("src/in/")], properties, { "src/in/a": "1" });
  expect(await activity.run()).toMatchObject({ filesDeleted: 1, logPath: "logs/here/run-1/" });
  expect(await logged(activity, "logs/here/run-1/")).toEqual({
    names: ["Name", "Category", "Status", "Error"],
    rows: [
      ["src/in/a", "File", "Deleted", ""],
      ["src/in", "Folder", "Deleted", ""],
    ],
  });
});

test.each(["Delete", "Copy"])("a %s that fails while it deletes has logged what is gone", async (type) => {
  const log = { ...place, linkedServiceName: { referenceName: "S0" } };
  const storeSettings = { deleteFilesAfterCompletion: true, maxConcurrentConnections: 1 };
  const properties =
    type === "Copy"
      ? { source: { storeSettings }, logStorageSettings: { ...log, logLevel: "Info" } }
      : { storeSettings, enableLogging: true, logStorageSettings: log };
  const activity = step(type, [binary("src/"), binary("out/")], properties, { "src/a": "1", "src/b": "2" });
  let hasFailed = false;
  async function confirmLease() {
    if (hasFailed || "src/a" in activity.files()) return;
    hasFailed = true;
    throw new Error("refused");
  }
  await expect(activity.run({ confirmLease })).rejects.toThrow("refused");
  expect(Object.values(activity.files()).join("")).toMatch(/"src\/a",(?:"File",)?"Deleted/);
});
