import { Ban, RotateCcw } from "lucide-react";
import type { ReactNode } from "react";
import { post, route } from "../server/client.ts";
import { useAction } from "../server/live.ts";
import { ErrorNote } from "../ui/states.tsx";

interface ActionProps {
  triggerName: string;
  triggerRunId: string;
  isOpen: boolean;
}

/** Cancels a trigger run that is waiting or running, and reruns any other. */
export function TriggerRunAction({ triggerName, triggerRunId, isOpen }: ActionProps): ReactNode {
  const path = route`/triggers/${triggerName}/triggerRuns/${triggerRunId}/${isOpen ? "cancel" : "rerun"}`;
  const action = useAction(() => post(path));
  return (
    <>
      {/* The second click of a double click would find the other verb here. */}
      <button onClick={({ detail }) => detail < 2 && action.mutate()}>
        {isOpen ? <Ban /> : <RotateCcw />} {isOpen ? "Cancel" : "Rerun"}
      </button>
      <ErrorNote error={action.error} />
    </>
  );
}
