// What can be asked of triggers, and what they are told about their own runs.
import { findUnreadable } from "../../checks/links.ts";
import { blockersOf } from "../../checks/validate.ts";
import type { Factory } from "../../definitions/model.ts";
import type { BlobEventsTrigger, Trigger } from "../../definitions/trigger-model.ts";
import type { ChildResult, RunRequest } from "../../pipelines/model.ts";
import type { BlobEvent } from "../../triggers/blob-events.ts";
import type { CustomEvent } from "../../triggers/custom-events.ts";
import { endRun, openRun } from "../../triggers/open-runs.ts";
import {
  attemptAfter,
  isOpen,
  outcomeOf,
  readTriggerRunId,
  type TriggerRun,
} from "../../triggers/trigger-runs.ts";
import { fire, type TriggerState } from "../../triggers/trigger-step.ts";
import { overdueAtMsOf, skipWindowsUntil } from "../../triggers/window-progress.ts";
import { digest } from "../../values/digest.ts";
import { UserError } from "../../values/errors.ts";
import { stringifyJson } from "../../values/json.ts";
import { formatInstant } from "../../values/timestamp.ts";
import type { Asked, Askers } from "../askers.ts";
import { BlobIntake } from "../blobs/blob-intake.ts";
import type { LoggedEvent } from "../events/event-log.ts";
import { EventNotes } from "../events/event-notes.ts";
import type { Runtime } from "../runtime.ts";
import { remind } from "../storage/agenda.ts";
import { META } from "../storage/format.ts";
import type { Ledger } from "../storage/ledger.ts";
import { adoptRerun } from "./adoption.ts";
import { findStartable, findTrigger } from "./find-trigger.ts";
import { type EventOutcome, Intake, type Success } from "./intake.ts";
import { Timetables } from "./timetables.ts";
import { createTriggerLedger, ledgeredOf, shouldRun, stepOf, tellDependents } from "./trigger-ledger.ts";
import { FIRINGS, latestRun, putRow, type TriggerTransaction } from "./trigger-rows.ts";
import { TriggerViews } from "./trigger-views.ts";

export interface TriggerChange extends Asked {
  to: "Started" | "Stopped";
  at: string;
}

export interface OverdueWindow {
  windowStart: string;
  /** What it waits for. Absent while its pipeline runs. */
  message?: string;
}

function choose({ state, nowMs }: TriggerTransaction, to: TriggerChange["to"], by: string | undefined): void {
  Object.assign(state, { chosen: to, lastChange: { to, at: formatInstant(nowMs), by } });
}

export class Triggers {
  readonly timetables: Timetables;
  readonly views: TriggerViews;
  readonly eventNotes: EventNotes;
  readonly #intake: Intake;
  readonly #blobIntake: BlobIntake;
  readonly #runtime: Runtime;
  readonly #ledger: Ledger<TriggerState>;
  #noticed: Factory | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#ledger = createTriggerLedger(runtime);
    this.#intake = new Intake(runtime, this.#ledger);
    this.#blobIntake = new BlobIntake(runtime, this);
    this.timetables = new Timetables(runtime, this.#ledger);
    this.views = new TriggerViews(runtime, this.#ledger);
    this.eventNotes = new EventNotes(runtime);
  }

  get #factory(): Factory {
    return this.#runtime.deployment().factory;
  }

