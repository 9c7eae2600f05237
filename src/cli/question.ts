import { once } from "node:events";
import { createInterface } from "node:readline/promises";
import { Interrupted } from "./interrupts.ts";
import { stderr } from "./terminal.ts";

/** Only for a terminal. Anything but a yes is a no. */
export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close it, and on some versions of Node leave the question open.
  const closed = once(terminal, "close").then(() => undefined);
  const answer = await Promise.race([terminal.question(`${question} [y/N] `), closed]).catch(() => undefined);
  terminal.close();
  if (answer !== undefined) return /^y(?:es)?$/i.test(answer.trim());
  stderr.line();
  throw new Interrupted("Nothing was changed.");
}
