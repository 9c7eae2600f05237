import "./pipelines.css";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { ParameterField } from "#api";
import { get, post, route } from "../server/client.ts";
import { useFactory } from "../server/factory.ts";
import { newIdempotencyKey, useAction } from "../server/live.ts";
import { addressOf, goTo } from "../ui/address.ts";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorNote } from "../ui/states.tsx";
import { faultOf, isText, ParameterInput } from "./parameter-input.tsx";

interface StartProps {
  name: string;
  /** The form begins with that run's values. */
  fromRunId?: string;
  onClose: () => void;
}

export function StartDialog({ name, fromRunId, onClose }: StartProps): ReactNode {
  const { data, error, isPending } = useQuery({
    queryKey: ["parameters", name, fromRunId],
    queryFn: ({ signal }) =>
      get<{ value: ParameterField[] }>(route`/pipelines/${name}/parameters`, {
        query: { runId: fromRunId },
        signal,
      }),
    refetchInterval: false,
    gcTime: 0,
  });
  const mode = useFactory().data?.mode;
  const [edits, setEdits] = useState(new Map<string, string>());
  const [showsFaults, setShowsFaults] = useState(false);
  // Sending the same form again, after a lost reply, gives the same run.
  const [key, setKey] = useState(newIdempotencyKey);
  const fields = data?.value ?? [];
  const textOf = (field: ParameterField): string => edits.get(field.name) ?? firstTextOf(field);

  const start = useAction(
    () =>
      post<{ runId: string }>(route`/pipelines/${name}/createRun`, {
        body: Object.fromEntries(fields.flatMap((field) => argumentOf(field, textOf(field)))),
        headers: { "idempotency-key": key },
      }),
    ({ runId }) => {
      onClose();
      goTo(addressOf.run(runId));
    },
  );

  function submit(): void {
    setShowsFaults(true);
    if (!fields.some((field) => faultOf(field, textOf(field)))) start.mutate();
  }

  // It opens once it has its fields, so that the first of them takes the focus.
  if (isPending) return null;
  return (
    <Dialog
      title={`Run ${name}`}
      verb="Start the run"
      canSubmit={Boolean(data)}
      action={start}
      onSubmit={submit}
      onClose={onClose}
    >
      {data ? (
        fields.length === 0 && <p className="muted">It has no parameters.</p>
      ) : (
        <ErrorNote error={error} />
      )}
      {fields.map((field) => (
        <ParameterInput
          key={field.name}
          field={field}
          text={textOf(field)}
          isCopy={fromRunId !== undefined}
          showsFault={showsFaults}
          onChange={(text) => {
            setEdits(new Map(edits).set(field.name, text));
            setKey(newIdempotencyKey());
          }}
        />
      ))}
      {mode !== "local" && <p className="note tone-waiting">It reads and writes the real stores.</p>}
    </Dialog>
  );
}

function firstTextOf({ isSecure, earlierText, defaultText }: ParameterField): string {
  return isSecure ? "" : (earlierText ?? defaultText ?? "");
}

/** What is left at its default is not sent, so a hidden default holds and an absent one stays null. */
function argumentOf(field: ParameterField, text: string): [string, unknown][] {
  const isBlank = isText(field) ? field.isSecure && text === "" : text.trim() === "";
  if (isBlank || text === (field.defaultText ?? "")) return [];
  return [[field.name, field.isSecure ? { type: "SecureString", value: text } : text]];
}
