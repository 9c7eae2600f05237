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
await runProgram(process.argv.slice(2));
