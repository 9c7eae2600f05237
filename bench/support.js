import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** From the root of the checkout. */
export const pathOf = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
export const MILLRACE = pathOf("dist/src/cli/main.js");

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "millrace-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The first column is aligned left and the others right. */
export function printTable(title, rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const align = (cell, column) => String(cell)[column === 0 ? "padEnd" : "padStart"](widths[column]);
  console.log([title, ...rows.map((row) => `  ${row.map(align).join("   ")}`)].join("\n"));
}

/** `resources` is `{ pipeline: [...], dataset: [...] }` and so on, in ADF's JSON. */
export function writeFactory(folder, resources) {
  for (const [kind, documents] of Object.entries(resources)) {
    mkdirSync(join(folder, kind), { recursive: true });
    for (const document of documents) {
      writeFileSync(join(folder, kind, `${document.name}.json`), JSON.stringify(document));
    }
  }
  return folder;
}

/** Runs a script in a fresh process, and gives the one message that it sends. */
export async function replyOf(script, args, execArgv = []) {
  const child = fork(script, args, { execArgv });
  let reply;
  child.on("message", (message) => (reply = message));
  await once(child, "close");
  if (reply === undefined) throw new Error(`${script} did not finish: ${args.join(" ")}`);
  return reply;
}

/** Runs `millrace serve` on a free port. */
export async function startServe(factory, home) {
  const args = [MILLRACE, "serve", factory, "--home", home, "--port", "0"];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  const url = await new Promise((resolve, reject) => {
    server.stdout.on("data", (text) => /http:\/\/127[\d.:]+/.exec(text)?.forEach(resolve));
    exited.then(() => reject(new Error("The server did not start.")));
  });
  return { url, stop: () => (server.kill(), exited) };
}
