import type { Command } from "commander";
import { expect, it } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { wordsOf, workspace } from "./workspace.ts";

/** These go on until they are stopped, or install packages. Their own tests run them. */
const NOT_RUN = ["demo", "serve", "package"];

function pathsOf(command: Command, path: string[] = []): string[][] {
  return [path, ...command.commands.flatMap((inner) => pathsOf(inner, [...path, inner.name()]))];
}

it("gives every command examples, which run as written on the factory that the first one makes", async () => {
  const { run } = workspace();
  const done = new Set<string>();
  for (const path of pathsOf(createProgram())) {
    const help = (await run(...path, "--help")).stdout;
    const examples = help.split("Examples:")[1]?.match(/^ {2}millrace .*/gm) ?? [];
    expect(examples.join("\n")).toContain(["millrace", ...path].join(" "));
    for (const example of examples) {
      const words = wordsOf(example);
      const isNew = words[0] === "new";
      if (NOT_RUN.includes(words[0]) || (isNew && done.has("new"))) continue;
      done.add(words[0]);
      // An address that is refused before anything is contacted shows that the rest of the call was understood.
      const isRemote = words.includes("--url");
      const { status, stderr } = await run(
        ...words.map((word) => (word.startsWith("https:") ? "nowhere" : word)),
      );
      if (isRemote) expect(stderr, example).toContain("--url takes an address");
      else expect(status, `${example}\n${stderr}`).toBe(0);
    }
  }
}, 180_000);

it("groups the commands", async () => {
  expect((await workspace().run("--help")).stdout).toMatch(/Find and repair runs:\n +runs .*\n +show /);
});
