// Triggers as the monitor shows them. Once its pages of outcomes are read, a poll reads only a trigger's header.
import { findUnreadable } from "../../checks/links.ts";
import type { Trigger } from "../../definitions/trigger-model.ts";
import { spanOf } from "../../triggers/coverage.ts";
import {
  countFailed,
  failuresAround,
  type HeatMap,
  heatMap,
  type History,
  MAX_MAPPED_DAYS,
} from "../../triggers/heat-map.ts";
import { type RecentOutcome, withRecent } from "../../triggers/outcomes.ts";
import { isTimed } from "../../triggers/timeline.ts";
import type { TriggerState } from "../../triggers/trigger-step.ts";
import { upcomingFirings } from "../../triggers/upcoming.ts";
import { backlogOf, hasRunsAhead, skipWindowsUntil } from "../../triggers/window-progress.ts";
import { handOverText } from "../../triggers/wording.ts";
import { digest } from "../../values/digest.ts";
import { UserError } from "../../values/errors.ts";
import { stringifyJson } from "../../values/json.ts";
import { DAY_MS, formatInstant } from "../../values/timestamp.ts";
import type { Runtime } from "../runtime.ts";
import type { Ledger } from "../storage/ledger.ts";
import { findTimed, findTrigger } from "./find-trigger.ts";
import { OutcomeLog } from "./outcome-log.ts";
import { type BackfillRecord, backfillRecord, type FiringTimes, firingTimes } from "./timetable-records.ts";
import { shouldRun } from "./trigger-ledger.ts";
import type { TriggerChange } from "./triggers.ts";

const UPCOMING_COUNT = 5;

export interface Backlog {
  count: number;
  oldestWindowStart?: string;
  /** What the hand-over means, if one was asked about. */
  handOver?: string;
}

export interface TriggerStatus {
  runtimeState: "Started" | "Stopped";
  /** The last start or stop command, if there has been one. */
  lastChange?: TriggerChange;
  /** Whatever its state. */
  upcoming: FiringTimes[];
  backlog: Backlog;
  /** Its windows and backfilled occurrences that are open. */
  running: number;
  waiting: number;
  oldestWaiting?: { start: string; message?: string };
  /** Windows or occurrences that failed and have not been run again, in all its history. */
  failed?: { count: number; latest: string };
  /** Events that wait for their batch. */
  batched: number;
  /** Those that are still going. */
  backfills: BackfillRecord[];
  /** Oldest first. */
  recent: { at: string; status: RecentOutcome["status"] }[];
  /** Changes whenever its state or any of its runs does. */
  revision: string;
}

export class TriggerViews {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger<TriggerState>;
  readonly #log: OutcomeLog;

  constructor(runtime: Runtime, ledger: Ledger<TriggerState>) {
    this.#runtime = runtime;
    this.#ledger = ledger;
    this.#log = new OutcomeLog(runtime.store);
  }

  /** Also of a trigger whose file cannot be read. */
  async status(name: string): Promise<TriggerStatus> {
    const { factory } = this.#runtime.deployment();
    const isUnreadable = !factory.triggers.get(name) && findUnreadable(factory, "trigger", name);
    const trigger = isUnreadable ? undefined : findTrigger(factory, name);
    const state: TriggerState & { lastChange?: TriggerChange } = await this.#ledger.read(name);
    const isStarted = trigger ? shouldRun(this.#runtime, trigger, state) : state.startedAtMs !== undefined;
    const upcoming =
      trigger && isTimed(trigger) ? upcomingFirings(trigger, this.#runtime.clock.now(), UPCOMING_COUNT) : [];
    const waiting = state.open.filter(({ status }) => status === "Waiting");
    const [oldest] = waiting;
    return {
      runtimeState: isStarted ? "Started" : "Stopped",
      lastChange: state.lastChange,
      upcoming: upcoming.map(firingTimes),
      backlog: await this.#backlog(trigger, state),
      running: state.open.length - waiting.length,
      waiting: waiting.length,
      oldestWaiting: oldest && {
        start: formatInstant(spanOf(oldest.firing).startMs),
        message: oldest.message,
      },
      failed: await this.#failed(trigger, state),
      batched: state.queued ? state.queued.next - state.queued.first : 0,
      backfills: trigger ? state.backfills.map((one) => backfillRecord(trigger, state, one)) : [],
      recent: withRecent(state.outcomes?.recent ?? [], state.open).map(({ atMs, status }) => ({
        at: formatInstant(atMs),
        status,
      })),
      revision: digest(stringifyJson(state)),
    };
  }

  /** How many windows are due and would run if the trigger were started, from `fromMs` if that is given. */
  async backlog(name: string, fromMs: number | undefined): Promise<Backlog> {
    const trigger = findTrigger(this.#runtime.deployment().factory, name);
    const state = { ...(await this.#ledger.read(trigger.name)) };
    if (fromMs === undefined) return this.#backlog(trigger, state);
    if (trigger.type === "TumblingWindowTrigger") skipWindowsUntil(trigger, state, fromMs);
    const handOver = handOverText(trigger.type, fromMs, this.#runtime.clock.now());
    return { ...(await this.#backlog(trigger, state)), handOver };
  }

  async heatMap(name: string, fromMs: number, toMs: number): Promise<HeatMap> {
    if (toMs < fromMs) throw new UserError("InvalidRange", "The range ends before it begins.");
    if (toMs - fromMs > MAX_MAPPED_DAYS * DAY_MS)
      throw new UserError("InvalidRange", `The range is longer than the limit of ${MAX_MAPPED_DAYS} days.`);
    return heatMap(await this.#history(name), { startMs: fromMs, endMs: toMs }, this.#runtime.clock.now());
  }

  /** The starts of the nearest failed windows or occurrences on either side of a time. */
  async failuresAround(name: string, atMs: number): Promise<{ previous?: string; next?: string }> {
    const { previousMs, nextMs } = failuresAround(await this.#history(name), atMs);
    const [previous, next] = [previousMs, nextMs].map((ms) => (ms === undefined ? ms : formatInstant(ms)));
    return { previous, next };
  }

  async #history(name: string): Promise<History> {
    const trigger = findTimed(this.#runtime.deployment().factory, name);
    const state = await this.#ledger.read(trigger.name);
    return { trigger, state, stretches: await this.#log.stretches(trigger, state) };
  }

  async #failed(trigger: Trigger | undefined, state: TriggerState): Promise<TriggerStatus["failed"]> {
    if (!trigger || !isTimed(trigger)) return undefined;
    const history = { trigger, state, stretches: await this.#log.stretches(trigger, state) };
    const { previousMs } = failuresAround(history, Infinity);
    return previousMs === undefined
      ? undefined
      : { count: countFailed(history), latest: formatInstant(previousMs) };
  }

  async #backlog(trigger: Trigger | undefined, state: TriggerState): Promise<Backlog> {
    if (trigger?.type !== "TumblingWindowTrigger") return { count: 0 };
    const ran = hasRunsAhead(trigger, state) ? await this.#log.stretches(trigger, state) : [];
    const { count, oldestStartMs } = backlogOf(trigger, state, ran, this.#runtime.clock.now());
    return {
      count,
      oldestWindowStart: oldestStartMs === undefined ? undefined : formatInstant(oldestStartMs),
    };
  }
}
