import { Ban } from "lucide-react";
import { type ReactNode, useState } from "react";
import { post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { Dialog } from "../ui/dialog.tsx";
import type { Rerunnable } from "./rerun.tsx";

export function CancelButton({ run: { runId, pipelineName, status } }: { run: Rerunnable }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const [isRecursive, setRecursive] = useState(true);
  const close = (): void => setAsking(false);
  const cancel = useAction(
    () => post(route`/pipelineruns/${runId}/cancel`, { query: { isRecursive } }),
    close,
  );
  return (
    <>
      <button
        type="button"
        className="danger"
        disabled={status === "Canceling"}
        onClick={() => setAsking(true)}
      >
        <Ban /> Cancel run
      </button>
      {isAsking && (
        <Dialog
          title={`Cancel this run of ${pipelineName}`}
          verb="Cancel run"
          isDangerous
          action={cancel}
          onSubmit={cancel.mutate}
          onClose={close}
        >
          <p>
            Activities in progress are stopped, and nothing more starts, not even those that handle a failure.
            What has been done stays done.
          </p>
          <label className="row">
            <input
              type="checkbox"
              checked={isRecursive}
              onChange={({ target }) => setRecursive(target.checked)}
            />
            Cancel the runs that it started too
          </label>
        </Dialog>
      )}
    </>
  );
}
