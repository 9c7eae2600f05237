import { Ban, RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { Dialog } from "../ui/dialog.tsx";

interface ActionProps {
  triggerName: string;
  triggerRunId: string;
  status: string;
  /** The time or the event that it is for. */
  subject: ReactNode;
}

const EFFECTS = {
  Cancel: "It starts nothing more, and its runs in progress are cancelled. What has been done stays done.",
  Rerun:
    "The trigger's arguments are evaluated again, and every activity of its pipelines runs, even if it has succeeded before.",
};

/** Cancels a trigger run that is waiting or running, and reruns any other. */
export function TriggerRunAction({ triggerName, triggerRunId, status, subject }: ActionProps): ReactNode {
  const verb = status === "Waiting" || status === "Inprogress" ? "Cancel" : "Rerun";
  // The dialog keeps to what was asked, even if the status changes under it.
  const [asked, setAsked] = useState<typeof verb>();
  return (
    <>
      <button onClick={() => setAsked(verb)}>
        {verb === "Cancel" ? <Ban /> : <RotateCcw />} {verb}
      </button>
      {asked && (
        <ActionDialog
          {...{ triggerName, triggerRunId, subject }}
          verb={asked}
          onClose={() => setAsked(undefined)}
        />
      )}
    </>
  );
}

function ActionDialog(
  props: Omit<ActionProps, "status"> & { verb: keyof typeof EFFECTS; onClose: () => void },
): ReactNode {
  const { triggerName, triggerRunId, subject, verb, onClose } = props;
  const path = route`/triggers/${triggerName}/triggerRuns/${triggerRunId}/${verb.toLowerCase()}`;
  const action = useAction(() => post(path), onClose);
  return (
    <Dialog
      title={verb === "Cancel" ? `Cancel this run of ${triggerName}` : `Rerun ${triggerName}`}
      verb={verb === "Cancel" ? "Cancel trigger run" : verb}
      isDangerous={verb === "Cancel"}
      action={action}
      onSubmit={() => action.mutate()}
      onClose={onClose}
    >
      <p className="message">
        For <strong>{subject}</strong>. {EFFECTS[verb]}
      </p>
    </Dialog>
  );
}
