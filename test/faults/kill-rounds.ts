// Gives a site one day's work after another, and kills a worker in each. Day 0 has no kill, and is the measure.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { seededRandom } from "../../src/values/digest.ts";
import { until } from "../scenarios/client.ts";
import { mockServer } from "../support/web.ts";
import type { FactoryResources } from "../support/factory.ts";
import type { Site, Worker } from "./sites.ts";
import * as workload from "./workload.ts";

/** For each of the two hosts. */
export const KILLS = Number(process.env.MILLRACE_KILLS ?? 3);
export const TIME_LIMIT_MS = 120_000 + KILLS * 90_000;
const SEED = process.env.MILLRACE_SEED ?? "1";
/** An activity that is cut off once more than this is rightly given up, so older work has to end first. */
const KILLS_PER_RUN = 3;
const SETTLE_MS = 100_000;
const LOOK_EVERY_MS = 500;
const TEMPORARY_NAME = /^\.millrace-/;
const { dayOf } = workload;

interface Plan {
  open(resources: FactoryResources): Promise<Site>;
  workerCount: number;
  hasDatabase: boolean;
}

export async function killRounds({ open, workerCount, hasDatabase }: Plan) {
  const random = seededRandom(SEED);
  // A slow answer leaves time for a kill between the call and its record.
  const receiver = await mockServer(() => sleep(150, { body: {} }));
  const site = await open(workload.workloadFactory(receiver.url, hasDatabase));
  await Promise.all(Array.from({ length: workerCount }, () => site.addWorker()));
  await workload.prepare(site, hasDatabase);

  const acknowledged: string[] = [];
  const beganAtMs: number[] = [];
  const ask = async (round: number) => {
    beganAtMs[round] = site.now();
    acknowledged.push(...(await workload.askForWork(site, round, hasDatabase)));
  };
  const runsSince = (round: number) =>
    site.api.all("/queryPipelineRuns", { lastUpdatedAfter: new Date(beganAtMs[round] - 1000) });
  const settled = (round: number) =>
    until(
      async () => {
        const runs = (await runsSince(round)).filter(({ parameters }) => parameters.day === dayOf(round));
        expect(runs.filter(({ runEnd }) => runEnd === null).map(nameOf), `on ${dayOf(round)}`).toEqual([]);
        expect(runs, `on ${dayOf(round)}, beside ${runs.map(nameOf).sort()}`).toHaveLength(
          workload.runsPerDay(hasDatabase),
        );
      },
      SETTLE_MS,
      LOOK_EVERY_MS,
    );

  await workload.putInputs(site, dayOf(0));
  const linesBefore = site.logs().length;
  await ask(0);
  await settled(0);
  const linesPerDay = site.logs().length - linesBefore;
  const watcher = await watchForPartialFiles(site, workerCount === 1 ? 10 : 1000);

  const figures = { seed: SEED, kills: 0, idleKills: 0, runsCutOff: 0 };
  let round = 0;
  let replacing: Promise<unknown>;
  try {
    while (figures.kills < KILLS) {
      if (++round > KILLS_PER_RUN) await settled(round - KILLS_PER_RUN);
      await workload.putInputs(site, dayOf(round));
      await replacing;
      watcher.days = [dayOf(round), dayOf(round - 1)];
      const busy = afterLines(site, 1 + Math.floor(random() * linesPerDay * 0.8));
      const asking = ask(round);
      const victim = await busy;
      await sleep(random() * 20);
      const killedAtMs = site.now();
      await site.kill(victim);
      await watcher.look();
      // Alone, a worker comes back either within its leases or after them.
      replacing = site.addWorker({ isLate: workerCount === 1 && random() < 0.6 });
      await Promise.all([asking, workerCount === 1 && replacing]);

      const latest = await until(() => runsSince(round));
      const cutOff = latest.filter((run) => wasCutOff(run, victim, killedAtMs));
      figures[cutOff.length > 0 ? "kills" : "idleKills"]++;
      figures.runsCutOff += cutOff.length;
      if (round % 5 === 0) console.log(`Day ${round}: ${JSON.stringify(figures)}`);
      expect(figures.idleKills, "kills that found no work").toBeLessThan(10 + KILLS);
    }
    await replacing;
    for (let last = Math.max(round - KILLS_PER_RUN, 0) + 1; last <= round; last++) await settled(last);
  } finally {
    await watcher.stop();
  }

  const days = Array.from({ length: round + 1 }, (_, index) => dayOf(index));
  const runs = (await site.api.all("/queryPipelineRuns")).filter(({ parameters }) => parameters.day);
  expect(runs.map(({ runId }) => runId)).toEqual(expect.arrayContaining(acknowledged));
  expect(watcher.partial).toEqual([]);
  const interrupted = await checkRuns(site, days, runs);
  await checkTriggers(site, days);
  await checkFiles(site, days);
  checkPosts(runs, receiver.requests);
  if (hasDatabase) await checkTables(site, days, runs);
  expect(readdirSync(site.temporaryFolder)).toEqual([]);
  const totals = { ...figures, runs: runs.length, interrupted, posts: receiver.requests.length };
  return { totals, troubles: site.logs().filter((line) => /^Trouble|^\[error\]/.test(line)) };
}

const nameOf = ({ pipelineName, parameters }) => `${pipelineName} ${parameters.part ?? ""}`;

