import { statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Relocation } from "../../src/activities/activity.ts";
import * as writing from "../../src/formats/writing/write.ts";
import { writeHere } from "../../src/formats/writing/writers.ts";
import { zipOf } from "../formats/compression-files.ts";
import { binary, crashAt, csv, putFiles, step } from "../support/activity-context.ts";
import { mockServer } from "../support/web.ts";

const filesNamed = (count: number, folder: string, content = (index: number) => `n\r\n"${index}"\r\n`) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`${folder}/${1000 + index}.csv`, content(index)]),
  );

/** A clock on which everything takes long, so that progress is saved after each file. */
function slowClock(stepMs = 5000) {
  let nowMs = 0;
  return { now: () => (nowMs += stepMs) };
}

test("a restart goes on from the files that were done, and counts each once", async () => {
  const activity = step("Copy", [csv("src/"), csv("out/")], { parallelCopies: 1 }, filesNamed(10, "src"));
  await expect(activity.run({ ...slowClock(), ...crashAt(7) })).rejects.toThrow("crash");
  const firstInode = statSync(join(activity.lake, "out/1000.csv")).ino;
  putFiles(activity.lake, { "src/0.csv": "n\nlate\n" });

  let writes = 0;
  const output = await activity.run({
    checkpoint: activity.context.lastSaved,
    confirmLease: async () => void writes++,
  });
  expect([writes, statSync(join(activity.lake, "out/1000.csv")).ino]).toEqual([4, firstInode]);
  expect(output).toMatchObject({
    filesRead: 10,
    filesWritten: 10,
    rowsCopied: 10,
    dataRead: 80,
    dataWritten: 80,
  });
  expect(activity.files()).toEqual({
    ...filesNamed(10, "src"),
    ...filesNamed(10, "out"),
    "src/0.csv": "n\nlate\n",
  });
});

test("a move that crashes anywhere, again and again, ends with each file in the sink only", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 30 }), { maxLength: 4 }),
      fc.nat(5),
      async (crashes, parallelCopies) => {
        const properties = {
          source: { storeSettings: { deleteFilesAfterCompletion: true } },
          parallelCopies,
        };
        const activity = step("Copy", [binary("src/"), binary("out/")], properties, filesNamed(20, "src"));
        let checkpoint;
        for (const nth of crashes) {
          await activity
            .run({ checkpoint, ...slowClock(), ...crashAt(nth) })
            .catch((error) => expect(error.message).toBe("crash"));
          checkpoint = activity.context.lastSaved ?? checkpoint;
        }
        expect(await activity.run({ checkpoint })).toMatchObject({ filesRead: 20, filesWritten: 20 });
        expect(activity.files()).toEqual(filesNamed(20, "out"));
      },
    ),
    { seed: 1, numRuns: 10 },
  );
});

test("a copy of many files asks for a worker of its own before it writes, and a small one does not", async () => {
  const copy = (count: number) =>
    step("Copy", [binary("src/"), binary("out/")], {}, filesNamed(count, "src"));
  const large = copy(1001);
  expect(await large.run({ isOnOwnWorker: false })).toBeInstanceOf(Relocation);
  expect(Object.keys(large.files())).toHaveLength(1001);
  expect(await copy(3).run({ isOnOwnWorker: false })).toMatchObject({ filesWritten: 3 });
});

test("progress can be read while the copy runs", async () => {
  const activity = step("Copy", [csv("src/"), csv("out/")], { parallelCopies: 1 }, filesNamed(3, "src"));
  let readProgress;
  const seen: number[][] = [];
  await activity.run({
    reportProgress: (read) => (readProgress = read),
    confirmLease: async () =>
      void seen.push(["rowsCopied", "dataRead", "dataToRead"].map((name) => readProgress()[name])),
  });
  expect(seen).toEqual([
    [1, 8, 24],
    [2, 16, 24],
    [3, 24, 24],
  ]);
});

