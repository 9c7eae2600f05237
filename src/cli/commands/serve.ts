import type { Command } from "commander";
import { interruption, untilAborted } from "../interrupts.ts";
import { examples, FACTORY_ARGUMENT, portNumber, sharedOptions } from "../options.ts";
import { stderr, stdout } from "../terminal.ts";

const DEFAULT_PORT = 7071;

export function declareServe(program: Command): void {
  program
    .command("serve")
    .description("run the triggers, the API and the monitor")
    .argument(...FACTORY_ARGUMENT)
    .option("--port <n>", "the port on 127.0.0.1; 0 takes any free one", portNumber, DEFAULT_PORT)
    .option("--host <address>", "listen there; callers must then send the token in MILLRACE_TOKEN")
    .addHelpText("after", examples("serve ./my-factory", "serve ./my-factory --port 8080 --home ./scratch"))
    .action(serve);
}

async function serve(
  path: string,
  { port, host }: { port: number; host?: string },
  command: Command,
): Promise<void> {
  const stopping = interruption("Stopping.");
  const [{ hostFactory }, { ServiceLog }, { printMonitorAddress, printOverview }] = await Promise.all([
    import("../hosting.ts"),
    import("../reports/service-log.ts"),
    import("../reports/service-overview.ts"),
  ]);
  const options = { ...sharedOptions(command), factory: path };
  const log = new ServiceLog();
  const onReload = (): void => log.inTurn(() => printOverview("Reloaded", hosted, options));
  // Not an option, because other users of a machine can read a command line.
  const token = host === undefined ? undefined : process.env.MILLRACE_TOKEN || undefined;
  // Without --host it may be meant for a deployed app, so it is not demanded. But it must not seem to guard this one.
  if (host === undefined && process.env.MILLRACE_TOKEN)
    stderr.line("MILLRACE_TOKEN is set, but callers need no token. To demand it, add --host 127.0.0.1.");
  const hosted = await hostFactory({ ...options, observer: log, onReload }, port, { host, token });
  try {
    await printOverview("Serving", hosted, options);
    printMonitorAddress(hosted);
    stdout.line("Ready. Press Ctrl-C to stop.");
    log.open(hosted.url);
    await untilAborted(stopping);
  } finally {
    await hosted.stop();
  }
  log.inTurn(() => stdout.line("Stopped. Whatever is unfinished goes on at the next start."));
}
