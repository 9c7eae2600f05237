import type { Command } from "commander";
import { declareTarget, DEPLOYED, onTarget } from "../operating/target.ts";
import { MAX_LISTED_FIRINGS } from "../operating/trigger-calls.ts";
import type { StartOptions } from "../operating/trigger-states.ts";
import type { WindowsOptions } from "../operating/trigger-windows.ts";
import { examples, wholeNumber, readTime } from "../options.ts";

const TRIGGER = { name: "trigger", description: "the trigger's name" };

export function declareTrigger(program: Command): void {
  const group = program
    .command("trigger")
    .description("list, start and stop triggers, and see their windows")
    .addHelpText("after", examples("trigger list ./my-factory", "trigger stop ./my-factory Every15Minutes"));

  const list = declareTarget(group.command("list"))
    .description("list the triggers, with their states, backlogs and backfills")
    .option("--json", "print the API's records")
    .addHelpText("after", examples("trigger list ./my-factory", `trigger list ${DEPLOYED}`))
    .action(async () => {
      const { listTriggers } = await import("../operating/trigger-states.ts");
      await onTarget(list, undefined, (connection) => listTriggers(connection, list.opts()));
    });

  const start = declareTarget(group.command("start"), TRIGGER)
    .description("start a trigger, until it is stopped")
    .option(
      "--from <time>",
      "take over from Data Factory: all that came before this counts as done",
      readTime,
    )
    .option("--marked", "in place of one trigger, all whose files mark them as Started")
    .option("--yes", "start a large backlog without asking")
    .option("--json", "print the API's record")
    .addHelpText(
      "after",
      examples(
        "trigger start ./my-factory Every15Minutes",
        `trigger start ${DEPLOYED} --marked --from 2026-03-01T06:00Z`,
      ),
    )
    .action(async () => {
      const options = start.opts<StartOptions>();
      const { startTriggers } = await import("../operating/trigger-states.ts");
      await onTarget(start, options.marked ? undefined : TRIGGER.name, (connection, name) =>
        startTriggers(connection, name, options),
      );
    });

  const stop = declareTarget(group.command("stop"), TRIGGER)
    .description("stop a trigger; its runs in progress go on")
    .option("--json", "print the API's record")
    .addHelpText(
      "after",
      examples("trigger stop ./my-factory Every15Minutes", `trigger stop ${DEPLOYED} Every15Minutes`),
    )
    .action(async () => {
      const { stopTrigger } = await import("../operating/trigger-states.ts");
      await onTarget(stop, TRIGGER.name, (connection, name) => stopTrigger(connection, name, stop.opts()));
    });

  const windows = declareTarget(group.command("windows"), TRIGGER)
    .description("list what has become of each window or occurrence, and what it waits for")
    .option(
      "--from <time>",
      "UTC unless it has an offset (default: some way before the backlog, or now)",
      readTime,
    )
    .option("--to <time>", "the end of the range (default: now)", readTime)
    .option("--limit <n>", "the most to list", wholeNumber(1, MAX_LISTED_FIRINGS), 2000)
    .option("--all", "print every line of a long listing")
    .option("--json", "print the API's records")
    .addHelpText(
      "after",
      examples(
        "trigger windows ./my-factory Every15Minutes",
        `trigger windows ${DEPLOYED} Every15Minutes --from 2026-03-01`,
      ),
    )
    .action(async () => {
      const { listWindows } = await import("../operating/trigger-windows.ts");
      await onTarget(windows, TRIGGER.name, (connection, name) =>
        listWindows(connection, name, windows.opts<WindowsOptions>()),
      );
    });

  // Set last, since its commands would inherit it.
  group.showHelpAfterError("Follow `trigger` with list, start, stop or windows. Add --help to see examples.");
}
