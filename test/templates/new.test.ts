import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { readFactoryFiles } from "../../src/app/packaging/factory-files.ts";
import { listTemplates, writeTemplate } from "../../src/app/templates.ts";
import { validateFactory } from "../../src/checks/validate.ts";
import { loadFactory } from "../../src/definitions/load.ts";
import { workspace } from "../support/cli.ts";
import { writeJson } from "../support/factory.ts";
import { scratchFolder } from "../testing/support.ts";
import { filesIn, fromTemplate, PACKAGE } from "./support.ts";

/** What the last command before `serve` prints, and how many files have been loaded by then. */
const RESULTS = {
  "file-arrival": ["2 pipeline runs: 2 succeeded", 3],
  "last-modified": [/(?:Succeeded +window.*\n){3}/, 3],
  "marker-file": ["does not exist", 2],
  schedule: ["1 pipeline run: 1 succeeded", 1],
  "time-partitioned": [/(?:Succeeded +window.*\n){3}/, 3],
  watermark: [/dbo.FactTrips .*\n.*Advanced +\S+T09:00:05.7654321 to .* 4 rows, run /, 0],
};

it.each(listTemplates(PACKAGE))("writes $name, whose printed commands work", async ({ name }) => {
  const { folder, run } = workspace();
  const { status, stdout } = await run("new", "my work/f", "--template", name);
  expect(status).toBe(0);
  const factory = join(folder, "my work/f");
  expect(validateFactory(loadFactory(factory)).problems).toEqual([]);
  expect(readdirSync(factory)).toEqual(expect.arrayContaining([".gitignore", "README.md", "millrace.json"]));

  const commands = stdout
    .match(/(?<=^node .*main\.js"? ).*/gm)
    .map((line) => line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', "")));
  expect(commands.pop()).toEqual(["serve", "my work/f"]);
  expect(stdout).toContain('cd "my work/f"\nnpm install\nnpm test\n');
  let last;
  for (const words of commands) {
    last = await run(...words);
    expect(last, words.join(" ")).toMatchObject({ status: 0 });
  }
  expect(last.stdout).toMatch(RESULTS[name][0]);
  expect(filesIn(join(factory, "data")).filter((file) => file.startsWith("loaded/orders/"))).toHaveLength(
    RESULTS[name][1],
  );
});

it("lists the templates when the name is missing or wrong", async () => {
  const { folder, run } = workspace();
  const [missing, wrong] = await Promise.all([run("new", "f"), run("new", "f", "--template", "watermarks")]);
  for (const { status, stderr } of [missing, wrong]) {
    expect([status, stderr.match(/(?<=^ {2})\S+/gm)]).toEqual([2, Object.keys(RESULTS)]);
  }
  expect(wrong.stderr).toContain('Did you mean "watermark"?');
  expect(readdirSync(folder)).toEqual([]);
});

it("writes beside other files, and never over one", async () => {
  const { folder, run } = workspace();
  mkdirSync(join(folder, "taken"));
  writeFileSync(join(folder, "taken/README.md"), "mine");
  const refused = await run("new", "taken", "--template", "schedule");
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("already has README.md") });
  expect(readdirSync(join(folder, "taken"))).toEqual(["README.md"]);
  expect((await run("new", ".", "--template", "schedule")).status).toBe(0);
  expect(readFileSync(join(folder, "taken/README.md"), "utf8")).toBe("mine");
});

it("has the tests find the Millrace that is installed, and never ask a registry for it", async () => {
  const root = scratchFolder();
  const write = (path: string) =>
    writeTemplate({ packageFolder: PACKAGE, name: "schedule", folder: join(root, path), nowMs: Date.now() });
  const needs = (path: string) =>
    JSON.parse(readFileSync(join(root, path, "package.json"), "utf8")).devDependencies;
  writeJson(join(root, "project/package.json"), { devDependencies: { own: "1" } });
  writeJson(join(root, "project/node_modules/millrace/package.json"), {});

  const [, , { testCommands }] = [
    await write("apart"),
    await write("project/deep/f"),
    await write("project"),
  ];
  expect(needs("apart")).toEqual({
    millrace: `file:${PACKAGE.replaceAll("\\", "/")}`,
    vitest: expect.any(String),
  });
  expect([Object.keys(needs("project/deep/f")), needs("project")]).toEqual([["vitest"], { own: "1" }]);
  expect(testCommands).toEqual([
    expect.stringMatching(/^npm install --save-dev "vitest@\S+"$/),
    "npx vitest run",
  ]);
});

it("keeps the tests and their packages out of what is checked and packaged", async () => {
  const { folder } = await fromTemplate("schedule");
  writeJson(join(folder, "node_modules/other/pipeline/Stray.json"), []);
  const { factory, definitions } = readFactoryFiles(folder, {});
  expect(validateFactory(factory).problems).toEqual([]);
  expect(new Set(definitions.map(dirname))).toEqual(
    new Set(["dataset", "linkedService", "pipeline", "trigger"]),
  );
});

it("ships all that the templates are made of", () => {
  const { files } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  expect(files).toEqual(expect.arrayContaining(["templates", "infra"]));
  expect(filesIn(join(PACKAGE, "templates")).filter((file) => /\/\.(?:git|npm)/.test(file))).toEqual([]);
});
