import { spawnSync } from "node:child_process";
import { MILLRACE, pathOf } from "../support.js";

/** One whole Node process. It may print a result, as JSON. */
export function measure(...args) {
  const startedAt = performance.now();
  const { status, stdout, stderr, output } = spawnSync(
    process.execPath,
    ["--import", new URL("usage.js", import.meta.url).href, ...args],
    { stdio: ["ignore", "pipe", "pipe", "pipe"], encoding: "utf8", maxBuffer: 2 ** 28 },
  );
  const wall = (performance.now() - startedAt) / 1000;
  if (status !== 0) throw new Error(`${args.join(" ")} failed:\n${stdout}${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS, fsWrite } = JSON.parse(output[3]);
  const cpu = (userCPUTime + systemCPUTime) / 1e6;
  return {
    wall,
    cpu,
    peakMb: maxRSS / 1024,
    writtenMb: (fsWrite * 512) / 1e6,
    result: JSON.parse(stdout || "null"),
  };
}

export const millrace = (...args) => measure(MILLRACE, ...args, "--json");
export const duckdb = (sql) => measure(pathOf("bench/copy/duckdb.js"), sql);
