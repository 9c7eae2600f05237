import { chainOf, hourlyWindows, loopOf, pipeline } from "../definitions.js";
import { serveResources } from "./served.js";
import { AT_ONCE, CHAIN_LENGTH, ITEMS, STEPS_PER_WINDOW, WINDOWS, WORKLOADS } from "./workloads.js";

export async function open({ folder }) {
  const { warmUps, rounds } = WORKLOADS.backfill;
  const { engine, stop, untilEnded } = await serveResources(folder, {
    pipeline: [
      pipeline("Chain", chainOf(CHAIN_LENGTH)),
      pipeline("Window", chainOf(STEPS_PER_WINDOW)),
      pipeline("Loop", loopOf(ITEMS, AT_ONCE)),
    ],
    trigger: Array.from({ length: warmUps + rounds }, (_, round) =>
      hourlyWindows(`Backfill${round}`, "Window", WINDOWS, AT_ONCE),
    ),
  });
  return {
    chain: () => untilEnded(1, () => engine.createRun("Chain")),
    backfill: (round) => untilEnded(WINDOWS, () => engine.triggers.start(`Backfill${round}`)),
    loop: () => untilEnded(1, () => engine.createRun("Loop")),
    close: stop,
  };
}
