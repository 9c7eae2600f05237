import { type ReactNode, useState } from "react";
import type { Watermark } from "#api";
import { post } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { Dialog } from "../ui/dialog.tsx";

export const EARLIEST_MARK = "1900-01-01";

interface RewindProps {
  database: object;
  mark: Watermark;
  /** What the field holds at first. */
  to: string;
  onClose: () => void;
}

/** A mark is typed as text, since a browser's own field would drop four of its seven digits. */
export function RewindDialog({ database, mark: { table, mark }, to, onClose }: RewindProps): ReactNode {
  const [typed, setTyped] = useState(to);
  const rewindTo = typed.trim();
  const rewind = useAction(
    () => post("/watermarks/rewind", { body: { ...database, table, rewindTo } }),
    onClose,
  );
  return (
    <Dialog
      title={`Rewind ${table}`}
      verb="Rewind"
      isDangerous
      canSubmit={rewindTo !== ""}
      action={rewind}
      onSubmit={() => rewind.mutate()}
      onClose={onClose}
    >
      <label className="field">
        New mark, on the source’s clock
        <input
          value={typed}
          placeholder="2026-01-15T09:30:00"
          onChange={({ target }) => setTyped(target.value)}
        />
      </label>
      <div className="note rewind-note tone-waiting">
        <p className="message">
          {rewindTo === "" ? (
            <>
              The mark is <code>{mark}</code>. Give an earlier time, or <code>{EARLIEST_MARK}</code> to load
              the whole table again.
            </>
          ) : (
            <>
              The next run loads again every row of <strong>{table}</strong> that changed from{" "}
              <code>{rewindTo}</code>, less the pipeline’s look-back, up to <code>{mark}</code>, along with
              whatever is new. This starts no run, and the mark cannot be moved forward by hand.
            </>
          )}
        </p>
      </div>
    </Dialog>
  );
}
