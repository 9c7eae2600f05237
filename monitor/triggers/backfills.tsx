import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { BackfillRecord, TriggerRecord } from "#api";
import { get, post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { useChoices } from "../ui/address.ts";
import { Dialog } from "../ui/dialog.tsx";
import { formatCount } from "../ui/numbers.ts";
import { Status } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { useTriggerPart } from "./queries.ts";

/** Those that are going, and the one that the address names, which stays when it has ended. */
export function Backfills({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const [{ backfill: id }] = useChoices();
  const going = trigger.backfills.find((one) => one.id === id);
  const { data: named } = useTriggerPart(trigger, ["backfill", id], async (path, signal) =>
    id === undefined ? null : (going ?? get<BackfillRecord>(path + route`/backfills/${id}`, { signal })),
  );
  const shown = named && named.id === id && !going ? [...trigger.backfills, named] : trigger.backfills;
  return shown.map((backfill) => <BackfillRow key={backfill.id} backfill={backfill} />);
}

function BackfillRow({ backfill }: { backfill: BackfillRecord }): ReactNode {
  const { id, triggerName, status, planned, running, succeeded, failed, cancelled, waitingFor } = backfill;
  const [, choose] = useChoices();
  const [isAsking, setIsAsking] = useState(false);
  const onClose = (): void => setIsAsking(false);
  const cancel = useAction(() => post(route`/triggers/${triggerName}/backfills/${id}/cancel`), onClose);
  const shares = [
    { label: "succeeded", tone: "good", count: succeeded },
    { label: "failed", tone: "bad", count: failed },
    { label: "cancelled", tone: "neutral", count: cancelled },
    { label: "running", tone: "busy", count: running },
  ].filter(({ count }) => count > 0);
  const done = `${formatCount(succeeded + failed + cancelled)} of ${formatCount(planned)} done`;
  return (
    <section className="card backfill" aria-label="Backfill">
      <Status status={status} />
      <span>
        <strong>Backfill</strong> <Time at={backfill.from} /> to <Time at={backfill.to} />
      </span>
      <div className="shares" role="progressbar" aria-label="Backfill" aria-valuetext={done}>
        {shares.map(({ tone, count }) => (
          <span key={tone} className={`tone-${tone}`} style={{ width: `${(100 * count) / planned}%` }} />
        ))}
      </div>
      <span className="muted">
        {[
          done,
          ...shares
            .filter(({ tone }) => tone !== "good")
            .map((one) => `${formatCount(one.count)} ${one.label}`),
        ].join(", ")}
      </span>
      {status === "InProgress" ? (
        <button onClick={() => setIsAsking(true)}>Cancel backfill</button>
      ) : (
        <button className="quiet" aria-label="Dismiss" onClick={() => choose({ backfill: undefined })}>
          <X />
        </button>
      )}
      {running === 0 && waitingFor[0] && <p className="message muted">{waitingFor[0]}</p>}
      {isAsking && (
        <Dialog
          title="Cancel this backfill"
          verb="Cancel backfill"
          isDangerous
          action={cancel}
          onSubmit={() => cancel.mutate()}
          onClose={onClose}
        >
          <p>Its runs in progress are cancelled, and it starts no more. What has ended stays as it is.</p>
        </Dialog>
      )}
    </section>
  );
}
