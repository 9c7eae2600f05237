// Joins the pure trigger logic to storage: what each commit to a trigger's partition goes on to do.
import { findUnreadable } from "../../checks/links.ts";
import { blockersOf } from "../../checks/validate.ts";
import type { Factory } from "../../definitions/model.ts";
import type { RerunWindowsTrigger, Trigger } from "../../definitions/trigger-model.ts";
import { archiveFinished, endCancelled } from "../../triggers/backfills.ts";
import { advanceTimed } from "../../triggers/timed-progress.ts";
import { isTimed, type Timeline } from "../../triggers/timeline.ts";
import {
  earliest,
  type Ledgered,
  newTriggerState,
  setStarted,
  type TriggerState,
  type TriggerStep,
} from "../../triggers/trigger-step.ts";
import { derivedId } from "../../values/digest.ts";
import { alertErrands, isWanted } from "../notice-errands.ts";
import type { TriggerRunRecord } from "../queries/records.ts";
import type { Runtime } from "../runtime.ts";
import { hasRoom, Ledger, readLedger } from "../storage/ledger.ts";
import { fireBatches } from "./batches.ts";
import { launch } from "./launch.ts";
import { noteOutcomes } from "./outcome-log.ts";
import { expireReceipts } from "./receipts.ts";
import {
  BACKFILLS,
  putRow,
  recordRun,
  runReader,
  storedTimeline,
  type TriggerTransaction,
} from "./trigger-rows.ts";

/** How soon a worker is reminded of a trigger that a passing command has changed. */
const HAND_OVER_MS = 250;

export function createTriggerLedger(runtime: Runtime): Ledger<TriggerState> {
  return new Ledger<TriggerState>(runtime, {
    kind: "trigger",
    initialState: newTriggerState,
    async settle(transaction) {
      const nextMs = await settle(runtime, transaction);
      noteOutcomes(runtime.deployment().factory.triggers.get(transaction.name), transaction);
      return nextMs;
    },
    onCommit({ errands }) {
      for (const errand of errands) {
        if (errand.kind === "list") runtime.observer.triggerRun?.(errand.entry.record as TriggerRunRecord);
      }
    },
  });
}

async function settle(runtime: Runtime, transaction: TriggerTransaction): Promise<number | undefined> {
  const { factory } = runtime.deployment();
  const { name, state, nowMs } = transaction;
  const trigger = factory.triggers.get(name);
  if (!trigger) {
    // A removed trigger counts as stopped. One whose file is broken is only having an outage.
    if (state.chosen === "Stopped" || !findUnreadable(factory, "trigger", name))
      setStarted(state, false, nowMs);
    return undefined;
  }

  const step = stepOf(runtime, transaction, trigger);
  if (endCancelled(step)) return nowMs;
  let nextMs: number | undefined;
  if (isTimed(trigger)) nextMs = await advanceTimed({ ...step, trigger });
  // Every change to a window is listed, and may change what others wait for.
  if (trigger.type === "TumblingWindowTrigger" && transaction.errands.some(({ kind }) => kind === "list"))
    tellDependents(factory, transaction);
  if (trigger.type === "BlobEventsTrigger")
    nextMs = await fireBatches(runtime.store, transaction, { ...step, trigger });
  if (trigger.type === "RerunTumblingWindowTrigger") askForRerun(factory, transaction, trigger);
  archiveFinished(step);
  // A backfill commits all the time, and only a worker removes reminders.
  const handOverMs = state.backfills.length > 0 ? runtime.timing.leaseMs : HAND_OVER_MS;
  const handOverAtMs = runtime.startsOnlyBackfills ? nowMs + handOverMs : undefined;
  return earliest(nextMs, handOverAtMs, await expireReceipts(runtime, transaction));
}

export function isBlocked(factory: Factory, trigger: Trigger): boolean {
  return trigger.pipelines.length === 0 || blockersOf(factory, "trigger", trigger.name).length > 0;
}

/** Once for each range that the trigger is given, however often it is stopped and started. */
function askForRerun(
  factory: Factory,
  { state, errands }: TriggerTransaction,
  trigger: RerunWindowsTrigger,
): void {
  const { name, parentName, fromMs, toMs, concurrency } = trigger;
  const id = derivedId(name.toLowerCase(), fromMs, toMs);
  if (state.startedAtMs === undefined || state.requestedBackfillId === id) return;
  if (blockersOf(factory, "trigger", name).length + blockersOf(factory, "trigger", parentName).length > 0)
    return;
  state.requestedBackfillId = id;
  errands.push({
    kind: "backfill",
    triggerName: parentName,
    id,
    request: { fromMs, toMs, concurrency, which: "all" },
  });
}

export function shouldRun(runtime: Runtime, trigger: Trigger, { chosen }: TriggerState): boolean {
  const runtimeState = chosen ?? (runtime.startsMarkedTriggers ? trigger.runtimeState : undefined);
  return runtimeState === "Started" && trigger.missing.length === 0;
}

export function ledgeredOf(runtime: Runtime, transaction: TriggerTransaction): Ledgered {
  const { name, state, nowMs, errands } = transaction;
  return {
    state,
    nowMs,
    record: (run) => recordRun(transaction, run),
    alert: (alert) => errands.push(...alertErrands(runtime, name, alert, nowMs)),
    hasRoom: () => hasRoom(transaction),
  };
}

export function stepOf(runtime: Runtime, transaction: TriggerTransaction, trigger: Trigger): TriggerStep {
  const { state, nowMs } = transaction;
  // A passing command must not start a trigger only because its file marks it as Started.
  const takesState = !runtime.startsOnlyBackfills || state.chosen !== undefined;
  if (takesState) setStarted(state, shouldRun(runtime, trigger, state), nowMs);
  return {
    ...ledgeredOf(runtime, transaction),
    trigger,
    startsOnlyBackfills: runtime.startsOnlyBackfills,
    isBlocked: isTimed(trigger) && isBlocked(runtime.deployment().factory, trigger),
    watchesOverdue: isWanted(runtime, "overdue"),
    launch: (run, position) => launch(runtime, transaction, trigger, run, position),
    readRuns: runReader(runtime.store, transaction),
    upstream: timelineReader(runtime),
    archive: (backfill) => putRow(transaction, BACKFILLS + backfill.id, backfill),
  };
}

/** Reads each trigger's state once, however many windows ask about it. */
export function timelineReader(runtime: Runtime): (name: string) => Promise<Timeline | undefined> {
  const states = new Map<Trigger, TriggerState>();
  return async (name) => {
    const trigger = runtime.deployment().factory.triggers.get(name);
    if (!trigger || !isTimed(trigger)) return undefined;
    const subject = { kind: "trigger", name: trigger.name } as const;
    const state =
      states.get(trigger) ?? (await readLedger<TriggerState>(runtime.store, subject)) ?? newTriggerState();
    states.set(trigger, state);
    return storedTimeline(runtime.store, trigger, state);
  };
}

/** Lets the window triggers that depend on this one look again. */
export function tellDependents({ triggers }: Factory, { name, errands }: TriggerTransaction): void {
  const upstream = triggers.get(name);
  for (const trigger of triggers) {
    if (trigger.type !== "TumblingWindowTrigger" || trigger === upstream) continue;
    const depends = trigger.dependsOn?.some(
      ({ triggerName }) => triggerName && triggers.get(triggerName) === upstream,
    );
    const isTold = errands.some(
      (errand) => errand.kind === "tellDependent" && errand.triggerName === trigger.name,
    );
    if (depends && !isTold) errands.push({ kind: "tellDependent", triggerName: trigger.name });
  }
}
