import type { Command } from "commander";
import { formatInstant } from "../../values/timestamp.ts";
import { examples, FACTORY_ARGUMENT, sharedOptions, wholeNumber, readTime } from "../options.ts";
import { stderr, stdout } from "../terminal.ts";

const MAX_COUNT = 100_000;

interface Options {
  after?: number;
  count: number;
  json?: boolean;
}

export function declareNext(program: Command): void {
  program
    .command("next")
    .description("list when a trigger is due, whether or not it is started")
    .argument(...FACTORY_ARGUMENT)
    .argument("<trigger>", "a schedule or tumbling window trigger")
    .option(
      "--after <time>",
      "list firings strictly after this; UTC unless it has an offset (default: now)",
      readTime,
    )
    .option("--count <n>", "how many to list", wholeNumber(1, MAX_COUNT), 5)
    .option("--json", "print the firings as JSON")
    .addHelpText(
      "after",
      examples(
        "next ./my-factory Every15Minutes",
        "next ./my-factory Every15Minutes --after 2030-03-29T00:00:00Z --count 24",
      ),
    )
    .action(listFirings);
}

async function listFirings(path: string, name: string, options: Options, command: Command): Promise<void> {
  const { after: afterMs = Date.now(), count, json } = options;
  const [
    { loadFactory },
    { blockersOf, ignoredSettingsOf },
    { requireResource },
    { upcomingFirings },
    { printFirings },
  ] = await Promise.all([
    import("../../definitions/load.ts"),
    import("../../checks/validate.ts"),
    import("../../engine/resources.ts"),
    import("../../triggers/upcoming.ts"),
    import("../reports/firings.ts"),
  ]);
  const factory = loadFactory(path, sharedOptions(command));
  // A trigger has a timetable even while its pipeline is broken.
  const trigger =
    factory.triggers.get(name) ??
    requireResource(factory, "trigger", name, blockersOf(factory, "trigger", name));
  for (const warning of ignoredSettingsOf(factory, trigger)) stderr.line(warning);
  const firings = upcomingFirings(trigger, afterMs, count);
  if (!json) return printFirings(trigger, firings, afterMs);
  stdout.json(
    firings.map(({ dueAtMs, window }) => ({
      dueAt: formatInstant(dueAtMs),
      windowStart: window && formatInstant(window.startMs),
      windowEnd: window && formatInstant(window.endMs),
    })),
  );
}
