// `npm run bench` runs every benchmark; `npm run bench -- orchestration` runs one.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const BENCHMARKS = [
  "orchestration",
  "scale",
  "storage-calls",
  "bill",
  "features",
  "triggers",
  "queries",
  "commands",
  "monitor",
  "simulate",
  "copy",
  "copy-scale",
  "blobs",
  "sql",
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
const unknown = chosen.find((name) => !BENCHMARKS.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${BENCHMARKS.join(", ")}.`);
  process.exit(2);
}

if (!existsSync(new URL("node_modules", import.meta.url))) {
  const cwd = fileURLToPath(new URL(".", import.meta.url));
  const install = [process.env.npm_execpath, "ci", "--ignore-scripts", "--loglevel=error", "--prefix", cwd];
  if (spawnSync(process.execPath, install, { cwd, stdio: "inherit" }).status !== 0) process.exit(1);
}

console.log(`Node ${process.version}, ${process.platform} ${process.arch}, ${cpus().length} cores`);
for (const name of chosen) {
  console.log();
  await (await import(`./${name}.js`)).run();
}
