import type { ReactNode } from "react";
import { useFactory } from "../server/factory.ts";
import { useChoices } from "../ui/address.ts";
import { FilterSelect } from "../ui/filter-select.tsx";

const HOUR_MS = 3_600_000;
const STATUSES = {
  "": "All",
  Failed: "Failed",
  Running: "Running",
  Succeeded: "Succeeded",
  Cancelled: "Cancelled",
};

export const PERIODS = [
  { value: "1h", label: "Last hour", withinMs: HOUR_MS },
  { value: "24h", label: "Last 24 hours", withinMs: 24 * HOUR_MS },
  { value: "7d", label: "Last 7 days", withinMs: 7 * 24 * HOUR_MS },
  { value: "30d", label: "Last 30 days", withinMs: 30 * 24 * HOUR_MS },
];

export function RunFilters(): ReactNode {
  const [choices, setChoices] = useChoices();
  // A page's token belongs to the filters that gave it.
  const choose = (changes: typeof choices): void => setChoices({ ...changes, after: undefined });
  const { pipelineNames = [], triggerNames = [] } = useFactory().data ?? {};

  const dayFilter = (key: string, label: string): ReactNode => (
    <label className="row">
      {label}
      <input
        type="date"
        value={choices[key] ?? ""}
        onChange={({ target }) => setChoices({ [key]: target.value, after: undefined }, { replace: true })}
      />
    </label>
  );

  return (
    <search className="row run-filters">
      <div className="segments" role="group" aria-label="Status">
        {Object.entries(STATUSES).map(([status, label]) => (
          <button
            key={status}
            aria-pressed={status === (choices.status ?? "")}
            onClick={() => choose({ status })}
          >
            {label}
          </button>
        ))}
      </div>
      <FilterSelect name="pipeline" options={pipelineNames} />
      <FilterSelect name="trigger" options={triggerNames} />
      <select
        aria-label="Time"
        value={choices.time ?? ""}
        onChange={({ target }) => choose({ time: target.value, from: undefined, to: undefined })}
      >
        <option value="">Any time</option>
        {PERIODS.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
        <option value="days">Between days (UTC)</option>
      </select>
      {choices.time === "days" && dayFilter("from", "From")}
      {choices.time === "days" && dayFilter("to", "To")}
    </search>
  );
}
