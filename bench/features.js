// Each feature through each interface that users call, at a usual size and at ten times that.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { CONTAINER } from "./definitions.js";
import { blobCreated, lakeResources } from "./features/activities.js";
import { startOnAzurite } from "./features/azure.js";
import { CHILD, FEATURES, SHARED_FILES, SQL_RESOURCES } from "./features/catalogue.js";
import { inScratchFolder, MILLRACE, printTable, startServe, writeFactory } from "./support.js";

const POLL_MS = 20;

/** A feature's first job only warms the servers up. */
function jobsOf(url) {
  const chosen = Object.entries(FEATURES).filter(([title]) => RegExp(process.env.FEATURES ?? "").test(title));
  return chosen.map(([title, { usual, activities, variables, files, trigger, needsSql }], n) => ({
    title,
    jobs: [usual, usual, usual * 10].map((size, round) => {
      const name = `Feature${n}Round${round}`;
      const pipeline = { name, properties: { activities: activities(size, url), variables } };
      return { name, size, pipeline, trigger: trigger?.(name, size), files: files?.(size), needsSql };
    }),
  }));
}

function writeHome(home, files) {
  for (const [path, text] of Object.entries(files)) {
    const file = join(home, "storage", "lake", CONTAINER, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return home;
}

function throughCommand(factory, home) {
  return ({ name, trigger }) => {
    const { startTime, endTime } = trigger?.properties.typeProperties ?? {};
    if (trigger && !startTime) return undefined;
    const args = trigger
      ? ["backfill", factory, name, "--from", startTime, "--to", endTime]
      : ["run", factory, name];
    return promisify(execFile)(process.execPath, [MILLRACE, ...args, "--home", home]);
  };
}

function throughApi(send, sendEvents) {
  async function post(path, body = {}) {
    const response = await send(`/api${path}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return JSON.parse((await response.text()) || "{}");
  }
  async function runsOf(name, statuses, continuationToken) {
    const filters = Object.entries({ PipelineName: [name], Status: statuses }).map(([operand, values]) => ({
      operand,
      operator: "In",
      values,
    }));
    const page = await post("/queryPipelineRuns", { filters, continuationToken });
    return [
      ...page.value,
      ...(page.continuationToken ? await runsOf(name, statuses, page.continuationToken) : []),
    ];
  }
  return async ({ name, size, trigger }) => {
    await post(trigger ? `/triggers/${name}/start` : `/pipelines/${name}/createRun`);
    if (trigger?.properties.type === "BlobEventsTrigger") {
      const events = Array.from({ length: size }, (_, n) => blobCreated(`${name}/${n}.csv`));
      await (sendEvents?.(events) ?? post("/events", events));
    }
    // Waiting costs the server little until the work is nearly done.
    for (;;) {
      const isBusy = (await runsOf(name, ["Queued", "InProgress"])).length > 0;
      const ended = isBusy ? [] : await runsOf(name, ["Succeeded", "Failed"]);
      for (const { status, message } of ended) if (status === "Failed") throw new Error(message);
      if (ended.length === (trigger ? size : 1)) return;
      await pause(trigger ? POLL_MS * 5 : POLL_MS);
    }
  };
}

async function timeEach(jobs, perform) {
  const timesMs = [];
  for (const job of jobs) {
    const startMs = performance.now();
    if ((await perform(job)?.then(() => true)) === undefined) return ["", ""];
    timesMs.push((performance.now() - startMs).toFixed(0));
  }
  return timesMs.slice(1);
}

export function run() {
  return inScratchFolder(async (folder) => {
    const web = createServer((request, response) => request.resume().on("end", () => response.end("{}")));
    await once(web.listen(0, "127.0.0.1"), "listening");
    const features = jobsOf(`http://127.0.0.1:${web.address().port}/`);
    const jobs = features.flatMap(({ jobs }) => jobs);
    const files = Object.assign({}, SHARED_FILES, ...jobs.map(({ files }) => files));
    const resources = {
      pipeline: [CHILD, ...jobs.map(({ pipeline }) => pipeline)],
      trigger: jobs.flatMap(({ trigger }) => trigger ?? []),
    };
    const factory = writeFactory(join(folder, "local"), { ...lakeResources(), ...resources });
    writeFactory(factory, SQL_RESOURCES);
    const served = await startServe(factory, writeHome(join(folder, "served"), files));
    const azure = await startOnAzurite(folder, resources, files);
    const throughFunctions = throughApi(azure.host.fetch, azure.host.sendEvents);
    const interfaces = [
      throughCommand(factory, writeHome(join(folder, "command"), files)),
      throughApi((path, init) => fetch(served.url + path, init)),
      // The local database is not for Azure.
      (job) => (job.needsSql ? undefined : throughFunctions(job)),
    ];
    try {
      const rows = [["", "usual size", "command", "x10", "API", "x10", "Functions", "x10"]];
      for (const { title, jobs } of features) {
        const row = [title, jobs[0].size];
        for (const perform of interfaces) row.push(...(await timeEach(jobs, perform)));
        rows.push(row);
      }
      printTable("Features, from the call until the end is seen (ms, one round after a warm-up)", rows);
    } finally {
      web.close().closeAllConnections();
      await Promise.all([served.stop(), azure.stop()]);
    }
  });
}
