// Cold page loads in Chromium, from the start of navigation to the frame that shows what the page is for.
import { join } from "node:path";
import { serve } from "../dist/src/index.js";
import { launchChromium } from "../test/monitor/support/chromium.js";
import { chainOf, hourlyWindows, loopOf, pipeline, storeResources, writeProbe } from "./definitions.js";
import { inScratchFolder, median, printTable, startServe, writeFactory } from "./support.js";

const ROUNDS = 9;
const ITERATIONS = 10_000;
const WINDOWS = 8760;

/** Really runs the loop and every window. Gives the loop's run id. */
async function fill(factory, home) {
  let onDone;
  let left = WINDOWS + 1;
  const done = new Promise((resolve) => (onDone = resolve));
  const { engine, stop } = await serve({
    factory,
    home,
    observer: { pipelineRun: ({ runEnd }) => runEnd && --left === 0 && onDone() },
  });
  const runId = await engine.createRun("Loop");
  await engine.triggers.start("Hourly");
  await done;
  await stop();
  return runId;
}

async function withServer(factory, home, work) {
  const { url, stop } = await startServe(factory, home);
  return work(url).finally(stop);
}

/** It runs in the page, so the driver's own delays are not counted. */
function watchFor({ selector, text }) {
  const { document, requestAnimationFrame } = globalThis;
  const isShown = (element) =>
    (element.ariaLabel ?? element.textContent).includes(text) &&
    element.checkVisibility({ visibilityProperty: true });
  globalThis.readyAtMs = new Promise(function look(resolve) {
    requestAnimationFrame(() => {
      if (![...document.querySelectorAll(selector)].some(isShown)) look(resolve);
      // A timer that is set here fires once the frame has been painted.
      else setTimeout(() => resolve(performance.now()));
    });
  });
}

async function loadMs(browser, { url, selector, text }) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  await page.addInitScript(watchFor, { selector, text });
  await page.goto(url);
  const giveUp = setTimeout(() => context.close(), 30_000);
  const readyAtMs = await page.evaluate(() => globalThis.readyAtMs);
  clearTimeout(giveUp);
  await context.close();
  return readyAtMs;
}

/** The pages take turns, so that a busy moment slows them all. */
async function compare(pages) {
  const browser = await launchChromium();
  const timesMs = pages.map(() => []);
  try {
    for (let round = 0; round < ROUNDS; round++)
      for (const [position, page] of pages.entries()) timesMs[position].push(await loadMs(browser, page));
  } finally {
    await browser.close();
  }
  const mediansMs = timesMs.map(median);
  printTable(`The monitor (medians of ${ROUNDS} cold loads)`, [
    ["", "ms", "times the empty overview"],
    ...mediansMs.map((ms, position) => [
      pages[position].title,
      ms.toFixed(0),
      (ms / mediansMs[0]).toFixed(2),
    ]),
  ]);
}

export function run() {
  return inScratchFolder(async (home) => {
    writeProbe(home);
    const factory = writeFactory(join(home, "factory"), {
      ...storeResources(),
      pipeline: [pipeline("Loop", loopOf(ITERATIONS, 50)), pipeline("Job", chainOf(1))],
      trigger: [hourlyWindows("Hourly", "Job", WINDOWS, 50)],
    });
    const runId = await fill(factory, home);
    await withServer(factory, join(home, "empty"), (empty) =>
      withServer(factory, home, (full) =>
        compare([
          { title: "empty overview", url: `${empty}/#/`, selector: "strong", text: "Welcome to" },
          {
            title: "run of 10,000 iterations",
            url: `${full}/#/runs/${runId}`,
            selector: ".activity-box a",
            text: "10,000 items",
          },
          {
            title: "heat map of a year of hourly windows",
            url: `${full}/#/triggers/Hourly?range=year`,
            selector: ".heat-map [role=application]",
            text: "8,760 succeeded",
          },
        ]),
      ),
    );
  });
}
