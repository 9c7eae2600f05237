import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi, type TestContext } from "vitest";
import { watchFolders, type WatchOptions } from "../../src/app/folder-watcher.ts";
import { isScratchFile } from "../../src/app/watching/scratch-files.ts";
import { SettlingFiles } from "../../src/app/watching/settling-files.ts";
import { probeFor } from "../../src/app/watching/writers.ts";
import { versionOf } from "../../src/connectors/folder/folder-store.ts";
import type { BlobEvent } from "../../src/triggers/blob-events.ts";

const until = (check: () => void) => vi.waitFor(check, { timeout: 45_000, interval: 20 });

function scratchFolder({ onTestFinished }: TestContext) {
  const folder = fs.mkdtempSync(join(tmpdir(), "millrace-watch-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function put(path: string, content = "x") {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
}

async function watching(context: TestContext, options: Partial<WatchOptions> = {}, existing: string[] = []) {
  const outside = scratchFolder(context);
  const at = (path: string) => join(outside, "lake", path);
  for (const path of existing) put(at(path));
  const events: BlobEvent[] = [];
  const errors: unknown[] = [];
  const watcher = await watchFolders({
    accounts: [{ account: "Lake", folder: at("") }],
    onError: (error) => errors.push(error),
    ...options,
    async onEvent(event) {
      await options.onEvent?.(event);
      events.push(event);
    },
  });
  context.onTestFinished(() => watcher.close());

  const real = () => events.filter((event) => event.container !== "fence");
  let fences = 0;
  /** What has been raised by the time that two later files have each had their turn. */
  async function raised() {
    for (const name of [String(fences++), String(fences++)]) {
      put(at(`fence/${name}`));
      await until(() => expect(events).toContainEqual(expect.objectContaining({ container: "fence", name })));
    }
    return real().map((event) => `${event.kind} ${event.container}/${event.name}`);
  }
  return { at, outside, watcher, errors, events: real, raised };
}

/** Another process, which holds the file open and writes what it is sent until its input ends. */
async function startWriter({ onTestFinished }: TestContext, path: string) {
  fs.mkdirSync(dirname(path), { recursive: true });
  const script = `
    const fs = require("node:fs");
    const file = fs.openSync(process.argv[1], "w");
    console.log("open");
    process.stdin.on("data", (chunk) => console.log(fs.writeSync(file, chunk)));`;
  const child = spawn(process.execPath, ["-e", script, path], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill());
  await once(child.stdout, "data");
  return {
    async write(text: string) {
      child.stdin.write(text);
      await once(child.stdout, "data");
    },
    async close() {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}

// These mostly wait for files to settle.
describe.concurrent("watchFolders", () => {
  test("describes a file that lands in a folder made later", async (context) => {
    const { at, events, raised, errors } = await watching(context);
    const name = "in/2025/naïve #1 100%.csv";
    put(at(`drop/${name}`), "a,b\n");
    await raised();
    expect(events()).toEqual([
      {
        kind: "created",
        account: "lake",
        container: "drop",
        name,
        version: versionOf(fs.statSync(at(`drop/${name}`), { bigint: true })),
        changeStamp: expect.any(String),
        size: 4,
        url: `https://lake.blob.core.windows.net/drop/${name}`,
        occurredAtMs: expect.any(Number),
      },
    ]);
    expect(errors).toEqual([]);
  });

  test("waits for a writer that pauses for seconds with the file open", async (context) => {
    const { at, events, raised } = await watching(context);
    const writer = await startWriter(context, at("drop/slow.csv"));
    expect(await raised()).toEqual([]);
    await writer.write("first,");
    await sleep(3000);
    await writer.write("second");
    // Closing changes nothing on disk, so no notification announces it.
    expect(await raised()).toEqual([]);
    await writer.close();
    expect(await raised()).toEqual(["created drop/slow.csv"]);
    expect(events()[0]?.size).toBe(12);
  });

  test("waits for a writer that overwrites, and for one whose file is renamed under it", async (context) => {
    const { at, outside, raised } = await watching(context, {}, ["drop/old.csv"]);
    const writers = [
      await startWriter(context, at("drop/old.csv")),
      await startWriter(context, join(outside, "elsewhere")),
    ];
    for (const writer of writers) await writer.write("new");
    fs.renameSync(join(outside, "elsewhere"), at("drop/moved.csv"));
    expect(await raised()).toEqual([]);
    for (const writer of writers) await writer.close();
    expect((await raised()).sort()).toEqual(["created drop/moved.csv", "created drop/old.csv"]);
  });

  test.skipIf(process.platform === "win32")("does not wait for a reader", async (context) => {
    const { at, raised } = await watching(context);
    put(at("drop/a.csv"));
    const reader = fs.openSync(at("drop/a.csv"), "r");
    context.onTestFinished(() => fs.closeSync(reader));
    expect(await raised()).toEqual(["created drop/a.csv"]);
  });

  test("raises nothing for old files, a change of mode, a short-lived file or one in no container", async (context) => {
    const { at, raised } = await watching(context, {}, ["drop/old.csv"]);
    fs.chmodSync(at("drop/old.csv"), 0o600);
    put(at("loose.csv"));
    const writer = await startWriter(context, at("drop/brief.csv"));
    await writer.write("x");
    await raised();
    fs.rmSync(at("drop/brief.csv"));
    await writer.close();
    expect(await raised()).toEqual([]);
  });

  test("raises only the final name of a download, and every file of a folder moved in", async (context) => {
    const { at, outside, raised } = await watching(context);
    put(at("drop/a.csv.crdownload"));
    expect(await raised()).toEqual([]);
    fs.renameSync(at("drop/a.csv.crdownload"), at("drop/a.csv"));
    for (const name of ["b.csv", "deep/c.csv", ".DS_Store"]) put(join(outside, "batch", name));
    fs.renameSync(join(outside, "batch"), at("drop/batch"));
    expect((await raised()).sort()).toEqual(
      ["a.csv", "batch/b.csv", "batch/deep/c.csv"].map((name) => `created drop/${name}`),
    );
  });

  test("raises each version and each delete once", async (context) => {
    const { at, events, raised } = await watching(context, {}, ["drop/a.csv"]);
    const remove = () => fs.rmSync(at("drop/a.csv"));
    const write = () => put(at("drop/a.csv"));
    for (const step of [remove, write, write, remove]) {
      step();
      await raised();
    }
    expect(events().map((event) => event.kind)).toEqual(["deleted", "created", "created", "deleted"]);
    expect(new Set(events().map((event) => event.version)).size).toBe(4);
  });

  test("goes on after the account's folder is removed and made again", async (context) => {
    const { at, raised } = await watching(context, {}, ["drop/a.csv"]);
    fs.rmSync(at(""), { recursive: true });
    put(at("drop/b.csv"));
    expect((await raised()).sort()).toEqual(["created drop/b.csv", "deleted drop/a.csv"]);
  });

  test("skips files that are not wanted, and still knows them once they are", async (context) => {
    let isWanted = false;
    const { at, raised } = await watching(context, {
      wanted: (_, container) => isWanted || container === "fence",
    });
    put(at("drop/a.csv"));
    expect(await raised()).toEqual([]);
    isWanted = true;
    fs.rmSync(at("drop/a.csv"));
    expect(await raised()).toEqual(["deleted drop/a.csv"]);
  });

  test("reports an event that is refused, and raises it again", async (context) => {
    const refusal = new Error("The store is busy.");
    const onEvent = vi.fn().mockRejectedValueOnce(refusal);
    const { at, events, raised, errors } = await watching(context, { onEvent });
    put(at("drop/a.csv"));
    await until(() => expect(events()).toHaveLength(1));
    expect(await raised()).toEqual(["created drop/a.csv"]);
    expect(errors).toEqual([refusal]);
    expect(onEvent.mock.calls[0]?.[0].version).toBe(events()[0]?.version);
  });

  test("finishes the event in hand before it closes", async (context) => {
    const onEvent = vi.fn(() => sleep(300));
    const { at, events, watcher } = await watching(context, { onEvent });
    put(at("drop/a.csv"));
    await until(() => expect(onEvent).toHaveBeenCalled());
    await watcher.close();
    expect(events()).toHaveLength(1);
  });
});

// One at a time: watchers in one process share the system's queue.
test.for([
  { count: 2000, folders: 50, what: "into new folders" },
  { count: 9000, folders: 1, what: "that overflows the system's queue" },
])("raises every file of a burst $what", async ({ count, folders }, context) => {
  const { at, events, raised, errors } = await watching(context, {}, ["drop/0/old.csv"]);
  const names = Array.from({ length: count }, (_, index) => `drop/${index % folders}/${index}.csv`);
  for (const name of [...names, "drop/late/last.csv"]) put(at(name));
  fs.rmSync(at("drop/0/old.csv"));
  await until(() => expect(events().length).toBe(count + 2));
  put(at("drop/late/later.csv"));
  const created = [...names, "drop/late/last.csv", "drop/late/later.csv"].map((name) => `created ${name}`);
  expect((await raised()).sort()).toEqual([...created, "deleted drop/0/old.csv"].sort());
  expect(errors).toEqual([]);
});

test("a file whose writer cannot be seen needs a long quiet period", async (context) => {
  const path = join(scratchFolder(context), "a.csv");
  vi.useFakeTimers({ toFake: ["performance"] });
  context.onTestFinished(() => void vi.useRealTimers());
  const onEvent = vi.fn();
  const probe = vi.fn(async () => ["unknown" as const]);
  const files = new SettlingFiles({ onEvent, onError: (error) => expect.fail(String(error)) }, probe);
  context.onTestFinished(() => files.close());

  // Each wait moves the fake clock on by its interval.
  for (const content of ["first", "first and second"]) {
    put(path, content);
    files.notice({ account: "lake", container: "drop", name: "a.csv", path });
    probe.mockClear();
    await until(() => expect(probe).toHaveBeenCalled());
    vi.advanceTimersByTime(7000);
    await sleep(300);
    expect(onEvent).not.toHaveBeenCalled();
  }
  vi.advanceTimersByTime(4000);
  await until(() => expect(onEvent.mock.calls).toMatchObject([[{ size: 16 }]]));
});

test.skipIf(spawnSync("lsof", ["-v"]).error)("lsof tells a writer from a reader", async (context) => {
  const paths = ["wrïtten\n.csv", "read.csv", "idle.csv", "gone.csv"].map((name) =>
    join(scratchFolder(context), name),
  );
  for (const path of paths) put(path);
  const files = paths.map((path) => ({ path, stats: fs.statSync(path, { bigint: true }) }));
  const writer = await startWriter(context, paths[0]);
  const reader = fs.openSync(paths[1], "r");
  context.onTestFinished(() => fs.closeSync(reader));
  fs.rmSync(paths[3]);

  expect(await probeFor("darwin")(files)).toEqual(["open", "closed", "closed", "closed"]);
  await writer.close();
  expect(await probeFor("darwin")(files)).toEqual(["closed", "closed", "closed", "closed"]);
});

test("working files are told from data by name", () => {
  const scratch = ["a.csv.part", "in/~$book.xlsx", ".~lock.a.csv#", ".a.csv.swp", "a.csv~", ".a.csv.Xy12zQ"];
  const litter = ["in/.DS_Store", "._a.csv", "Thumbs.db", "a.csv.download/a.csv", "5F3A.tmp"];
  const data = [
    "a.csv",
    "_SUCCESS",
    ".done",
    ".orders.marker",
    "part-0001.csv",
    "a.part.csv",
    "download/a.csv",
  ];
  expect([...scratch, ...litter, ...data].filter(isScratchFile)).toEqual([...scratch, ...litter]);
});
