// Runs the `sh` blocks of each page as they are written: in order, in one shell, in an empty folder.
// A comment above a block can say `fails`, for one that must end with status 1; `not run: <why>`; or
// `without npm`, which leaves its lines that need the registry to scripts/check-install.js.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, describe, it } from "vitest";
import { blocksOf, PAGES, ROOT } from "./pages.ts";

const PAGE_LIMIT_MS = 240_000;
const LOCAL_PROGRAMS = /^(?:millrace|npx millrace|curl|cp) /;
const REACHES_OUT = /--live|millrace package|https?:\/\/(?!127\.0\.0\.1:)/;

// `serve` is left running, as in a second terminal. If its port is taken, the page ends before it calls that port.
const PRELUDE = `
set -eo pipefail
exec 2>&1
stop_server() { if [ -n "$server" ]; then kill "$server" && wait "$server"; server=; fi; }
trap stop_server EXIT
trap 'exit 1' TERM
npx() { "$@"; }
curl() { command curl --fail --silent --show-error "$@"; }
millrace() {
  echo "$ millrace $*"
  if [ "$1" != serve ]; then "$NODE" "$MAIN" "$@"; return; fi
  stop_server
  : >"$HOME/serve.log"
  "$NODE" "$MAIN" "$@" >>"$HOME/serve.log" &
  server=$!
  until grep -q '^Ready' "$HOME/serve.log"; do kill -0 "$server"; sleep 0.1; done
}`;

const pages = PAGES.map((page) => {
  const all = blocksOf(page, "sh");
  const blocks = all
    .filter(({ note }) => !note.startsWith("not run: "))
    .map(({ note, text }) => ({
      note,
      text: note === "without npm" ? text.replace(/^.*\bnpm .*/gm, "") : text,
    }));
  const serves = blocks.some(({ text }) => text.includes("millrace serve"));
  return { page, blocks, serves, leftOut: all.length - blocks.length };
});

async function runPage({ page, blocks }: (typeof pages)[number]) {
  const lines = blocks.flatMap(({ text }) => text.replaceAll("\\\n", " ").match(/(?<=^ *)[^\s#].*/gm) ?? []);
  const remote = lines.find((line) => !LOCAL_PROGRAMS.test(line) || REACHES_OUT.test(line));
  if (remote) throw new Error(`${page}: this may reach another host. Mark its block "not run":\n${remote}`);

  const steps = blocks.map(({ note, text }) =>
    note === "fails" ? `status=0; {\n${text}} || status=$?; test $status = 1` : text,
  );
  const folder = mkdtempSync(join(tmpdir(), "millrace-manual-"));
  const main = join(ROOT, "dist/src/cli/main.js");
  const env = { PATH: process.env.PATH, HOME: folder, NODE: process.execPath, MAIN: main };
  try {
    const options = { cwd: folder, env, timeout: PAGE_LIMIT_MS };
    await promisify(execFile)("bash", ["-c", [PRELUDE, ...steps].join("\n")], options);
  } catch (error) {
    throw new Error(`${page} ended with ${error.code ?? error.signal}:\n${error.stdout}`, { cause: error });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

// Those that serve share the default port, so they take turns.
let port: Promise<unknown> = Promise.resolve();

describe.concurrent("the commands run as written", { timeout: 2 * PAGE_LIMIT_MS }, () => {
  it.for(pages.filter(({ blocks }) => blocks.length > 0))("in $page", (page) => {
    if (!page.serves) return runPage(page);
    const turn = port.then(() => runPage(page));
    port = turn.catch(() => {});
    return turn;
  });
});

afterAll(() => {
  const run = pages.flatMap(({ blocks }) => blocks).length;
  const leftOut = pages.reduce((sum, page) => sum + page.leftOut, 0);
  console.log(`${run} blocks are run, and ${leftOut} are marked as not run.`);
});
