// A factory on the real engine, with throwaway state and a clock that its owner moves.
import { Readable } from "node:stream";
import type { FileStore } from "../../connectors/file-store.ts";
import type { Engine } from "../../engine/engine.ts";
import type { ActivityRunRecord, PipelineRunRecord, TriggerRunRecord } from "../../engine/queries/records.ts";
import type { Deployment, EngineOptions, Observer } from "../../engine/runtime.ts";
import type { Store } from "../../engine/storage/store.ts";
import type { BlobEvent } from "../../triggers/blob-events.ts";
import { required } from "../../values/errors.ts";
import type { ValueObject } from "../../values/value.ts";
import { vaultAccessOf } from "../vault-access.ts";
import { completeEvent } from "./arrivals.ts";
import { BlobPaths } from "./blob-paths.ts";
import { LoopGuard, MAX_FIRINGS_IN_CHAINS } from "./loop-guard.ts";
import { simulatedConnections } from "./stores.ts";
import { VirtualClock } from "./virtual-clock.ts";
import { type StandIns, VirtualHost } from "./virtual-host.ts";

/** Playing out is given up when the engine has been woken this often and only child runs have ended. */
const MAX_WAKES_WITHOUT_ENDING = 20_000;

interface SimulationOptions extends Pick<Deployment, "factory" | "connections"> {
  startMs: number;
  /** Allows changes to remote stores, and Web calls other than GET beyond this machine. */
  write?: boolean;
  publicUrl: EngineOptions["publicUrl"];
  observer?: Observer;
  standIns?: StandIns;
  /** The activity runs after which an Until that takes no time counts as endless. */
  untilLimit?: number;
  /** Aborting makes `settle`, `advanceTo` and `playOut` return at once. Call `halt` afterwards. */
  signal?: AbortSignal;
}

/** No trigger is started at first. Runs move only within `settle`, `advanceTo`, the two `play`s and `halt`. */
export class Simulation {
  /** By id, oldest first, each as it now stands. */
  readonly pipelineRuns = new Map<string, PipelineRunRecord>();
  readonly triggerRuns = new Map<string, TriggerRunRecord>();
  /** A sentence for each endless loop that was cut short. */
  readonly faults: string[] = [];
  readonly paths: BlobPaths;
  /** While false, files that change raise no event. */
  raisesEvents = true;
  /** With nothing more in it, the engine lists no store for events and publishes no outcome. */
  readonly deployment: Pick<Deployment, "factory" | "connections">;
  readonly #options: SimulationOptions;
  readonly #clock: VirtualClock;
  readonly #loops: LoopGuard;
  readonly #events: BlobEvent[] = [];
  #opened: VirtualHost | undefined;
  #wakesAtLastEnding = 0;

