// The watermark template, written into the demo's home and run by its schedule on a virtual clock.
import { join } from "node:path";
import { simulate } from "../../app/simulation/simulate.ts";
import { runScript, writeTemplate } from "../../app/templates.ts";
import type { Observer } from "../../engine/runtime.ts";
import { MINUTE_MS } from "../../values/timestamp.ts";
import { dig } from "../../values/value.ts";
import { withCallbacks } from "../callbacks.ts";
import { packageFile } from "../package-file.ts";
import { counted, statusText, timeText } from "../reports/wording.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";

const INTERVAL_MS = 15 * MINUTE_MS;

/** One for each firing, with the script that changes the source before it. */
export const WATERMARK_ROUNDS = [
  { story: "the first load" },
  { story: "a new row, an update, a late commit, and the look-back", script: "sample-changes.sql" },
  { story: "nothing new" },
];

/** Gives how many of the scheduled runs succeeded. */
export async function showWatermark(folder: string, signal: AbortSignal): Promise<number> {
  const nowMs = Date.now();
  await writeTemplate({ packageFolder: packageFile("."), name: "watermark", folder, nowMs });
  let succeeded = 0;
  for (const [round, { story, script }] of WATERMARK_ROUNDS.entries()) {
    if (signal.aborted) break;
    if (script) await runScript(folder, "Source", join(folder, "sql", script));
    const atMs = (Math.ceil(nowMs / INTERVAL_MS) + round) * INTERVAL_MS;
    let rows = 0;
    const observer: Observer = {
      activityRun: ({ status, output }) => {
        if (status === "Succeeded") rows += Number(dig(output, "rowsCopied") ?? 0);
      },
    };
    await withCallbacks(observer, async (listen) => {
      const options = { factory: folder, fromMs: atMs, toMs: atMs, observer, signal, listen };
      const { pipelineRuns, faults } = await simulate(options);
      const { status = "Failed", message } = pipelineRuns[0] ?? { message: faults.join("\n") };
      stdout.line(
        "  ",
        statusText(status),
        ` ${timeText(atMs)}  `,
        styled("dim", `${counted(rows, "row")}: ${story}`),
      );
      if (message) stdout.block("  ", message, "red");
      if (status === "Succeeded") succeeded++;
    });
  }
  return succeeded;
}
