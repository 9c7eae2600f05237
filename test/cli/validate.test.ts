import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { DEMO_FACTORY, eventually, STACK_TRACE } from "../support/cli.ts";
import { activity, pipeline, trigger } from "../support/definitions.ts";
import { copy, LAKE, sixWindows, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

describe("validate", () => {
  it("finds nothing in the demo factory", async () => {
    const { status, stdout } = await workspace().run("validate", DEMO_FACTORY, "--strict");
    expect(status).toBe(0);
    expect(stdout).toContain("0 errors, 0 warnings. 3 of 3 pipelines can run here.");
  });

  it("folds repeats of a missing feature, which fail only --strict", async () => {
    const pipelines = Array.from({ length: 20 }, (_, n) =>
      pipeline(`P${n}`, [activity("A", "HDInsightPig")]),
    );
    const { run } = workspace({ pipelines });
    const { status, stdout } = await run("validate", "f");
    expect(status).toBe(0);
    expect(stdout.match(/Cause:/g)).toHaveLength(3);
    expect(stdout).toMatch(/17 more +Millrace does not run HDInsightPig/);
    expect(stdout).toContain("Missing activity:HDInsightPig: 20 pipelines");

    const strict = await run("validate", "f", "--strict", "--all");
    expect(strict.status).toBe(1);
    expect(strict.stdout.match(/Cause:/g)).toHaveLength(20);
  });
});

describe("bad input", () => {
  const FAULTS = [
    ["Broken", "InvalidJson"],
    ["Cycle", "DependencyCycle"],
    ["Dangling", "MissingReference"],
    ["Garbled", "BadExpression"],
  ];

  function faultyFactory() {
    const space = workspace({
      ...LAKE,
      pipelines: [
        pipeline("Cycle", [wait(0, "A", { after: "B" }), wait(0, "B", { after: "A" })]),
        pipeline("Dangling", [copy("a", "b", {}, "Cvs")]),
        pipeline("Garbled", [wait("@add(1,")]),
        pipeline("Good", [wait(0)]),
      ],
      triggers: [
        trigger("OfGood", "TumblingWindowTrigger", sixWindows(), "Good"),
        trigger("OfCycle", "TumblingWindowTrigger", sixWindows(), "Cycle"),
      ],
    });
    writeFileSync(join(space.folder, "f/pipeline/Broken.json"), '{"name": "Broken",}');
    return space;
  }

  const explanation = (name: string, code: string) =>
    new RegExp(String.raw`pipeline/${name}\.json[^$]*\$\S* \(${code}\)\n +Cause: .+(\n {9,}.*)*\n +Fix: +\S`);

  it("is explained by validate", async () => {
    const { run } = faultyFactory();
    const text = await run("validate", "f");
    expect(text).toMatchObject({ status: 1, stderr: "" });
    for (const [name, code] of FAULTS) expect(text.stdout).toMatch(explanation(name, code));
    expect(text.stdout).toContain("Runs here: 1 pipeline\n  Good\n");

    const json = await run("validate", "f", "--json");
    const [message, fix, path] = [expect.any(String), expect.any(String), expect.stringMatching(/^\$/)];
    expect(json.status).toBe(1);
    expect(JSON.parse(json.stdout)).toEqual({
      problems: expect.arrayContaining(
        FAULTS.map(([name, code]) => ({
          severity: "error",
          code,
          file: `pipeline/${name}.json`,
          path,
          message,
          fix,
        })),
      ),
      pipelines: [...FAULTS.map(([name]) => name), "Good"].map((name) => ({
        name,
        runnable: name === "Good",
        missing: [],
      })),
    });
  });

  it("keeps only its own pipeline from running", async () => {
    const { run } = faultyFactory();
    for (const [name, code] of FAULTS) {
      const { status, stderr } = await run("run", "f", name);
      expect(status).toBe(1);
      expect(stderr).toMatch(explanation(name, code));
      expect(stderr).not.toMatch(STACK_TRACE);
    }
    expect((await run("run", "f", "Good")).status).toBe(0);
  });

  it("is listed by serve, which runs the rest", async () => {
    const server = await faultyFactory().serve();
    for (const [name, code] of FAULTS) expect(server.output.stdout).toMatch(explanation(name, code));
    expect(server.output.stdout).toMatch(/Blocked +OfCycle/);
    await eventually(async () => {
      const runs = (await server.runs()).map(({ pipelineName, status }) => `${pipelineName} ${status}`);
      expect(runs).toEqual(Array(6).fill("Good Succeeded"));
    });
  });
});