  static async open(options: SimulationOptions): Promise<Simulation> {
    const simulation = new Simulation(options);
    simulation.#opened = await VirtualHost.open(simulation.#clock, {
      ...options.standIns,
      deployment: () => simulation.deployment,
      publicUrl: options.publicUrl,
      observer: simulation.#observer(),
    });
    return simulation;
  }

  private constructor(options: SimulationOptions) {
    this.#options = options;
    this.#loops = new LoopGuard(options.untilLimit);
    this.#clock = new VirtualClock(options.startMs);
    this.paths = new BlobPaths(options.factory, options.startMs);
    const connections = simulatedConnections(options.connections, {
      now: () => this.nowMs,
      mayWriteRemotely: options.write === true,
      raise: (event) => void (this.raisesEvents && this.#events.push(event)),
    });
    this.deployment = { factory: options.factory, connections };
  }

  get engine(): Engine {
    return this.#host.engine;
  }

  get store(): Store {
    return this.#host.store;
  }

  get nowMs(): number {
    return this.#clock.now();
  }

  get #host(): VirtualHost {
    return required(this.#opened, "the host");
  }

  /** Its event is delivered by the next `settle`. */
  async putFile(path: string, content: string | AsyncIterable<Buffer>): Promise<void> {
    const [store, inStore, signal] = await this.openPath(path);
    const chunks = typeof content === "string" ? Readable.from([Buffer.from(content)]) : content;
    await store.write(inStore, chunks, { signal, confirmLease: () => Promise.resolve() });
  }

  /** Says whether there was such a file. */
  async deleteFile(path: string): Promise<boolean> {
    const [store, inStore, signal] = await this.openPath(path);
    const entry = await store.stat(inStore, signal);
    return entry?.kind === "file" && (await store.delete(entry, signal)) === "gone";
  }

  /** Takes a custom event in either schema. Its id and time may be left out. */
  async sendEvent(event: ValueObject): Promise<void> {
    await this.engine.triggers.acceptCustomEvent(completeEvent(event, this.nowMs));
  }

  /** Does all that can happen now, and gives when something next can: Infinity for never. */
  async settle(): Promise<number> {
    const { signal } = this.#options;
    for (this.#loops.reset(); ; this.#loops.addLink()) {
      // Events wait until no activity runs, so that their order does not depend on the disk's speed.
      const events = this.#events.splice(0);
      await Promise.all(events.map((event) => this.engine.triggers.acceptEvent(event)));
      const nextAtMs = await this.#host.runDue(signal);
      if (this.#events.length === 0 || signal?.aborted) return nextAtMs;
    }
  }

  /** Plays all that is due before `timeMs`. What is due exactly then waits, so that files can be put first. */
  async advanceTo(timeMs: number): Promise<void> {
    while (this.nowMs < timeMs) {
      const nextAtMs = await this.settle();
      if (this.#options.signal?.aborted) return;
      this.#clock.moveTo(Math.min(nextAtMs, timeMs));
    }
  }

  /** Lets time pass until nothing more is due, or the runs that are left seem endless. */
  async playOut(): Promise<void> {
    this.#wakesAtLastEnding = this.#host.wakeCount;
    while (this.#host.wakeCount - this.#wakesAtLastEnding < MAX_WAKES_WITHOUT_ENDING) {
      const nextAtMs = await this.settle();
      if (nextAtMs === Infinity || this.#options.signal?.aborted) return;
      this.#clock.moveTo(nextAtMs);
    }
  }

  /** Lets time pass until `isDone`. False if nothing more is due first, or the clock has moved `maxMoves` times. */
  async playUntil(isDone: () => boolean | Promise<boolean>, maxMoves: number): Promise<boolean> {
    for (let moves = 0; ; moves++) {
      const nextAtMs = await this.settle();
      if (await isDone()) return true;
      if (nextAtMs === Infinity || moves === maxMoves || this.#options.signal?.aborted) return false;
      this.#clock.moveTo(nextAtMs);
    }
  }

  /** Stops every trigger and cancels every run that has not ended. */
  async halt(): Promise<void> {
    this.raisesEvents = false;
    this.#events.length = 0;
    for (const { name } of this.#options.factory.triggers) await this.engine.triggers.stop(name);
    // A run may end just before its cancel, which is then refused.
    await Promise.allSettled(this.unfinishedRunIds().map((runId) => this.engine.cancelRun(runId, true)));
    await this.#host.runDue();
  }

  /** Runs that are queued have not been announced, but their triggers name them. */
  unfinishedRunIds(): string[] {
    const triggered = [...this.triggerRuns.values()].flatMap((run) => Object.values(run.triggeredPipelines));
    const runIds = new Set([...this.pipelineRuns.keys(), ...triggered]);
    return [...runIds].filter((runId) => !this.pipelineRuns.get(runId)?.runEnd);
  }

  /** Gives the store, the path within it, and a signal that never aborts. */
  async openPath(written: string): Promise<[FileStore, string, AbortSignal]> {
    const { service, path } = this.paths.locate(written);
    const { factory, connections } = this.deployment;
    return [await connections.fileStore(service, vaultAccessOf(factory)), path, new AbortController().signal];
  }

  #observer(): Observer {
    const { observer } = this.#options;
    return {
      pipelineRun: (record) => {
        const isChild = record.invokedBy.pipelineRunId !== undefined;
        if (!isChild && record.runEnd !== null) this.#wakesAtLastEnding = this.#host.wakeCount;
        this.pipelineRuns.set(record.runId, record);
        observer?.pipelineRun?.(record);
      },
      triggerRun: (record) => {
        if (!this.triggerRuns.has(record.triggerRunId)) this.#guardChain(record);
        this.triggerRuns.set(record.triggerRunId, record);
        observer?.triggerRun?.(record);
      },
      activityRun: (record) => {
        this.#guardUntil(record);
        observer?.activityRun?.(record);
      },
      trouble: (what, error) => observer?.trouble?.(what, error),
    };
  }

  #guardChain({ triggerName }: TriggerRunRecord): void {
    if (!this.#loops.isEndlessChain(triggerName)) return;
    this.faults.push(
      `The trigger "${triggerName}" was stopped at the limit of ${MAX_FIRINGS_IN_CHAINS} firings in a chain ` +
        "that takes no time. A pipeline probably writes a file that starts it again; narrow the trigger's path.",
    );
    this.#host.begin("Stopping a trigger", this.engine.triggers.stop(triggerName));
  }

  #guardUntil(record: ActivityRunRecord): void {
    if (!this.#loops.isEndlessUntil(record)) return;
    this.faults.push(
      `A run of "${record.pipelineName}" was cancelled at the limit of ${this.#loops.untilLimit} activity ` +
        "runs in an Until that takes no time. The clock moves only while runs wait, so give the loop a Wait.",
    );
    this.#host.begin("Cancelling a run", this.engine.cancelRun(record.pipelineRunId, true));
  }
}
