import { type Command, InvalidArgumentError } from "commander";
import type { LocalOptions } from "../app/local.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, parseInstantMs } from "../values/timestamp.ts";
import type { ValueObject } from "../values/value.ts";

export const FACTORY_ARGUMENT = [
  "<factory>",
  "a folder in Data Factory's git layout, or an ARM template",
] as const;

const AGE_UNITS_MS: Record<string, number> = { s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

interface SharedOptions {
  home?: string;
  config?: string;
  parameters?: string;
  live?: boolean;
}

export type FactoryOptions = Omit<LocalOptions, "publicUrl">;

/** They belong to the program, so they may stand before or after the command's name. */
export function declareSharedOptions(program: Command): void {
  program
    .option("--home <dir>", "where state and local storage are kept (default: .millrace)")
    .option("--config <file>", "the settings file (default: millrace.json in the factory)")
    .option("--parameters <file>", "an ARM parameter file")
    .option("--live", "use the stores that the definitions name, in place of local folders");
}

export function sharedOptions(command: Command): Omit<FactoryOptions, "factory"> {
  const { home, config, parameters, live } = command.optsWithGlobals<SharedOptions>();
  return { home, configFile: config, parametersFile: parameters, live };
}

/** For a repeatable `--param`. */
export function addArgument(text: string, earlier: ValueObject = {}): ValueObject {
  const equals = text.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as name=value.");
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export const portNumber = wholeNumber(0, 65_535);

export function examples(...calls: string[]): string {
  return `\nExamples:\n${calls.map((call) => `  millrace ${call}`).join("\n")}`;
}

export function readTime(text: string): number {
  const timeMs = parseInstantMs(text);
  if (timeMs === undefined) throw new InvalidArgumentError("Give a time such as 2026-01-15T09:30:00Z.");
  return timeMs;
}

export function readTimeOrAge(text: string): number {
  const [, count, unit = ""] = /^(\d{1,9})([a-z])$/.exec(text) ?? [];
  const unitMs = AGE_UNITS_MS[unit];
  const timeMs =
    unitMs === undefined ? parseInstantMs(text) : Math.max(Date.now() - Number(count) * unitMs, 0);
  if (timeMs !== undefined) return timeMs;
  throw new InvalidArgumentError(
    "Give a time such as 2026-01-15T09:30:00Z, or an age such as 30m, 24h, 7d or 2w.",
  );
}
