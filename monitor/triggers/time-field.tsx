import { type ReactNode, useState } from "react";
import { useTimeZone } from "../ui/time.tsx";
import { wallClock } from "./wall-clock.ts";

interface TimeFieldProps {
  label: string;
  timeMs: number | undefined;
  /** Undefined while the time is incomplete. */
  onChange: (timeMs: number | undefined) => void;
}

/** A time in the zone that the monitor shows. */
export function TimeField({ label, timeMs, onChange }: TimeFieldProps): ReactNode {
  const zone = useTimeZone();
  const clock = wallClock(zone);
  // While it is typed in, what the page makes of a half-typed year must not be written back.
  const [draft, setDraft] = useState<string>();
  const shown = timeMs === undefined ? "" : new Date(clock.toWall(timeMs)).toISOString().slice(0, 19);
  return (
    <label className="field">
      <span className="muted">
        {label} ({zone})
      </span>
      <input
        type="datetime-local"
        step={1}
        max="9999-12-30T00:00"
        required
        value={draft ?? shown.replace(/:00$/, "")}
        onBlur={() => setDraft(undefined)}
        onChange={({ target: { value, valueAsNumber, validity } }) => {
          setDraft(value);
          onChange(validity.valid && value >= "1900" ? clock.fromWall(valueAsNumber) : undefined);
        }}
      />
    </label>
  );
}
