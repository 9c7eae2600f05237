// Several real workers on one memory backend, each with its own faults and its own view of the time.
import { sleep } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { startWorker } from "../../src/engine/worker.ts";
import { derivedId } from "../../src/values/digest.ts";
import { withContents } from "../backends/contents.ts";
import { deploymentOf, TIMING, withOneQueue, workActivity, workHistory } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

const WORKERS = 3;
/** An activity that is cut off a fourth time fails, by design, and the result would then differ. */
const MOST_CRASHES = 3;
const NEVER = new Promise(() => {});

export function startCluster(resources, random: () => number, { isFaulty }) {
  const clock = new VirtualClock();
  const { backend, contents } = withContents(createMemoryBackend(clock));
  const published = new Set<string>();
  const publish = async (_target, outcome) => {
    if (cluster.isFaulty && random() < 0.2) throw new Error("The receiver is away.");
    published.add(outcome.run.runId);
  };
  const deployment = { ...deploymentOf(resources), publish };
  const effects = [];
  const history = workHistory();
  const counts = { crashes: 0, pauses: 0, faults: 0 };
  const workers = [];
  const cluster = { clock, backend, contents, effects, published, counts, workers, isFaulty };
  const crashRate = random() * 0.02;
  const faultRate = random() * 0.08;

  function start(position: number) {
    const skewMs = isFaulty ? Math.floor((random() - 0.5) * 1500) : 0;
    let frozen: Promise<unknown> | undefined;
    const ownClock = {
      now: () => clock.now() + skewMs,
      monotonic: clock.monotonic,
      after: (delayMs, callback) => clock.after(delayMs, () => (frozen ? frozen.then(callback) : callback())),
    };

    function halt() {
      if (random() < 0.3) {
        counts.pauses++;
        frozen = sleep(clock, TIMING.leaseMs * 2).then(() => (frozen = undefined));
        return;
      }
      counts.crashes++;
      frozen = NEVER;
      clock.after(Math.floor(random() * 5000), () => start(position));
    }

    async function decide() {
      if (cluster.isFaulty && !frozen) {
        if (counts.crashes + counts.pauses < MOST_CRASHES && random() < crashRate) halt();
        else if (random() < 0.1) await sleep(clock, Math.floor(random() * 400));
      }
      await frozen;
      if (!cluster.isFaulty || random() >= faultRate) return undefined;
      counts.faults++;
      return ["fail", "loseReply", "repeat", "repeat"][Math.floor(random() * 4)];
    }

    const scripted = workActivity(ownClock, effects, history);
    const options = {
      backend: withFaults(withOneQueue(backend), decide),
      jobsAtOnce: 2,
      clock: ownClock,
      timing: TIMING,
      deployment: () => deployment,
      findActivityType: () => scripted,
      startsMarkedTriggers: true,
      publicUrl: async () => "",
      random,
      newGuid: () => derivedId(random()),
    };
    startWorker(options, 3000).then(
      (worker) => (workers[position] = worker),
      () => start(position),
    );
  }

  for (let position = 0; position < WORKERS; position++) start(position);
  return cluster;
}
