// Commands to copy.
import type { CommandTarget } from "../operating/target.ts";
import type { Printer } from "../terminal.ts";
import { styled } from "../text.ts";
import { commandText } from "./wording.ts";

export interface NextStep {
  purpose: string;
  command: string;
}

export function printSteps(printer: Printer, steps: { purpose: string; command: string | string[] }[]): void {
  for (const { purpose, command } of steps) {
    printer.line();
    printer.line(styled("dim", `# ${purpose}`));
    for (const line of [command].flat()) printer.line(line);
  }
}

/** Another command on the same factory. It never holds a key or a token. */
export function commandOn(target: CommandTarget, name: string, ...rest: string[]): string {
  if ("url" in target)
    return commandText(name, "--url", target.url, ...rest, ...(target.allowHttp ? ["--allow-http"] : []));
  const { factory, home, configFile, parametersFile, live } = target.local;
  const given = Object.entries({ "--home": home, "--config": configFile, "--parameters": parametersFile });
  const options = given.flatMap(([option, value]) => (value === undefined ? [] : [option, value]));
  return commandText(name, factory, ...rest, ...options, ...(live ? ["--live"] : []));
}

export function runPageOf(monitorUrl: string, runId: string): string {
  return `${monitorUrl.replace(/(?:\/api)?\/?$/i, "")}/#/runs/${runId}`;
}
