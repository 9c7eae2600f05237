// Serves the bundled factory, as `serve` would, and leads the reader through what it does.
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_HOME } from "../../app/local.ts";
import { localAccountFolder } from "../../connectors/bindings.ts";
import { loadFactory } from "../../definitions/load.ts";
import type { Trigger } from "../../definitions/trigger-model.ts";
import type { Queries } from "../../engine/queries/queries.ts";
import type { Observer } from "../../engine/runtime.ts";
import { upcomingFirings } from "../../triggers/upcoming.ts";
import { required } from "../../values/errors.ts";
import { type HostedFactory, hostFactory } from "../hosting.ts";
import { interruption, untilAborted } from "../interrupts.ts";
import { packageFile } from "../package-file.ts";
import { ServiceLog } from "../reports/service-log.ts";
import { printMonitorAddress } from "../reports/service-overview.ts";
import { outlookOf } from "../reports/trigger-wording.ts";
import { commandText, counted, pathText } from "../reports/wording.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { type Outcome, printEvent, printFiles, printWindow } from "./account.ts";
import { createFreshHome, DROP_FOLDER, DROPPED_FILE, dropPriceList, writeOrders } from "./samples.ts";
import { showWatermark, WATERMARK_ROUNDS } from "./watermark.ts";

const FACTORY = packageFile("factory");
const ACCOUNT = "millracedemo";
const [HOURLY, DROP, DAILY] = ["HourlyOrders", "PriceListDropped", "EveryMorning"];
const WATERMARK_FOLDER = "watermark";
const MAX_WINDOWS = 24;
const POLL_MS = 25;
const PATIENCE_MS = 60_000;

interface DemoOptions {
  home: string | undefined;
  port: number;
  keepsServing: boolean;
}

/** Says whether everything succeeded. */
export async function runDemo({
  home: parent = DEFAULT_HOME,
  port,
  keepsServing,
}: DemoOptions): Promise<boolean> {
  const stopping = interruption("Stopping.");
  const { triggers } = loadFactory(FACTORY);
  const trigger = (name: string): Trigger => required(triggers.get(name), `the demo's trigger ${name}`);
  const windows = upcomingFirings(trigger(HOURLY), 0, MAX_WINDOWS).flatMap(({ window }) => window ?? []);
  const home = createFreshHome(resolve(parent));
  const account = localAccountFolder(home, ACCOUNT);
  writeOrders(account, windows);
  mkdirSync(join(account, DROP_FOLDER), { recursive: true });

  const log = new ServiceLog();
  const observer: Observer = { trouble: log.trouble };
  const hosted = await hostFactory({ factory: FACTORY, home, observer }, port);
  try {
    stdout.line(
      styled("bold", "Millrace"),
      ` is running the Data Factory definitions in ${pathText(FACTORY)}`,
    );
    stdout.line(`The folder ${pathText(account)} stands for their storage account.`);

    stdout.heading(
      `1. A backfill: ${HOURLY} has ${counted(windows.length, "past window")}, run oldest first`,
    );
    const backfill = await outcomesOf(hosted, HOURLY, windows.length, stopping);
    backfill.forEach(printWindow);

    stdout.heading(`2. A file drop: ${DROPPED_FILE} lands in ${DROP_FOLDER}`);
    dropPriceList(account);
    const drops = await outcomesOf(hosted, DROP, 1, stopping);
    drops.forEach(printEvent);

    stdout.heading(`3. A schedule: ${DAILY} merges the orders of the day before`);
    stdout.line(`  Started, ${outlookOf(trigger(DAILY))}`);

    stdout.heading("4. A watermark: SQL tables are loaded every 15 minutes, here on a virtual clock");
    const loaded = await showWatermark(join(home, WATERMARK_FOLDER), stopping);

    printFiles(account);
    const expected = windows.length + 1 + WATERMARK_ROUNDS.length;
    const succeeded = [...backfill, ...drops].filter(({ run }) => run.status === "Succeeded").length + loaded;
    const verdict = `${succeeded} of ${counted(expected, "run")} succeeded.`;
    printNextSteps(home);
    stdout.line();
    stdout.line(styled(succeeded === expected ? "green" : "red", verdict));

    if (keepsServing && !stopping.aborted) {
      observer.triggerRun = (record) => log.triggerRun(record);
      observer.pipelineRun = (record) => log.pipelineRun(record);
      log.open(hosted.url);
      printMonitorAddress(hosted);
      stdout.line("Still serving. Press Ctrl-C to stop.");
      stdout.line("Drop a .csv file into ", styled("bold", pathText(join(account, DROP_FOLDER))));
      stdout.line("One with only a header row fails, and the monitor shows why.");
      await untilAborted(stopping);
    }
    return succeeded === expected;
  } finally {
    await hosted.stop();
  }
}

/** Waits for `count` of the trigger's runs to end. Gives fewer if it is interrupted, or they never do. */
async function outcomesOf(
  { engine }: HostedFactory,
  triggerName: string,
  count: number,
  stopping: AbortSignal,
): Promise<Outcome[]> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (;;) {
    const outcomes = await endedRuns(engine.queries, triggerName);
    if (outcomes.length >= count || stopping.aborted || performance.now() > deadlineMs) return outcomes;
    await sleep(POLL_MS);
  }
}

async function endedRuns(queries: Queries, triggerName: string): Promise<Outcome[]> {
  const firings = (await queries.triggerRuns()).value.filter((firing) => firing.triggerName === triggerName);
  const runs = (await queries.pipelineRuns({ orderBy: [{ orderBy: "RunStart", order: "ASC" }] })).value;
  const outcomes: Outcome[] = [];
  for (const run of runs) {
    const firing = firings.find(({ triggerRunId }) => triggerRunId === run.invokedBy.id);
    if (!firing || run.runEnd === null) continue;
    outcomes.push({ firing, run, activities: (await queries.activityRuns(run.runId)).value });
  }
  return outcomes;
}

function printNextSteps(home: string): void {
  const factory = pathText(FACTORY);
  const atHome = ["--home", pathText(home)];
  const steps = [
    [
      "Merge a day's orders now",
      commandText("run", factory, "MergeDailyOrders", "--param", "day=2025-03-01", ...atHome),
    ],
    ["List the runs", commandText("runs", factory, ...atHome)],
    ["See when the schedule fires", commandText("next", factory, DAILY)],
    ["Serve this factory again", commandText("serve", factory, ...atHome)],
    ["See the watermarks", commandText("watermarks", pathText(join(home, WATERMARK_FOLDER)))],
    ["List templates to start from", commandText("new")],
    ["Check a factory of your own", commandText("validate", "path/to/your/factory")],
  ];
  stdout.heading("Try next");
  stdout.table(steps);
}