  async isStarted(name: string): Promise<boolean> {
    if (!this.#factory.triggers.get(name) && findUnreadable(this.#factory, "trigger", name)) {
      return (await this.#ledger.read(name)).startedAtMs !== undefined;
    }
    const trigger = findTrigger(this.#factory, name);
    return shouldRun(this.#runtime, trigger, await this.#ledger.read(trigger.name));
  }

  /** From one read. The oldest window comes first. */
  async standing(trigger: Trigger): Promise<{ isStarted: boolean; overdue: OverdueWindow[] }> {
    const state = await this.#ledger.read(trigger.name);
    const isStarted = shouldRun(this.#runtime, trigger, state);
    if (!isStarted || trigger.type !== "TumblingWindowTrigger") return { isStarted, overdue: [] };
    const overdue = state.open
      .filter((run) => overdueAtMsOf(trigger, run) <= this.#runtime.clock.now())
      .flatMap(({ firing: { window }, message }) =>
        window ? { windowStart: formatInstant(window.startMs), message } : [],
      );
    return { isStarted, overdue };
  }

  /** Undefined while it is stopped. A trigger that its file marks as Started takes that state here. */
  async startedAtMs(name: string): Promise<number | undefined> {
    return (await this.#ledger.update(name, () => {})).startedAtMs;
  }

  /** `fromMs` is for a hand-over: all that came before it is taken as done, and nothing after it is lost. */
  async start(name: string, { fromMs, by }: Asked & { fromMs?: number } = {}): Promise<void> {
    const trigger = findStartable(this.#factory, name);
    await this.#ledger.update(trigger.name, (transaction) => {
      const { state } = transaction;
      choose(transaction, "Started", by);
      if (trigger.type === "BlobEventsTrigger")
        transaction.errands.push({ kind: "beginScan", triggerName: trigger.name });
      if (fromMs === undefined) return;
      state.startedAtMs = fromMs;
      state.scheduleDueAtMs = fromMs;
      if (trigger.type !== "TumblingWindowTrigger") return;
      skipWindowsUntil(trigger, state, fromMs);
      tellDependents(this.#factory, transaction);
    });
  }

  /** Runs that have started go on. A broken trigger can be stopped too, so that mending it starts nothing. */
  async stop(name: string, { by }: Asked = {}): Promise<void> {
    const trigger = findUnreadable(this.#factory, "trigger", name) ?? findTrigger(this.#factory, name);
    await this.#ledger.update(trigger.name, (transaction) => choose(transaction, "Stopped", by));
  }

  async acceptEvent(event: BlobEvent, via: LoggedEvent["via"] = "Delivery"): Promise<EventOutcome[]> {
    const outcomes = await this.#blobIntake.accept(event);
    await this.eventNotes.blob(event, via, outcomes);
    return outcomes;
  }

  offerBlobEvent(trigger: BlobEventsTrigger, event: BlobEvent): Promise<EventOutcome> {
    return this.#intake.offerBlobEvent(trigger, event);
  }

  async acceptCustomEvent(event: CustomEvent): Promise<EventOutcome[]> {
    const outcomes = await this.#intake.acceptCustomEvent(event);
    await this.eventNotes.custom(event, outcomes);
    return outcomes;
  }

  acceptSuccess(triggerName: string, success: Success): Promise<void> {
    return this.#intake.acceptSuccess(triggerName, success);
  }

  /** Fires again for the same occurrence, window or event, with the definitions as they are now. */
  async rerun(name: string, triggerRunId: string, { by }: Asked = {}): Promise<void> {
    const trigger = findStartable(this.#factory, name);
    let attempt: number | undefined;
    await this.#ledger.update(trigger.name, async (transaction) => {
      const latest = await this.#requireRun(transaction, triggerRunId);
      // If this edit runs again after its commit went through, it finds its own attempt.
      if (latest.attempt === attempt) return;
      if (transaction.state.open.includes(latest)) {
        throw new UserError(
          "TriggerRunNotEnded",
          "That window is running or waiting to run. Cancel it first.",
        );
      }
      if (latest.firing.window && trigger.type !== "TumblingWindowTrigger") {
        throw new UserError("InvalidRerun", `The trigger "${trigger.name}" no longer has windows.`);
      }
      attempt = latest.attempt + 1;
      const step = stepOf(this.#runtime, transaction, trigger);
      const run = { ...attemptAfter(latest, latest.firing, step.nowMs), requestedBy: by };
      if (run.firing.window) openRun(step.state, run);
      else fire(step, run, "Succeeded");
    });
  }

  /** Starts a rerun as the next attempt at a firing, if that needs one, and says whether it did. */
  async adopt(awaited: NonNullable<RunRequest["awaitedBy"]>, request: RunRequest): Promise<boolean> {
    let isAdopted = false;
    await this.#ledger.update(awaited.triggerName, async (transaction) => {
      isAdopted = await adoptRerun(this.#runtime, transaction, awaited.firingKey, request);
    });
    return isAdopted;
  }

  /** A waiting window ends at once; a running one follows its pipeline run. */
  async cancel(name: string, triggerRunId: string, { by }: Asked = {}): Promise<void> {
    await this.#ledger.update(findTrigger(this.#factory, name).name, async (transaction) => {
      const run: TriggerRun & Askers = await this.#requireRun(transaction, triggerRunId);
      if (isOpen(run)) run.cancelledBy ??= by;
      if (run.status === "Waiting") this.#end(transaction, run, { status: "Cancelled" });
      else if (run.status === "Inprogress") {
        for (const { runId, outcome } of run.pipelineRuns)
          if (!outcome) transaction.errands.push({ kind: "cancelRun", runId, by });
      } else if (run.status !== "Cancelled") {
        throw new UserError("TriggerRunEnded", `That trigger run has already ended as ${run.status}.`);
      }
    });
  }

  /** The same commit opens the next window and tells dependents, so neither waits for a tick. */
  async runEnded(
    awaited: NonNullable<RunRequest["awaitedBy"]>,
    { runId, status, error }: ChildResult,
  ): Promise<void> {
    await this.#ledger.update(awaited.triggerName, async (transaction) => {
      const run = await latestRun(this.#runtime.store, transaction, awaited.firingKey);
      const started = run?.pipelineRuns.find((one) => one.runId === runId && !one.outcome);
      if (!run || !started) return;
      started.outcome = status;
      run.message ??= run.status === "Inprogress" ? error?.message : undefined;
      // An occurrence's trigger run has ended already, but a backfill of the failed ones needs to know this.
      if (run.status !== "Inprogress") return putRow(transaction, FIRINGS + run.firing.key, run);
      if (outcomeOf(run) !== "Inprogress")
        this.#end(transaction, run, { status: outcomeOf(run), message: run.message });
    });
  }

  async upstreamChanged(name: string): Promise<void> {
    await this.#ledger.update(name, ({ state }) => void (state.upstreamNews = (state.upstreamNews ?? 0) + 1));
  }

  async visit(name: string, dueAtMs: number): Promise<void> {
    await this.#ledger.visit(name, dueAtMs);
  }

  /** Puts every trigger on the agenda when the definitions have changed; otherwise idle triggers cost nothing. */
  async noticeDefinitions(): Promise<void> {
    const { store, clock } = this.#runtime;
    const factory = this.#factory;
    if (factory === this.#noticed) return;
    const triggers = [...factory.triggers];
    const blocked = triggers.map(({ name }) => blockersOf(factory, "trigger", name).length > 0);
    const { retentionDays, notifications = [] } = factory.settings;
    const hash = digest(stringifyJson([triggers, blocked, retentionDays, notifications.map(({ on }) => on)]));
    if ((await store.get<{ hash: string }>(META, "triggers"))?.record.hash !== hash) {
      const dueAtMs = clock.now();
      await Promise.all(
        triggers.map(({ name }) => remind(store, { subject: { kind: "trigger", name }, dueAtMs })),
      );
      await store.put(META, "triggers", { hash });
    }
    this.#noticed = factory;
  }

  #end(
    transaction: TriggerTransaction,
    run: TriggerRun,
    ending: Pick<TriggerRun, "status" | "message">,
  ): void {
    const trigger = this.#factory.triggers.get(transaction.name);
    const policy = trigger?.type === "TumblingWindowTrigger" ? trigger : undefined;
    endRun(ledgeredOf(this.#runtime, transaction), run, ending, policy);
  }

  async #requireRun(transaction: TriggerTransaction, id: string): Promise<TriggerRun> {
    const wanted = readTriggerRunId(transaction.name, id);
    const latest = wanted && (await latestRun(this.#runtime.store, transaction, wanted.firingKey));
    if (latest && latest.status !== "Batched" && wanted.attempt <= latest.attempt) return latest;
    throw new UserError(
      "TriggerRunNotFound",
      `The trigger "${transaction.name}" has no run with the id "${id}".`,
    );
  }
}
