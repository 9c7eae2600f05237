// A working folder whose `run` calls the program in this process, which is far cheaper than starting one.
// `start` and `serve` still give real processes, for signals, kills and commands that go on side by side.
import { vi } from "vitest";
import { runProgram } from "../../src/cli/program.ts";
import { workspace as processWorkspace } from "../support/cli.ts";
import type { FactoryResources } from "../support/factory.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

export function workspace(resources?: FactoryResources) {
  const space = processWorkspace(resources);

  /** One at a time, since each takes over the working folder and the streams. */
  async function run(...words: string[]) {
    const output = { stdout: "", stderr: "" };
    const spies = (["stdout", "stderr"] as const).map((name) =>
      vi.spyOn(process[name], "write").mockImplementation((text) => ((output[name] += text), true)),
    );
    const [folder, listeners] = [process.cwd(), SIGNALS.flatMap((signal) => process.listeners(signal))];
    process.chdir(space.folder);
    try {
      await runProgram(words);
      return { status: Number(process.exitCode ?? 0), ...output };
    } finally {
      process.exitCode = undefined;
      process.chdir(folder);
      for (const spy of spies) spy.mockRestore();
      for (const signal of SIGNALS)
        for (const added of process.listeners(signal))
          if (!listeners.includes(added)) process.off(signal, added);
    }
  }

  const json = async (...words: string[]) => JSON.parse((await run(...words, "--json")).stdout);
  return { ...space, run, json };
}

/** The words of a command that was printed for a shell. */
export function wordsOf(command: string) {
  const words = command.replace(/^.*?millrace /, "").match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
  return words.map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
}