test("a restart still sees that two archives hold one name, and deletes neither", async () => {
  const source = {
    storeSettings: { deleteFilesAfterCompletion: true },
    formatSettings: { compressionProperties: { preserveZipFileNameAsFolder: false } },
  };
  const zip = (name: string, content: string) => zipOf([{ name, content }]);
  const files = { "src/a.zip": zip("x", "a"), "src/b.zip": zip("y", "b"), "src/c.zip": zip("x", "c") };
  const datasets = [binary("src/", { compression: { type: "ZipDeflate" } }), binary("out/")];
  const activity = step("Copy", datasets, { source, parallelCopies: 1 }, files);
  await expect(activity.run({ ...slowClock(), ...crashAt(2) })).rejects.toThrow("crash");
  const checkpoint = activity.context.lastSaved;
  await expect(activity.run({ checkpoint })).rejects.toMatchObject({ code: "SinkFileConflict" });
  expect(activity.files()).toMatchObject({ "src/a.zip": expect.any(String), "out/x": "a" });

  putFiles(activity.lake, { "src/c.zip": zip("z", "c") });
  await expect(activity.run({ ...slowClock(), ...crashAt(2) })).rejects.toThrow("crash");
  const output = await activity.run({ checkpoint: activity.context.lastSaved });
  expect(output).toMatchObject({ filesRead: 3, filesWritten: 3, dataWritten: 3 });
  expect(activity.files()).toEqual({ "out/x": "a", "out/y": "b", "out/z": "c" });
});

test("a restart that only deletes still says that rows were skipped", async () => {
  const properties = {
    source: { storeSettings: { deleteFilesAfterCompletion: true } },
    enableSkipIncompatibleRow: true,
  };
  const activity = step("Copy", [csv("src/"), csv("out/")], properties, { "src/a.csv": "n\n1\n2,3\n" });
  await expect(activity.run(crashAt(2))).rejects.toThrow("crash");
  await activity.run({ checkpoint: activity.context.lastSaved });
  expect(activity.context.warnings).toEqual([expect.stringContaining("1 row(s) were skipped")]);
});

test("a long list of files is charged to the memory budget", async () => {
  const asked = async (count: number) => {
    const activity = step("Copy", [binary("src/"), binary("out/")], {}, filesNamed(count, "src"));
    await expect(activity.run(crashAt(1))).rejects.toThrow("crash");
    return activity.context.memoryAskedMb[0];
  };
  expect((await asked(1100)) - (await asked(16))).toBeGreaterThan(0);
});

describe("a source of unknown size", () => {
  const HEAVY = Buffer.alloc(65 * 2 ** 20);
  async function download(requestMethod: string, pauseMs: number) {
    const { url } = await mockServer((_, response) => {
      response.write(HEAVY, () => void setTimeout(() => response.end(), pauseMs).unref());
    });
    const feed = { type: "Binary", service: { type: "HttpServer", typeProperties: { url: `${url}/a` } } };
    return step("Copy", [feed, binary("out/")], { source: { storeSettings: { requestMethod } } });
  }

  test("moves to a worker of its own once it proves heavy, and leaves nothing", async () => {
    const activity = await download("GET", 3000);
    expect(await activity.run({ isOnOwnWorker: false })).toBeInstanceOf(Relocation);
    expect(activity.files()).toEqual({});
  });

  test.each([
    ["cannot be read twice", "POST", {}],
    ["has taken too long to start again", "GET", slowClock(60_000)],
  ])("stays if it %s", async (_, method, clock) => {
    const activity = await download(method, 600);
    expect(await activity.run({ isOnOwnWorker: false, ...clock })).toMatchObject({ dataRead: HEAVY.length });
  });

  test("stays once its sink has acted", async () => {
    const sink = await mockServer({});
    const { url } = await mockServer((_, response) => {
      response.write(`n,pad\n${`1,${"x".repeat(2 ** 14)}\n`.repeat(66 * 64)}`, () => {
        setTimeout(() => response.end(), 600);
      });
    });
    const datasets = [
      { type: "DelimitedText", service: { type: "HttpServer", typeProperties: { url } } },
      { type: "RestResource", service: { type: "RestService", typeProperties: { url: sink.url } } },
    ];
    const translator = { mappings: [{ source: { ordinal: 1 }, sink: { name: "n" } }] };
    const activity = step("Copy", datasets, {
      sink: { requestMethod: "PUT", writeBatchSize: 1000 },
      translator,
    });
    expect(await activity.run({ isOnOwnWorker: false })).toMatchObject({ rowsCopied: 1 + 66 * 64 });
  });

  test.each([
    [10, false],
    [20_000, true],
  ])("of %i kB is written on a second thread: %s", async (count, isLarge) => {
    const write = vi.spyOn(writing, "write").mockImplementation(writeHere);
    onTestFinished(() => write.mockRestore());
    const body = `n\r\n${`"${"x".repeat(996)}"\r\n`.repeat(count)}`;
    const { url } = await mockServer({ body });
    const service = { type: "HttpServer", typeProperties: { url } };
    const feed = { type: "DelimitedText", service, typeProperties: { firstRowAsHeader: true } };
    const activity = step("Copy", [feed, csv("out/a.csv")]);
    await activity.run();
    expect([write.mock.calls[0][2], activity.files()["out/a.csv"] === body]).toEqual([isLarge, true]);
  });
});
