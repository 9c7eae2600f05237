// The header gathers stretches of outcomes, and moves them to a page when it has many. A page never changes, and
// later ones lie over earlier ones. So a commit reads nothing for this, and a process reads each page once.
import type { Trigger } from "../../definitions/trigger-model.ts";
import { paint, type Stretch, stretchOf, withRecent } from "../../triggers/outcomes.ts";
import type { TriggerRun } from "../../triggers/trigger-runs.ts";
import type { TriggerState } from "../../triggers/trigger-step.ts";
import { sortable } from "../../values/digest.ts";
import type { Store } from "../storage/store.ts";
import { partitionOf } from "../storage/subjects.ts";
import { FIRINGS, putRow, type TriggerTransaction } from "./trigger-rows.ts";

const PAGES = "o|";
const STRETCHES_PER_PAGE = 24;

/** Takes in the runs that a commit is about to store. */
export function noteOutcomes(trigger: Trigger | undefined, transaction: TriggerTransaction): void {
  const { state, changes } = transaction;
  const runs = [...changes.values()]
    .flatMap((change) =>
      change.kind !== "remove" && change.key.startsWith(FIRINGS) ? (change.record as TriggerRun) : [],
    )
    .filter(({ status }) => status !== "Batched");
  if (runs.length === 0) return;
  const outcomes = (state.outcomes ??= { recent: [], stretches: [], pageCount: 0 });
  outcomes.recent = withRecent(outcomes.recent, runs);
  for (const run of runs)
    if (run.firing.scheduledAtMs !== undefined) paint(outcomes.stretches, stretchOf(trigger, run));
  if (outcomes.stretches.length >= STRETCHES_PER_PAGE)
    putRow(transaction, PAGES + sortable(outcomes.pageCount++), outcomes.stretches.splice(0));
}

interface Merged {
  pageCount: number;
  stretches: Stretch[];
}

export class OutcomeLog {
  readonly #store: Store;
  readonly #merged = new Map<string, Merged>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** In order of time, with the runs that are open. */
  async stretches(trigger: Trigger, { outcomes, open }: TriggerState): Promise<Stretch[]> {
    const { pageCount = 0, stretches: latest = [] } = outcomes ?? {};
    const partition = partitionOf({ kind: "trigger", name: trigger.name });
    const known = this.#merged.get(partition);
    const earlier = known && known.pageCount <= pageCount ? known : { pageCount: 0, stretches: [] };
    const stretches: Stretch[] = [...earlier.stretches];
    if (earlier.pageCount < pageCount) {
      const range = { from: PAGES + sortable(earlier.pageCount), before: PAGES + sortable(pageCount) };
      for (const { record } of await this.#store.scan<Stretch[]>(partition, range))
        for (const stretch of record) paint(stretches, stretch);
      this.#merged.set(partition, { pageCount, stretches: [...stretches] });
    }
    for (const stretch of [...latest, ...open.map((run) => stretchOf(trigger, run))])
      paint(stretches, stretch);
    return stretches;
  }
}
