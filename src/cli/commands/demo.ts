import type { Command } from "commander";
import { UserError } from "../../values/errors.ts";
import { EXIT } from "../exit-status.ts";
import { examples, portNumber, sharedOptions } from "../options.ts";

interface Options {
  once?: boolean;
  port: number;
}

export function declareDemo(program: Command): void {
  program
    .command("demo")
    .description("run the bundled factory, and serve its monitor")
    .option("--once", "print the results and exit, as it does when there is no terminal")
    .option("--port <n>", "the monitor's port; 0 takes any free one", portNumber, 0)
    .addHelpText("after", examples("demo", "demo --once --home ./scratch"))
    .action(demo);
}

async function demo({ once, port }: Options, command: Command): Promise<void> {
  const { home, ...others } = sharedOptions(command);
  if (Object.values(others).some((value) => value !== undefined)) {
    throw new UserError(
      "InvalidOption",
      "The demo is always local, and takes no --live, --config or --parameters.",
    );
  }
  const { runDemo } = await import("../demo/tour.ts");
  const keepsServing = !once && process.stdin.isTTY && process.stdout.isTTY;
  if (!(await runDemo({ home, port, keepsServing }))) process.exitCode = EXIT.failure;
}
