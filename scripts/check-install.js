// Installs the package outside the checkout, as a user would, and follows the README there:
// once from `npm pack`, and once from a git URL of the committed HEAD.
import { match } from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const CHECKOUT = resolve(fileURLToPath(new URL("..", import.meta.url)));
const MILLRACE = join("node_modules", ".bin", "millrace");
const SERVE_LIMIT_MS = 120_000;
const QUIET = {
  NO_COLOR: "1",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
  npm_config_loglevel: "error",
};
const scratch = mkdtempSync(join(tmpdir(), "millrace-install-"));

/** For a strict project that has no other types, not even Node's. It is also run, with no test runner but Node's. */
const TYPED_TEST = `import { openFactory, type Run } from "millrace/testing";

export async function check(): Promise<string> {
  await using factory = await openFactory("my-factory");
  const stub = factory.stubPipeline<{ tableName: string }>("LoadTable", ({ input }) => ({ returnValue: input }));
  const run: Run = await factory.run("LoadTable");
  // @ts-expect-error: a misspelt status must not compile.
  if (run.status === "Succeded") factory.stub("Read mark", [{ error: "Lost.", takes: { hours: 1 } }]);
  return \`\${run.outcome} \${stub.calls[0]?.input.tableName}\`;
}`;
const NODE_TEST = `import { equal } from "node:assert";
import { test } from "node:test";
import { check } from "./typed.mjs";
test("runs a pipeline", async () => equal(await check(), "Succeeded FactTrips"));`;

/** Through a shell, because on Windows npm and installed commands are scripts. */
function run(command, cwd) {
  const env = { ...process.env, ...QUIET };
  return execSync(command, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

function checkDemo(project) {
  run(`${MILLRACE} demo --once`, project);
  const written = readdirSync(join(project, ".millrace/demo/storage/millracedemo/curated/orders"));
  if (written.length !== 6) throw new Error(`The demo wrote ${written.length} hourly files, not 6.`);
}

/** Writes a template, and runs its tests with the very commands that `new` prints. */
function checkTemplate(project, folder, template) {
  const printed = run(`${MILLRACE} new ${folder} --template ${template}`, project);
  const commands = printed.slice(printed.indexOf("\ncd ")).trim().split(/\r?\n/);
  match(run(commands.join(" && "), project), /Tests +\d+ passed/);
}

async function checkServe(project) {
  const main = join("node_modules", "millrace", "dist", "src", "cli", "main.js");
  const options = { cwd: project, stdio: ["ignore", "pipe", "inherit"], timeout: SERVE_LIMIT_MS };
  const server = spawn(process.execPath, [main, "serve", "my-factory", "--port", "0"], options);
  const closed = once(server, "close");
  try {
    const url = await new Promise((resolve, reject) => {
      let printed = "";
      server.stdout.on("data", (text) => {
        printed += text;
        if (printed.includes("Ready.")) resolve(/http:\/\/127\.0\.0\.1:\d+/.exec(printed)?.[0]);
      });
      void closed.then(() => reject(new Error(`serve ended before it was ready.\n${printed}`)));
    });
    match(await (await fetch(`${url}/api/pipelines`)).text(), /LoadAllTables/);
    match(await (await fetch(url)).text(), /<script/);
  } finally {
    server.kill();
    await closed;
  }
}

function checkTypes(project) {
  const compilerOptions = {
    strict: true,
    skipLibCheck: false,
    target: "ES2022",
    lib: ["ES2022"],
    module: "NodeNext",
    types: [],
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["typed.mts"] }));
  writeFileSync(join(project, "typed.mts"), TYPED_TEST);
  writeFileSync(join(project, "node-test.mjs"), NODE_TEST);
  run(`node "${join(CHECKOUT, "node_modules", "typescript", "bin", "tsc")}"`, project);
  run("node --test node-test.mjs", project);
}

async function checkInstall(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true }');
  run(`npm install "${source}"`, project);
  checkDemo(project);
  checkTemplate(project, "my-factory", "watermark");
  match(run(`${MILLRACE} run my-factory LoadAllTables`, project), /Succeeded/);
  await checkServe(project);
  console.log(`Installed from ${name}: demo, new, the template's tests, run and serve all work.`);
  return project;
}

try {
  run(`npm pack --pack-destination "${scratch}"`, CHECKOUT);
  const project = await checkInstall("tarball", join(scratch, readdirSync(scratch)[0]));
  checkTypes(project);
  // As after a global install, no folder above this one has the package.
  checkTemplate(project, join("..", "apart"), "schedule");

  const head = execFileSync("git", ["rev-parse", "HEAD"], { cwd: CHECKOUT, encoding: "utf8" }).trim();
  await checkInstall("git", `git+${pathToFileURL(CHECKOUT)}#${head}`);
} catch (error) {
  console.error(error.stdout ?? "", error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
