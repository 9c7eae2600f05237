// `runs` and `show`.
import { expect, it } from "vitest";
import { Client } from "../../src/cli/operating/client.ts";
import { findRun } from "../../src/cli/operating/run-calls.ts";
import { treeToRead } from "../../src/cli/operating/run-reader.ts";
import { activity, declare, pipeline, pipelineReference } from "../support/definitions.ts";
import { call, copy, LAKE, wait } from "./samples.ts";
import { wordsOf, workspace } from "./workspace.ts";

const failIf = (expression: string, message: string) =>
  activity("Check", "IfCondition", {
    expression,
    ifTrueActivities: [activity("Stop it", "Fail", { message, errorCode: "Bad" })],
  });
const loop = (count: number, inner: object, extras = {}) =>
  activity(
    "Each",
    "ForEach",
    { items: `@range(1, ${count})`, isSequential: true, activities: [inner] },
    extras,
  );

it("lists runs newest first, with reruns folded, children hidden and causes in short", async () => {
  const pipelines = [
    pipeline("Good", [wait(0)]),
    pipeline("Outer", [call("Bad")]),
    pipeline("Bad", [failIf("@true", "No.\nNever.")]),
  ];
  const { run, json } = workspace({ pipelines });
  expect((await run("runs", "f")).stdout).toMatch(/^There are no runs yet in .*\.millrace\. .*--home/);
  const first = await json("run", "f", "Outer");
  await run("run", "f", "Good");
  const second = await json("rerun", "f", first.runId);

  expect((await run("runs", "f")).stdout).toMatch(
    new RegExp(
      `^STATUS.*\nFailed +Outer .* Rerun +${second.runId}\n +Stop it: No. …\nFailed +└ earlier .* ${first.runId}\nSucceeded +Good .*\n$`,
    ),
  );
  const names = async (...words: string[]) =>
    (await json("runs", "f", ...words)).value.map((one) => one.pipelineName).join();
  expect(await names("--all", "--status", "failed")).toMatch(/^(Bad,Outer|Outer,Bad),(Bad,Outer|Outer,Bad)$/);
  expect(await names("--status", "SUCCEEDED,queued")).toBe("Good");
  expect(await names("--pipeline", "bad")).toBe("Bad,Bad");
  expect(await names("--group", second.runId.slice(0, 8))).toBe("Outer,Outer");
  expect(await names("--since", "1h", "--limit", "1")).toBe("Outer");
  expect(await names("--until", "1h")).toBe("");
  expect((await run("runs", "f", "--limit", "1")).stdout).toContain("There are more.");
  expect((await run("show", "f", first.runId)).stdout).toMatch(
    new RegExp(`Rerun as +${second.runId}, Failed[^]*rerun f ${second.runId}`),
  );
});

it("shows the deepest cause through a loop and a child run, and commands that work", async () => {
  const callChild = activity("Call", "ExecutePipeline", {
    pipeline: pipelineReference("Child"),
    parameters: { n: "@item()" },
  });
  const { run } = workspace({
    pipelines: [
      pipeline("P", [loop(14, callChild), wait(0, "Last", { after: "Each" })]),
      pipeline("Child", [failIf("@equals(pipeline().parameters.n, 13)", "Unlucky.")], {
        parameters: declare({ n: "Int" }),
      }),
    ],
  });
  await run("run", "f", "P", "--home", "my home");
  const { status, stdout } = await run("show", "f", "latest", "--home", "my home");
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /Call +ExecutePipeline, 1 failed, 13 succeeded\n.*Failed in iteration 13\n.*Child +11 of 14 runs shown/,
  );
  expect(stdout).toMatch(
    /NotRun +└─ Last\n\nCause: Each > Call > Check > Stop it, run \S+\n +Bad: Unlucky\.\n/,
  );

  const [look, again] = stdout.match(/^.*millrace .*/gm).map(wordsOf);
  expect((await run(...look)).stdout).toMatch(/^Failed +Stop it[^]*Error\n +Bad: Unlucky\.\n\nInput/);
  expect((await run(...again)).stdout).toMatch(
    /Call +ExecutePipeline, .*kept from the earlier run[^]*Bad: Unlucky/,
  );
});

