import { describe, expect, it } from "vitest";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { call, copy, LAKE, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

const hasSignals = process.platform !== "win32";

describe("run", () => {
  const copying = () => workspace({ ...LAKE, pipelines: [pipeline("Load", [copy("in.csv", "out.csv")])] });

  it("prints progress, figures and warnings", async () => {
    const { store, run, read } = copying();
    store("lake/data/in.csv", "a,b\n1\n3,4\n");
    const { status, stdout } = await run("run", "f", "load");
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /Succeeded +Move +Copy, .*2 rows, 1 file written.*\n +Warning: .*\nSucceeded +Load/,
    );
    expect(read("lake/data/out.csv")).toBe('a,b\r\n"1",\r\n"3","4"\r\n');
  });

  it("says which folder stands for the account of a missing file", async () => {
    const { status, stdout } = await copying().run("run", "f", "Load");
    expect(status).toBe(1);
    expect(stdout).toMatch(/The folder \.millrace.storage.lake stands for the storage account "lake"/);
  });

  it("converts arguments by type, and prints only the record with --json", async () => {
    const value =
      "@concat(add(pipeline().parameters.n, 1), pipeline().parameters.list[1], pipeline().parameters.text)";
    const set = activity("Set", "SetVariable", { variableName: "v", value }, { after: "Pause" });
    const parameters = declare({ n: "Int", list: "Array", text: "String", key: "SecureString" });
    const { run } = workspace({
      pipelines: [pipeline("P", [set, wait(0)], { parameters, variables: declare({ v: "String" }) })],
    });
    const args = ["n=9007199254740993", 'list=["a","b"]', "text=007=@x", "key=hunter2"];
    const { status, stdout, stderr } = await run(
      "run",
      "f",
      "P",
      "--json",
      ...args.flatMap((arg) => ["--param", arg]),
    );
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      pipelineName: "P",
      status: "Succeeded",
      activityRuns: [{ activityName: "Pause" }, { output: { value: "9007199254740994b007=@x" } }],
    });
    expect(stdout + stderr).not.toContain("hunter2");
    expect(await run("run", "f", "P", "--param", "n=many")).toMatchObject({ status: 2, stdout: "" });
  });

  it("lets no control sequence through", async () => {
    const fail = activity("A\u001b[2J\n", "Fail", {
      message: "\u001b]0;x\u0007\u009b\r.",
      errorCode: "\u001b",
    });
    const { status, stdout } = await workspace({ pipelines: [pipeline("P", [fail])] }).run("run", "f", "P");
    expect(status).toBe(1);
    expect(stdout).toContain(String.raw`A\u001b[2J\u000a`);
    expect(stdout).toMatch(/^[ -~\n]+$/);
  });

  it("shows child runs, and folds a long loop without hiding its failure", async () => {
    const fail = activity("Stop", "Fail", { message: "Item @{item()} is bad.", errorCode: "Bad" });
    const check = activity("Check", "IfCondition", {
      expression: "@equals(item(), 250)",
      ifTrueActivities: [fail],
    });
    const loop = activity("Each", "ForEach", { items: "@range(0, 300)", activities: [check, call("Child")] });
    const { run } = workspace({ pipelines: [pipeline("P", [loop]), pipeline("Child", [wait(0)])] });
    const { status, stdout } = await run("run", "f", "P");
    expect(status).toBe(1);
    expect(stdout).toMatch(/Succeeded +Child +child run/);
    expect(stdout).toContain("Child > Pause  300 times in all");
    expect(stdout).toContain("Bad: Item 250 is bad.");
    expect(stdout.split("\n").length).toBeLessThan(80);
  });

  it("says when it is queued, and runs when its turn comes", async () => {
    const parameters = declare({ s: "Int" });
    const { start } = workspace({
      pipelines: [pipeline("P", [wait("@pipeline().parameters.s")], { parameters, concurrency: 1 })],
    });
    const first = start("run", "f", "P", "--param", "s=600");
    await first.printed("Running P");
    const second = start("run", "f", "P", "--param", "s=0");
    await second.printed(/Queued +P +It waits for a place: .* lets 1 run at once/);
    await first.stop("SIGTERM");
    expect((await second.ended).status).toBe(0);
  });

  it.runIf(hasSignals)("cancels the run and its children on Ctrl-C", async () => {
    const { start } = workspace({
      pipelines: [pipeline("P", [call("Child")]), pipeline("Child", [wait(600)])],
    });
    const running = start("run", "f", "P", "--json");
    await running.printed(/InProgress Child > Pause/);
    const { status, stdout, stderr } = await running.stop("SIGINT");
    expect([status, JSON.parse(stdout).status]).toEqual([1, "Cancelled"]);
    expect(stderr).toMatch(/Cancelled +Child +child run/);
  });
});
