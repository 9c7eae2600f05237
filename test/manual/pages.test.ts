import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { Command } from "commander";
import { expect, it } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { blocksOf, markdownIn, PAGES, proseOf, ROOT, textOf } from "./pages.ts";

/** As GitHub names them. */
function anchorsOf(page: string) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(page: string) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return (prose.match(/(?<=\]\()(?!\w+:)[^)\s]+/g) ?? []).map((link) => {
    const [path, anchor] = link.split("#");
    return { page, link, anchor, target: path ? posix.join(posix.dirname(page), path) : page };
  });
}

it("has no link to a missing file or heading", () => {
  const broken = [...PAGES, ...markdownIn("templates")]
    .flatMap(linksOf)
    .filter(
      ({ target, anchor }) =>
        !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    );
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([]);
});

it("lists each page in the README or the index of the reference", () => {
  const listed = ["README.md", "docs/reference/README.md"].flatMap(linksOf).map(({ target }) => target);
  expect(markdownIn("docs").filter((page) => !listed.includes(page))).toEqual([]);
});

it("names only commands and options that exist, also where they cannot be run", () => {
  const program = createProgram();
  function unknownWords(call: string) {
    const words = call.replace(/"[^"]*"|'[^']*'|\$\([^)]*\)| #.*/g, "").split(/\s+/);
    const path: Command[] = [program];
    for (const word of words) {
      const { commands } = path.at(-1);
      if (commands.length === 0 || word.startsWith("-")) break;
      const command = commands.find((inner) => inner.name() === word);
      if (!command) return [word];
      path.push(command);
    }
    const options = ["--help", ...path.flatMap((command) => command.options.map(({ long }) => long))];
    return words.filter((word) => word.startsWith("--") && !options.includes(word));
  }

  const mistakes = PAGES.flatMap((page) => {
    const script = blocksOf(page, "sh").map(({ text }) => text.replaceAll("\\\n", " "));
    const calls = [
      ...(script.join("").match(/(?<=(?:^| )millrace )[a-z].*/gm) ?? []),
      ...(proseOf(page).match(/(?<=`millrace )[a-z][^`]*/g) ?? []),
    ];
    return calls.flatMap((call) => unknownWords(call).map((word) => `${page}: ${word} in millrace ${call}`));
  });
  expect(mistakes).toEqual([]);
});

it("starts newcomers on a test that the template really has", () => {
  const [{ text }] = blocksOf("docs/getting-started.md", "ts");
  expect(textOf("templates/file-arrival/factory.test.ts")).toContain(text);
});

it("lists what the registries hold today", () => {
  const generator = join(ROOT, "scripts/generate-docs.js");
  const { status, stderr } = spawnSync(process.execPath, [generator, "--check"], { encoding: "utf8" });
  expect(status, stderr).toBe(0);
});