/** Gives a busy worker once that many further lines are logged, or any worker once the logs fall silent. */
async function afterLines({ workers }: Site, count: number): Promise<Worker> {
  const seen = workers.map((worker) => worker.logs().length);
  for (let left = count, silentLooks = 0; silentLooks++ < 1000; await sleep(4)) {
    for (const [index, worker] of workers.entries()) {
      const { length } = worker.logs();
      if (length === seen[index]) continue;
      [left, seen[index], silentLooks] = [left - (length - seen[index]), length, 0];
      if (left <= 0 && worker.seemsBusy()) return worker;
    }
  }
  return workers[0];
}

/** Every run but a parent is in one worker's hands from its start to its end. */
function wasCutOff(run, victim: Worker, atMs: number) {
  const wasGoing = Date.parse(run.runStart) <= atMs && !(Date.parse(run.runEnd) <= atMs);
  return wasGoing && run.status !== "Queued" && run.pipelineName !== "Fan" && victim.mayHaveBegun(run);
}

/** Notes every output that is seen with a size that neither its old nor its whole content has. */
async function watchForPartialFiles({ lake }: Site, everyMs: number) {
  const whole = await lake.sizesIn(`data/out/${dayOf(0)}`);
  let isStopped = false;
  async function look() {
    for (const day of watcher.days) {
      for (const [name, size] of Object.entries(await lake.sizesIn(`data/out/${day}`))) {
        if (TEMPORARY_NAME.test(name) || [whole[name], workload.STALE_CONTENT.length].includes(size))
          continue;
        watcher.partial.push(`${day}/${name} had ${size} bytes`);
      }
    }
  }
  const watcher = { days: [], partial: [], look, stop: () => ((isStopped = true), looking) };
  const looking = (async () => {
    while (!isStopped) await look().then(() => sleep(everyMs));
  })();
  return watcher;
}

/** Gives how many unsafe runs ended as `Interrupted`. */
async function checkRuns({ api }: Site, days: string[], runs) {
  let interrupted = 0;
  async function outcomeOf(run) {
    const activities = await api.activitiesOf(run.runId);
    const isExcused =
      workload.UNSAFE_PIPELINES.includes(run.pipelineName) && activities[0].error.errorCode === "Interrupted";
    if (isExcused) interrupted++;
    const statusOf = ({ status }) => (isExcused && status === "Failed" ? "Succeeded" : status);
    const steps = activities.map((each) => `${each.activityName} ${statusOf(each)}`);
    return `${nameOf(run)}: ${statusOf(run)} (${steps.join(", ")}) ${isExcused ? "" : run.message}`;
  }
  const outcomesOn = async (day: string) =>
    (await Promise.all(runs.filter(({ parameters }) => parameters.day === day).map(outcomeOf))).sort();

  const measure = await outcomesOn(days[0]);
  expect([interrupted, measure.filter((outcome) => !outcome.includes(": Succeeded"))]).toEqual([0, []]);
  for (const day of days.slice(1)) expect(await outcomesOn(day), day).toEqual(measure);
  return interrupted;
}

/** Each trigger has two windows or files a day. */
async function checkTriggers({ api }: Site, days: string[]) {
  await until(
    async () => {
      for (const name of ["Extract", "Refine", "Drop"]) {
        const statuses = (await api.triggerRunsOf(name)).map(({ status }) => status);
        expect(statuses, name).toEqual(Array(days.length * 2).fill("Succeeded"));
      }
      for (const name of ["Extract", "Refine"])
        expect((await api.get(`/triggers/${name}/backfills`)).value).toEqual([]);
    },
    SETTLE_MS,
    LOOK_EVERY_MS,
  );
}

async function checkFiles({ lake }: Site, days: string[]) {
  const sizes = await lake.sizesIn(`data/out/${days[0]}`);
  expect(Object.values(sizes).filter((size) => size > workload.STALE_CONTENT.length)).toHaveLength(10);
  for (const day of days) {
    expect(await lake.sizesIn(`data/out/${day}`), day).toEqual(sizes);
    expect(await lake.sizesIn(`data/pieces/${day}`), day).toEqual({});
  }
  for (const name of Object.keys(sizes)) {
    const [measure, ...others] = await Promise.all(days.map((day) => lake.read(`data/out/${day}/${name}`)));
    expect(
      days.slice(1).filter((_, index) => others[index] !== measure),
      name,
    ).toEqual([]);
  }
}

function checkPosts(runs, requests: { body: string }[]) {
  for (const { parameters, status } of runs.filter(({ pipelineName }) => pipelineName === "Notify")) {
    const calls = requests.filter(({ body }) => body.includes(parameters.day));
    expect(status === "Succeeded" ? [1] : [0, 1], parameters.day).toContain(calls.length);
  }
}

async function checkTables({ api }: Site, days: string[], runs) {
  const { runId } = await api.ended(await api.createRun("CountRows"));
  const [upserted, inserted] = (await api.activitiesOf(runId))[0].output.resultSets.map(({ rows }) =>
    Object.fromEntries(rows.map(({ day, n }) => [day, n])),
  );
  expect(upserted).toEqual(Object.fromEntries(days.map((day) => [day, workload.SEED_ROWS])));
  for (const { parameters, status } of runs.filter(({ pipelineName }) => pipelineName === "Insert")) {
    const allowed = status === "Succeeded" ? [workload.SEED_ROWS] : [undefined, workload.SEED_ROWS];
    expect(allowed, parameters.day).toContain(inserted[parameters.day]);
  }
}
