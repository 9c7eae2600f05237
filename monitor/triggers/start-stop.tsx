import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Backlog, TriggerRecord } from "#api";
import { get, post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { Dialog } from "../ui/dialog.tsx";
import { counted } from "../ui/numbers.ts";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { hasTimetable, hasWindows } from "./queries.ts";
import { TimeField } from "./time-field.tsx";
import { isoOf, MINUTE_MS } from "./wall-clock.ts";

interface DialogProps {
  trigger: TriggerRecord;
  onClose: () => void;
}

export function StartStop({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const [asked, setAsked] = useState<"Start" | "Stop">();
  const verb = trigger.properties.runtimeState === "Started" ? "Stop" : "Start";
  const onClose = (): void => setAsked(undefined);
  return (
    <>
      <button
        aria-label={`${verb} ${trigger.name}`}
        disabled={verb === "Start" && trigger.problems.length > 0}
        onClick={() => setAsked(verb)}
      >
        {verb === "Start" ? <Play /> : <Pause />} {verb}
      </button>
      {asked === "Start" && <StartDialog trigger={trigger} onClose={onClose} />}
      {asked === "Stop" && <StopDialog trigger={trigger} onClose={onClose} />}
    </>
  );
}

function StartDialog({ trigger, onClose }: DialogProps): ReactNode {
  const path = route`/triggers/${trigger.name}`;
  const [isHandOver, setIsHandOver] = useState(false);
  const [fromMs, setFromMs] = useState<number | undefined>(
    () => Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS,
  );
  const query = { from: isHandOver && fromMs !== undefined ? isoOf(fromMs) : undefined };
  const backlog = useQuery({
    queryKey: ["backlog", path, query],
    queryFn: ({ signal }) => get<Backlog>(`${path}/backlog`, { query, signal }),
    placeholderData: keepPreviousData,
  });
  const start = useAction(() => post(`${path}/start`, { query }), onClose);
  const count = backlog.data?.count ?? 0;
  return (
    <Dialog
      title={`Start ${trigger.name}`}
      verb={count > 0 ? `Start and run ${counted(count, "window")}` : "Start"}
      canSubmit={backlog.isSuccess && !backlog.isPlaceholderData && (!isHandOver || fromMs !== undefined)}
      action={start}
      onSubmit={() => start.mutate()}
      onClose={onClose}
    >
      <p className="message">{trigger.summary}.</p>
      <label className="row">
        <input
          type="checkbox"
          checked={isHandOver}
          onChange={({ target }) => setIsHandOver(target.checked)}
        />
        Take over from a time, as from Data Factory
      </label>
      {isHandOver && <TimeField label="Hand-over time" timeMs={fromMs} onChange={setFromMs} />}
      <Loaded query={backlog}>
        {({ oldestWindowStart, handOver }) => (
          <div className={`note ${count > 0 ? "tone-waiting" : "tone-neutral"}`} role="status">
            <p>
              {handOver}{" "}
              {oldestWindowStart ? (
                <>
                  <strong>A backlog of {counted(count, "window")}</strong> since{" "}
                  <Time at={oldestWindowStart} /> will run, oldest first.
                </>
              ) : hasWindows(trigger) ? (
                "No window is due yet."
              ) : (
                !handOver && "It fires from now on. What happened while it was stopped is not caught up."
              )}
            </p>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

function StopDialog({ trigger, onClose }: DialogProps): ReactNode {
  const stop = useAction(() => post(route`/triggers/${trigger.name}/stop`), onClose);
  const meanwhile = hasWindows(trigger)
    ? "Windows that fall due meanwhile run when it is started again."
    : `${hasTimetable(trigger) ? "Occurrences" : "Events"} that come meanwhile start nothing, and are not caught up.`;
  return (
    <Dialog
      title={`Stop ${trigger.name}`}
      verb="Stop"
      isDangerous
      action={stop}
      onSubmit={() => stop.mutate()}
      onClose={onClose}
    >
      <p>Runs in progress and backfills go on. {meanwhile}</p>
    </Dialog>
  );
}
