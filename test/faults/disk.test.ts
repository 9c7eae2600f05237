// `serve` on a disk that takes no more for a time.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { describe, expect, it } from "vitest";
import { clockSetting } from "../functions/app.ts";
import { until } from "../scenarios/client.ts";
import { putFiles, scratchFolder } from "../support/activity-context.ts";
import { pipeline } from "../support/definitions.ts";
import { writeFactory } from "../support/factory.ts";
import { interruptibleFactory } from "./interruption.ts";
import { csvCopy, csvFile, LAKE } from "./lake-definitions.ts";
import { startServe } from "./sites.ts";

const MB = 2 ** 20;
const works = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;

// The mount is in a namespace of its own, so it needs no privilege and goes with the process.
const onSmallDisk = (folder: string) => {
  const mounting = 'mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"';
  return ["unshare", "--map-root-user", "--mount", "sh", "-c", mounting, folder];
};

const DISKS = {
  "a full disk": {
    isPossible: () => works(...onSmallDisk(import.meta.dirname), "true"),
    needs: "Linux, with the right to mount a tmpfs in a user namespace",
    launcher: onSmallDisk,
    seenFrom: (pid: number, path: string) => `/proc/${pid}/root${path}`,
    leaveRoom(pid: number, home: string, bytes: number) {
      const filler = this.seenFrom(pid, join(home, "filler"));
      rmSync(filler, { force: true });
      if (bytes === Infinity) return;
      expect(() => writeFileSync(filler, Buffer.alloc(33 * MB))).toThrow("ENOSPC");
      truncateSync(filler, statSync(filler).size - bytes);
    },
    stateCause: /state\.db: database or disk is full.*free space/,
    sinkCause: /orders\.csv: ENOSPC: no space left on device/,
  },
  "files that may not grow": {
    isPossible: () => works("prlimit", "--version"),
    needs: "Linux's prlimit",
    launcher: () => [],
    seenFrom: (_pid: number, path: string) => path,
    leaveRoom: (pid: number, _home: string, bytes: number) =>
      execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes === Infinity ? "unlimited" : bytes}:`]),
    stateCause: /state\.db: disk I\/O error.*folder is writable/,
    sinkCause: /orders\.csv: EFBIG: file too large/,
  },
};

async function serving(launcher: (home: string) => string[] = () => []) {
  const { resources, ride } = await interruptibleFactory();
  const policy = { retry: 1, retryIntervalInSeconds: 30 };
  const copy = csvCopy(csvFile("in", "orders.csv"), csvFile("out", "orders.csv"), {}, { policy });
  const folder = scratchFolder();
  const home = join(folder, "home");
  mkdirSync(home);
  const pipelines = [...resources.pipelines, pipeline("Load", [copy])];
  const factory = writeFactory(join(folder, "factory"), { ...resources, ...LAKE, pipelines });
  const server = await startServe([factory, "--home", home], clockSetting({ speed: 8 }), launcher(home));
  return { server, home, ride };
}

describe.each(Object.entries(DISKS))("%s", (_, disk) => {
  it("costs the state nothing, and a Copy only that attempt", async ({ skip }) => {
    skip(!disk.isPossible(), `It needs ${disk.needs}.`);
    const { server, home, ride } = await serving(disk.launcher);
    const leaveRoom = (bytes: number) => disk.leaveRoom(server.pid, home, bytes);
    await ride(server, {
      name: "disk",
      cause: disk.stateCause,
      begin: () => leaveRoom(0),
      end: () => leaveRoom(Infinity),
    });

    const data = disk.seenFrom(server.pid, join(home, "storage", "lake", "data"));
    const orders = `note\r\n${`"${"x".repeat(1020)}"\r\n`.repeat(8 * 1024)}`;
    putFiles(data, { "in/orders.csv": orders, "out/orders.csv": "as before" });
    leaveRoom(6 * MB);
    const runId = await server.api.createRun("Load");
    await until(async () =>
      expect((await server.api.activitiesOf(runId))[0]).toMatchObject({
        status: "Failed",
        error: { message: expect.stringMatching(disk.sinkCause) },
      }),
    );
    expect(readdirSync(join(data, "out"))).toEqual(["orders.csv"]);
    expect(readFileSync(join(data, "out", "orders.csv"), "utf8")).toBe("as before");
    leaveRoom(Infinity);
    expect((await server.api.ended(runId)).status).toBe("Succeeded");
    expect(readFileSync(join(data, "out", "orders.csv"), "utf8") === orders).toBe(true);
  });
});

it("answers while another process keeps the state locked, and goes on afterwards", async () => {
  const { server, home, ride } = await serving();
  const [name] = readdirSync(join(home, "state"));
  const holder = new Database(join(home, "state", name, "local", "state.db"), { timeout: 10_000 });
  await ride(server, {
    name: "locked",
    cause: /state\.db: database is locked.*Another process/,
    begin: () => holder.exec("BEGIN IMMEDIATE"),
    async end() {
      expect(await server.api.runsOf("Fetch")).toMatchObject([{ status: "InProgress" }]);
      holder.exec("ROLLBACK");
      holder.close();
    },
  });
});