it("shows one activity: the iteration that failed, or another, with its warnings and values", async () => {
  const { run, json, store } = workspace({
    ...LAKE,
    pipelines: [pipeline("P", [loop(3, copy("@{item()}.csv", "out.csv"))])],
  });
  for (const name of [1, 3]) store(`lake/data/${name}.csv`, "a,b\n1\n");
  await run("run", "f", "P");
  const show = (...words: string[]) => run("show", "f", "latest", "--activity", ...words);
  expect((await show("move")).stdout).toMatch(
    /^Failed +Move, iteration 2[^]*"path": "2.csv"[^]*3 iterations, and failed in 1: 2\./,
  );
  expect((await show("Move", "--iteration", "3")).stdout).toMatch(
    /^Succeeded [^]*Warnings\n[^]*"rowsCopied": 1/,
  );
  expect(await json("show", "f", "latest", "--activity", "Move")).toMatchObject({
    value: [{ status: "Failed" }],
  });
  expect(await show("Move", "--iteration", "4")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("3 iterations"),
  });
  expect(await show("Mvoe")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "Move"?'),
  });
});

it("reads every page of a long run", async () => {
  const { run, json } = workspace({
    pipelines: [pipeline("P", [loop(250, failIf("@equals(item(), 240)", "Late."))])],
  });
  const ran = await json("run", "f", "P");
  expect(await json("show", "f", ran.runId.toUpperCase())).toEqual(ran);
  const followed = await run("show", "f", ran.runId, "--follow");
  expect([followed.status, followed.stdout]).toEqual([
    1,
    expect.stringMatching(/Check +249 times in all[^]*Stop it, iteration 240\n/),
  ]);
});

it("sums up a loop that is too long to read through", async () => {
  const { run } = workspace({
    pipelines: [pipeline("P", [loop(1001, failIf("@greater(item(), 994)", "Late."))])],
  });
  await run("run", "f", "P");
  const { stdout } = await run("show", "f", "latest");
  expect(stdout).toMatch(
    /Each +ForEach, .*1,001 iterations, 7 failed, 994 succeeded\n +iteration 995 .*Late[^]*and 2 more/,
  );
  expect(stdout).toMatch(/Cause: Each > Check > Stop it, iteration 995\n +Bad: Late[^]*--iteration 995/);
});

function clientOf(answer: (route: string, token?: string) => object) {
  return new Client(async (_, route, body = "{}") => {
    return { status: 200, text: JSON.stringify(answer(route, JSON.parse(body).continuationToken)) };
  });
}

it("looks for the start of an id past empty pages, but not through all history", async () => {
  const pages = [[], [{ runId: "abcd1" }], [], [{ runId: "abcd2" }]];
  const client = clientOf((_, token = "0") => ({
    value: pages[token] ?? Array(100).fill({ runId: "0" }),
    continuationToken: `${Number(token) + 1}`,
  }));
  expect(await findRun({ client }, "ABCD2")).toEqual({ runId: "abcd2" });
  await expect(findRun({ client }, "abcd")).rejects.toThrow(/Several[^]*abcd1[^]*abcd2/);
  await expect(findRun({ client }, "ffff")).rejects.toThrow("newest 2,000 runs");
});

it("reads again only the pages that can have changed, and tells each ending once", async () => {
  const record = (activityRunId: string, status: string) => ({
    activityRunId,
    status,
    activityRunEnd: status === "InProgress" ? null : "",
  });
  const pages = [[record("a", "InProgress")], [record("b", "Succeeded")], [record("c", "Succeeded")]];
  const [asked, told] = [[] as string[], [] as string[]];
  const client = clientOf((route, token = "0") => {
    if (!route.endsWith("Activityruns"))
      return { runId: "id", status: "InProgress", runEnd: null, activities: [] };
    asked.push(token);
    return { value: pages[token], continuationToken: token === "2" ? undefined : `${Number(token) + 1}` };
  });
  const listener = {
    pipelineRun() {},
    activityProgress() {},
    activityRun: (one) => told.push(one.activityRunId + one.status),
  };
  const reader = treeToRead(client, "id").readerFor(listener);
  await reader.read();
  pages[0] = [record("a", "Succeeded")];
  pages[2].push(record("d", "Succeeded"));
  await reader.read();
  await reader.read();
  expect([asked.join(""), told.join()]).toEqual([
    "012022",
    "aInProgress,bSucceeded,cSucceeded,aSucceeded,dSucceeded",
  ]);
});

it("tells of the start of a run that was queued at one look and over at the next", async () => {
  let run = { runId: "id", status: "Queued", runEnd: null };
  const client = clientOf(() => ({ ...run, activities: [], value: [] }));
  const told = [];
  const reader = treeToRead(client, "id").readerFor({ pipelineRun: ({ status }) => told.push(status) });
  await reader.read();
  run = { ...run, status: "Succeeded", runEnd: "" };
  await reader.read();
  expect(told).toEqual(["Queued", "InProgress", "Succeeded"]);
});
