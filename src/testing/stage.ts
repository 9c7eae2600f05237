// The simulation behind one test factory. Calls that move it take turns, and fail for whatever went wrong meanwhile.
import pLimit from "p-limit";
import { withOwnApi } from "../app/own-api.ts";
import { Simulation } from "../app/simulation/simulation.ts";
import { Catalog } from "../definitions/catalog.ts";
import type { Factory } from "../definitions/model.ts";
import type { PipelineRunRecord } from "../engine/queries/records.ts";
import type { Deployment } from "../engine/runtime.ts";
import { derivedId, seededRandom } from "../values/digest.ts";
import { required, UserError } from "../values/errors.ts";
import { accountOf } from "./account.ts";
import { Activities } from "./activities.ts";
import { misuse, timeText } from "./conversions.ts";
import { Family } from "./family.ts";
import { readRun } from "./read-run.ts";
import type { Run } from "./results.ts";
import { Stubs } from "./stubs.ts";

/** Enough to poll every ten seconds for twelve hours, and few enough to give up within a test's patience. */
const MAX_CLOCK_MOVES = 5000;
const MAX_ACTIVITY_RUNS_IN_UNTIL = 2000;

export class Stage {
  readonly stubs: Stubs;
  readonly #closing = new AbortController();
  readonly #activities: Activities;
  readonly #inTurn = pLimit(1);
  readonly #complaints: unknown[] = [];
  /** Those that the test has started. The simulation hears of a run only once it leaves the queue. */
  readonly #startedIds = new Set<string>();
  readonly #family = new Family();
  #idCount = 0;
  #opened: Simulation | undefined;

  static async open(loaded: Deployment, startMs: number): Promise<Stage> {
    const stage = new Stage(loaded.factory);
    const deployment = withOwnApi(
      loaded,
      async (...call) => (await import("../api/own-calls.ts")).answerOwnCall(...call),
      () => ({ engine: stage.simulation.engine, factory: () => stage.factory }),
    );
    stage.#opened = await Simulation.open({
      ...deployment,
      startMs,
      // Whatever lies outside the home, the test has bound itself.
      write: true,
      untilLimit: MAX_ACTIVITY_RUNS_IN_UNTIL,
      signal: stage.#closing.signal,
      publicUrl: () => Promise.resolve("http://millrace.invalid"),
      standIns: {
        findActivityType: stage.#activities.find,
        random: seededRandom("test"),
        newGuid: () => stage.newId(),
      },
      observer: {
        trouble: (_what, error) => stage.#complaints.push(error),
        pipelineRun: (record) => stage.#noteRun(record),
      },
    });
    return stage;
  }

  private constructor(factory: Factory) {
    this.stubs = new Stubs(factory, (stubbed) => this.#deploy(stubbed));
    this.#activities = new Activities({
      stubs: this.stubs,
      closing: this.#closing.signal,
      pipelineOf: async (runId) => (await this.simulation.engine.queries.pipelineRun(runId)).pipelineName,
      complain: (error) => this.#complaints.push(error),
    });
  }

  get simulation(): Simulation {
    if (this.#closing.signal.aborted)
      throw misuse("The factory has been closed. Is a call missing its await?");
    return required(this.#opened, "the simulation");
  }

  get factory(): Factory {
    return this.simulation.deployment.factory;
  }

  /** The same ones in every run of a test. */
  newId(): string {
    return derivedId("test", this.#idCount++);
  }

  noteStarted(runId: string): void {
    this.#startedIds.add(runId);
  }

  /** Oldest first. */
  runIds(): string[] {
    const { simulation } = this;
    return [
      ...new Set([...simulation.pipelineRuns.keys(), ...simulation.unfinishedRunIds(), ...this.#startedIds]),
    ];
  }

  read(runId: string): Promise<Run> {
    return readRun(this.simulation.store, runId, (parent) => this.#family.childrenOf(parent));
  }

  readAll(runIds: string[]): Promise<Run[]> {
    return Promise.all(runIds.map((runId) => this.read(runId)));
  }

  refuseStub(): void {
    if (this.#activities.isCalledByStub)
      throw misuse(
        "A stub may read and write data, but cannot move runs or the clock: they are waiting for it.",
      );
  }

  /** For work that moves runs. */
  async act<T>(work: () => Promise<T>): Promise<T> {
    this.refuseStub();
    return this.#inTurn(work);
  }

  /** Makes a change, lets all happen that then can at once, and gives the runs that began. */
  async change(work: () => Promise<unknown>): Promise<Run[]> {
    // The call that is running the stub will deliver its events.
    if (this.#activities.isCalledByStub) return work().then(() => []);
    return this.act(async () => {
      const before = new Set(this.runIds());
      await work();
      await this.settle();
      return this.readAll(this.runIds().filter((runId) => !before.has(runId)));
    });
  }

  async settle(): Promise<void> {
    await this.simulation.settle();
    this.#throwComplaint();
  }

  /** Plays all that is due before the time. */
  async advanceTo(timeMs: number): Promise<void> {
    await this.simulation.advanceTo(timeMs);
    this.#throwComplaint();
  }

  /** Moves the clock until `isDone`. `describe` says what is still awaited, if that never comes. */
  async playUntil(isDone: () => boolean | Promise<boolean>, describe: () => Promise<string>): Promise<void> {
    const { simulation } = this;
    const isOver = await simulation.playUntil(async () => this.#hasComplaint() || isDone(), MAX_CLOCK_MOVES);
    this.#throwComplaint();
    if (isOver) return;
    const cause =
      (await this.simulation.settle()) === Infinity
        ? "It can never end, because nothing more is due."
        : `It had not ended by ${timeText(simulation.nowMs)}, after the limit of ${MAX_CLOCK_MOVES} moves of the clock. ` +
          "If it is meant to take longer, move the clock with clock.advance.";
    throw new UserError("NeverEnds", `${cause}\n\n${await describe()}`);
  }

  async describeRuns(runIds: string[]): Promise<string> {
    return (await this.readAll(runIds)).map(accountOf).join("\n");
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#inTurn(() => this.#opened?.halt());
  }

  #noteRun(record: PipelineRunRecord): void {
    const fault = this.#family.add(record);
    if (fault === undefined) return;
    this.#complaints.push(new UserError("NeverEnds", fault));
    // A cancel would never catch up with the calls. With nothing to call, they all fail and unwind.
    this.#deploy({ ...this.factory, pipelines: new Catalog() });
  }

  #deploy(factory: Factory): void {
    required(this.#opened, "the simulation").deployment.factory = factory;
  }

  #hasComplaint(): boolean {
    return this.#complaints.length + this.simulation.faults.length > 0;
  }

  #throwComplaint(): void {
    if (this.#family.restartCount()) this.stubs.deploy();
    const faults = this.simulation.faults.splice(0).map((fault) => new UserError("NeverEnds", fault));
    for (const complaint of [...this.#complaints.splice(0), ...faults]) throw complaint;
  }
}
