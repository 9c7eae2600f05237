import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { BackfillRecord, TriggerRecord } from "#api";
import { post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { useChoices } from "../ui/address.ts";
import { counted } from "../ui/numbers.ts";
import { Card } from "../ui/page.tsx";
import { ErrorNote } from "../ui/states.tsx";
import type { Cell, Selection } from "./heat-map/cells.ts";
import { nounOf } from "./queries.ts";
import { reveal } from "./reveal.ts";
import { TimeField } from "./time-field.tsx";
import { isoOf } from "./wall-clock.ts";

type Kind = BackfillRecord["which"];

const KINDS: Record<Kind, { label: string; meaning: string }> = {
  missing: { label: "Missing", meaning: "those that are due and never ran" },
  failed: { label: "Failed", meaning: "those that last failed or were cancelled" },
  all: { label: "All", meaning: "all that are due and not under way, even if they succeeded" },
};

interface FormProps {
  trigger: TriggerRecord;
  selection: Selection;
  /** Those of the map that are selected. */
  cells: Cell[];
  onClose: () => void;
}

/** The narrowest kind that has something to run. */
function likelyKind(cells: Cell[]): Kind {
  const has = (...statuses: string[]): boolean => cells.some(({ status }) => statuses.includes(status));
  if (has("NotRun", "Skipped", "Missed")) return "missing";
  return has("Failed", "Cancelled") ? "failed" : "missing";
}

export function BackfillForm({ trigger, selection, cells, onClose }: FormProps): ReactNode {
  const [choices, choose] = useChoices();
  const [concurrency, setConcurrency] = useState("");
  const kinds = Object.keys(KINDS) as Kind[];
  const which = kinds.find((kind) => kind === choices.which) ?? likelyKind(cells);
  const path = route`/triggers/${trigger.name}/backfills`;
  const range = { from: isoOf(selection.fromMs), to: isoOf(selection.toMs), which };
  const plan = useQuery({
    queryKey: ["backfill plan", path, range],
    queryFn: ({ signal }) => post<{ count: number }>(path, { body: { ...range, dryRun: true }, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: false,
    gcTime: 0,
  });
  const start = useAction(
    () => post<BackfillRecord>(path, { body: { ...range, concurrency: Number(concurrency) || undefined } }),
    ({ id }) => choose({ from: undefined, to: undefined, which: undefined, backfill: id }),
  );
  const count = plan.data?.count ?? 0;
  const amount = counted(count, nounOf(trigger));
  const pace = concurrency
    ? `${concurrency} at a time beside the trigger`
    : "within the trigger's own concurrency";
  const canStart =
    count > 0 && !plan.isPlaceholderData && !plan.isError && !start.isPending && !start.isSuccess;
  const edit = (edge: "from" | "to") => (timeMs: number | undefined) => {
    if (timeMs !== undefined) choose({ [edge]: isoOf(timeMs) }, { replace: true });
  };
  return (
    <Card title="Backfill a range">
      <form
        ref={reveal}
        className="padded backfill-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (canStart) start.mutate();
        }}
      >
        <TimeField label="From" timeMs={selection.fromMs} onChange={edit("from")} />
        <TimeField label="To" timeMs={selection.toMs} onChange={edit("to")} />
        <div className="field" role="group" aria-label="Run">
          <span className="muted">Run</span>
          <div className="segments">
            {kinds.map((kind) => (
              <button
                key={kind}
                type="button"
                aria-pressed={kind === which}
                onClick={() => choose({ which: kind }, { replace: true })}
              >
                {KINDS[kind].label}
              </button>
            ))}
          </div>
        </div>
        <label className="field">
          <span className="muted">Concurrency</span>
          <input
            type="number"
            min={1}
            max={50}
            placeholder="Shared"
            value={concurrency}
            onChange={({ target }) => setConcurrency(target.value)}
          />
        </label>
        <div className="row actions">
          <button type="button" onClick={onClose}>
            Close
          </button>
          <button className="primary" disabled={!canStart}>
            {count > 0 ? `Run ${amount}` : "Run"}
          </button>
        </div>
        <p role="status" className={plan.isPlaceholderData ? "muted" : undefined}>
          {plan.isPending && "Counting…"}
          {plan.isSuccess &&
            count === 0 &&
            `Nothing to run: “${KINDS[which].label}” takes ${KINDS[which].meaning}.`}
          {plan.isSuccess && count > 0 && (
            <>
              <strong>{amount} will run</strong>: {KINDS[which].meaning}. Oldest first, {pace}.
            </>
          )}
        </p>
        <ErrorNote error={plan.error ?? start.error} />
      </form>
    </Card>
  );
}
