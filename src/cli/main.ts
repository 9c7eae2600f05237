#!/usr/bin/env node
import { runProgram } from "./program.ts";
import { eraseInPlace } from "./terminal.ts";

// A reader that has seen enough, such as `head`, must not stop a run halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EOF") throw error;
  });
}
process.on("exit", eraseInPlace);

const words = process.argv.slice(2);
// Each check runs only briefly, so V8 would spend longer inlining them than it saves: a fifth of the time.
if (words[0] === "validate") (await import("node:v8")).setFlagsFromString("--no-turbo-inlining");
await runProgram(words);
