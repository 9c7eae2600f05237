// What an operating command acts on: a factory on this machine, or with --url one that is served or deployed.
import { type Command, Option } from "commander";
import { FACTORY_ARGUMENT, type FactoryOptions, sharedOptions } from "../options.ts";
import type { Connection } from "./connection.ts";
import type { Credentials } from "./remote.ts";

export type CommandTarget = { local: FactoryOptions } | ({ url: string } & Credentials);

export const RUN = { name: "run", description: "a run's id, the start of a recent one's, or latest" };
/** For examples. */
export const DEPLOYED = "--url https://my-app.azurewebsites.net";

const REMOTE_OPTIONS = [
  ["--url <address>", "act on that one, in place of a local factory"],
  ["--key <key>", "its function key (default: MILLRACE_KEY)"],
  ["--token <token>", "the token of `serve --host`, or an Entra token (default: MILLRACE_TOKEN)"],
  ["--allow-http", "send the key or token unencrypted to another machine"],
] as const;

/** `operand` is what the command takes after the factory. Commander cannot require it, since --url moves it up. */
export function declareTarget(command: Command, operand?: { name: string; description: string }): Command {
  command.argument("[factory]", `${FACTORY_ARGUMENT[1]}; not needed with --url`);
  if (operand) command.argument(`[${operand.name}]`, operand.description);
  // `readTarget` can say more about them.
  command.allowExcessArguments();
  // Help lists groups as they are first used, and the command's own options should come first.
  command.optionsGroup("Options:").helpOption("-h, --help", "print this help");
  for (const [flags, description] of REMOTE_OPTIONS)
    command.addOption(new Option(flags, description).helpGroup("For a served or deployed factory:"));
  return command.usage(`<factory | --url address>${operand ? ` <${operand.name}>` : ""} [options]`);
}

/** `operandName` is absent if this call takes nothing after the factory. */
export async function onTarget(
  command: Command,
  operandName: string | undefined,
  work: (connection: Connection, operand: string) => Promise<void>,
): Promise<void> {
  const { target, operand } = readTarget(command, operandName);
  const { withConnection } = await import("./connection.ts");
  await withConnection(target, (connection) => work(connection, operand));
}

export function readTarget(
  command: Command,
  operandName?: string,
): { target: CommandTarget; operand: string } {
  const { url, key, token, allowHttp } = command.opts<{ url?: string } & Credentials>();
  const words = [...command.args];
  refuseMisplaced(command, operandName === undefined ? 1 : 2);
  const operand = operandName === undefined ? "" : words.pop();
  const [factory] = words;
  if (operand === undefined || (url === undefined && factory === undefined)) {
    const wanted = operandName === undefined ? "" : `, and then the ${operandName}`;
    command.error(`error: give a factory or --url${wanted}`);
  }
  if (url !== undefined) {
    const { MILLRACE_KEY, MILLRACE_TOKEN } = process.env;
    const credentials = {
      key: (key ?? MILLRACE_KEY) || undefined,
      token: (token ?? MILLRACE_TOKEN) || undefined,
    };
    return { target: { url, ...credentials, allowHttp }, operand };
  }
  if (key !== undefined) command.error("error: --key needs --url");
  if (token !== undefined) command.error("error: --token needs --url");
  return { target: { local: { ...sharedOptions(command), factory: factory ?? "" } }, operand };
}

/** Finds a word that was meant as an option's value. `most` is how many words the command takes. */
function refuseMisplaced(command: Command, most: number): void {
  const { args, options } = command;
  if (/^https?:\/\//i.test(args[0] ?? "")) command.error("error: put --url before an address");
  const takesParameters = options.some(({ long }) => long === "--param");
  if (takesParameters && args.slice(1).some((word) => /^\w+=/.test(word)))
    command.error("error: put --param before each name=value");
  if (args.length > most) command.error(`error: unexpected argument '${args[most]}'`);
}
