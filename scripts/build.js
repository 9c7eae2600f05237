// Installs and compiles whatever is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
// It can run before anything is installed, so it starts with nothing but Node.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const COMPILER = join("node_modules", "typescript", "bin", "tsc");
const INSTALLED = join("node_modules", ".package-lock.json");
const BUILT = join("dist", "built");

function run(script, ...args) {
  const { status } = spawnSync(process.execPath, [script, ...args], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const changedAtMs = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const within = (folder) => [
  folder,
  ...readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
];

// During `npm install` the packages are in place, but the record of them may not be written yet.
const isInstalling = process.env.npm_lifecycle_event === "prepare";
const isStale = !isInstalling && changedAtMs("package-lock.json") > changedAtMs(INSTALLED) + 5000;
if (!existsSync(COMPILER) || isStale) {
  if (!process.env.npm_execpath) {
    console.error("The dependencies are missing or out of date. Run this as: npm run build");
    process.exit(1);
  }
  console.error("Installing dependencies...");
  run(
    process.env.npm_execpath,
    "ci",
    "--include=dev",
    "--ignore-scripts",
    "--global=false",
    "--loglevel=error",
  );
}

const isOlderThan = (built, sources) => sources.some((path) => changedAtMs(path) > changedAtMs(built));

if (isOlderThan(BUILT, ["tsconfig.json", "package-lock.json", ...within("src"), ...within("functions")])) {
  console.error("Compiling...");
  const startedAtMs = Date.now() - 2000;
  // Types are checked by `npm run typecheck`; leaving that out makes the first start much quicker.
  run(COMPILER, "--noCheck");
  await (await import("./bundle.js")).bundleCommand();
  const leftovers = [...within(join("dist", "src")), ...within(join("dist", "functions"))].filter(
    (path) => statSync(path).isFile() && changedAtMs(path) < startedAtMs,
  );
  for (const path of leftovers) rmSync(path);
  writeFileSync(BUILT, "");
}

if (isOlderThan(join("dist", "monitor", "index.html"), ["package-lock.json", ...within("monitor")])) {
  run(join("scripts", "build-monitor.js"));
}
