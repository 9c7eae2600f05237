// A month's bill beside Data Factory's, from what real runs ask of the Functions test host and of Azurite.
import { hourlyWindows, inTurn, pipeline, times } from "./definitions.js";
import { at, blobCreated, copy, csvOf, describe, fileTrigger } from "./features/activities.js";
import { startOnAzurite } from "./features/azure.js";
import { usageOf } from "./features/usage.js";
import { inScratchFolder, printTable } from "./support.js";

// US list prices in dollars, with no free grant. docs/performance.md explains the assumptions.
const FLEX = { execution: 0.4 / 1e6, second: 2 * 0.000026 };
const STORAGE = { table: 0.00036 / 1e4, queue: 0.004 / 1e4 };
const ADF = { activityRun: 1 / 1000, copyMinute: (4 * 0.25) / 60, otherMinute: 0.005 / 60 };
const CALL_SECONDS = 0.02;
const POLLED_QUEUES = 4;
const DAYS = 30;
const SAMPLE_RUNS = 20;

const source = at("Csv", "in", "orders.csv");
const load = (file) => copy("Load", source, at("Json", "out", file));
const RESOURCES = {
  pipeline: [
    pipeline("Hourly", inTurn(describe("Before", source), load("hour.json"), describe("After", source))),
    pipeline("OnArrival", [load("file.json")]),
    pipeline("Nightly", [times(100, load("@{item()}.json"))]),
  ],
  trigger: [
    hourlyWindows("Hours", "Hourly", SAMPLE_RUNS, 1),
    hourlyWindows("Nights", "Nightly", 2, 1),
    fileTrigger("Files", "OnArrival"),
  ],
};

const startTrigger = (host, name) => host.fetch(`/api/triggers/${name}/start`, { method: "POST" });

async function dropFiles(host) {
  await startTrigger(host, "Files");
  for (let n = 0; n < SAMPLE_RUNS; n++) await host.sendEvents([blobCreated(`Files/${n}.csv`)]);
}

const WORKLOADS = [
  {
    title: "Hourly: a Copy and two checks",
    perDay: 24,
    runs: SAMPLE_RUNS,
    copies: 1,
    checks: 2,
    loops: 0,
    start: (host) => startTrigger(host, "Hours"),
  },
  {
    title: "Nightly: a loop of 100 Copies",
    perDay: 1,
    runs: 2,
    copies: 100,
    checks: 0,
    loops: 1,
    start: (host) => startTrigger(host, "Nights"),
  },
  {
    title: "1,000 files a day: a Copy each",
    perDay: 1000,
    runs: SAMPLE_RUNS,
    copies: 1,
    checks: 0,
    loops: 0,
    start: dropFiles,
  },
];

/** Starting a trigger over HTTP is not part of a month's work. */
const executionsIn = ({ executions }) =>
  Object.entries(executions).reduce((sum, [name, count]) => sum + (name === "management" ? 0 : count), 0);

/** Every execution pays the least, a second, on top of the time of its work. Sweeping and retention double the table calls. */
function dollarsOf(usage) {
  const { calls, runMs } = usage;
  const seconds = executionsIn(usage) + runMs / 1000 + calls.all * CALL_SECONDS;
  return (
    executionsIn(usage) * FLEX.execution +
    seconds * FLEX.second +
    2 * calls.table * STORAGE.table +
    calls.queue * STORAGE.queue
  );
}

/** A trigger's firing counts as an activity run, and time is rounded up to a minute. */
const adfDollarsOf = ({ copies, checks, loops }) =>
  (1 + copies + checks + loops) * ADF.activityRun + copies * ADF.copyMinute + checks * ADF.otherMinute;

const row = (title, usage, count, perDay, adfDollars, fixedDollars = 0) => [
  title,
  (executionsIn(usage) / count).toFixed(1),
  (usage.calls.all / count).toFixed(0),
  ((dollarsOf(usage) / count) * perDay * DAYS + fixedDollars).toFixed(2),
  (adfDollars * perDay * DAYS).toFixed(2),
];

export function run() {
  return inScratchFolder(async (folder) => {
    const azure = await startOnAzurite(folder, RESOURCES, { "in/orders.csv": csvOf(30_000) });
    try {
      const tick = () => azure.host.fireTimer();
      await tick();
      const polling = POLLED_QUEUES * 86_400 * DAYS * STORAGE.queue;
      const rows = [
        row("Standing by: the timer and queue polls", await usageOf(azure, 0, tick), 1, 1440, 0, polling),
      ];
      for (const workload of WORKLOADS) {
        const { title, runs, perDay, start } = workload;
        rows.push(
          row(
            title,
            await usageOf(azure, runs, () => start(azure.host)),
            runs,
            perDay,
            adfDollarsOf(workload),
          ),
        );
      }
      printTable("A month on Azure, modelled (each Copy turns 1 MB of CSV into JSON)", [
        ["", "executions a run", "storage calls a run", "Millrace $", "ADF $"],
        ...rows,
      ]);
    } finally {
      await azure.stop();
    }
  });
}
