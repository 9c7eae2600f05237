import type { ShownValue, ValueKind } from "#api";
import { useMutation } from "@tanstack/react-query";
import { Check, Clipboard, Download } from "lucide-react";
import type { ReactNode } from "react";
import { route, send } from "../server/client.ts";
import { ErrorNote } from "../ui/states.tsx";
import { formatBytes } from "./wording.tsx";

export interface ValueSource {
  runId: string;
  kind: ValueKind;
  of?: string;
}

const KEPT_MS = 60_000;

/** A link could not carry the credentials. The bytes are never parsed here, so numbers stay exact. */
async function download({ runId, kind, of }: ValueSource): Promise<void> {
  const response = await send("GET", route`/pipelineruns/${runId}/value`, { query: { kind, of } });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `${kind}-${runId.slice(0, 8)}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

export function DownloadButton({ label, source }: { label: string; source: ValueSource }): ReactNode {
  const saving = useMutation({ mutationFn: download });
  return (
    <>
      <button
        type="button"
        className="quiet"
        aria-label={`Download ${label}`}
        title={`Download ${label}`}
        aria-busy={saving.isPending}
        onClick={() => saving.isPending || saving.mutate(source)}
      >
        <Download />
      </button>
      <ErrorNote error={saving.error} />
    </>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const copying = useMutation({ mutationFn: () => navigator.clipboard.writeText(text) });
  // Browsers have no clipboard for a page that comes over plain HTTP from another machine.
  if (!isSecureContext) return null;
  return (
    <button
      type="button"
      className="quiet"
      aria-label={`Copy ${label}`}
      title={`Copy ${label}`}
      onClick={() => copying.mutate()}
      onBlur={copying.reset}
    >
      {copying.isSuccess ? <Check /> : <Clipboard />}
    </button>
  );
}

export function describeCut({ chars, isAtLeast }: NonNullable<ShownValue["cut"]>): string {
  return `Cut off: the whole is ${isAtLeast ? "over" : "about"} ${formatBytes(chars)}.`;
}

export function ValueBlock({
  title,
  value,
  source,
}: {
  title: string;
  value: ShownValue;
  source: ValueSource;
}): ReactNode {
  const label = title.toLowerCase();
  return (
    <section className="value-block" aria-label={title}>
      <header className="row">
        <h3>{title}</h3>
        {value.cut && <span className="tag tone-waiting">{describeCut(value.cut)}</span>}
        <span className="row actions">
          {!value.cut && <CopyButton label={label} text={value.text} />}
          <DownloadButton label={label} source={source} />
        </span>
      </header>
      {value.text && <pre tabIndex={0}>{value.text}</pre>}
    </section>
  );
}

/** A line break within JSON's strings is escaped, so only the layout is lost. */
export const oneLine = (json: string): string => json.replace(/\n */g, " ");
