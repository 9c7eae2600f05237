// Millrace as `serve` runs it: every run goes through the queue.
import { join } from "node:path";
import { serve } from "../../dist/src/index.js";
import { storeResources } from "../definitions.js";
import { writeFactory } from "../support.js";

/** `untilEnded(count, start)` resolves once that many runs have succeeded. */
export async function serveResources(folder, resources) {
  const factory = writeFactory(join(folder, "factory"), { ...storeResources(), ...resources });
  let onEnd;
  const observer = { pipelineRun: (run) => run.runEnd && onEnd(run) };
  const { engine, stop } = await serve({ factory, home: folder, observer });
  const untilEnded = (count, start) =>
    new Promise((resolve, reject) => {
      onEnd = ({ status, message }) =>
        status !== "Succeeded" ? reject(new Error(message)) : --count || resolve();
      start().catch(reject);
    });
  return { engine, stop, untilEnded };
}
