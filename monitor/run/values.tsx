import type { RunValues, ShownValue } from "#api";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ErrorNote } from "../ui/states.tsx";
import { partOfRun, type Watched } from "./queries.ts";
import { CopyButton, describeCut, DownloadButton, oneLine, type ValueSource } from "./value.tsx";

/** Each variable costs a read or two, and few are watched by the second. */
const VALUES_MS = 5000;
const INLINE_CHARS = 60;

/** Parameters, variables and the return value. */
export function NamedValues({ watched: { runId, pollMs } }: { watched: Watched }): ReactNode {
  const { data, error } = useQuery(partOfRun<RunValues>({ runId, pollMs: pollMs && VALUES_MS }, "values"));
  if (!data) return <ErrorNote error={error} />;
  const groups = [
    { title: "Parameters", kind: "parameter", values: data.parameters },
    { title: "Variables", kind: "variable", values: data.variables },
    {
      title: "Returned",
      kind: "returnValue",
      values: data.returnValue ? [{ name: "value", ...data.returnValue }] : [],
    },
  ] as const;
  return groups.map(
    ({ title, kind, values }) =>
      values.length > 0 && (
        <section key={kind} className="named-values" aria-label={title}>
          <h2>{title}</h2>
          <ul>
            {values.map((value) => (
              <NamedValue key={value.name} value={value} source={{ runId, kind, of: value.name }} />
            ))}
          </ul>
        </section>
      ),
  );
}

function NamedValue({
  value: { name, text, cut },
  source,
}: {
  value: ShownValue & { name: string };
  source: ValueSource;
}): ReactNode {
  const line = oneLine(text);
  const pair = (
    <>
      <bdi className="muted">{name}</bdi>{" "}
      <code dir="ltr">{line.length > INLINE_CHARS ? `${line.slice(0, INLINE_CHARS)}…` : line}</code>
    </>
  );
  if (line.length <= INLINE_CHARS && !cut) return <li>{pair}</li>;
  return (
    <li>
      <details className="value-block">
        <summary>{pair}</summary>
        <pre tabIndex={0}>{text}</pre>
        <span className="row">
          {cut ? (
            <span className="tag tone-waiting">{describeCut(cut)}</span>
          ) : (
            <CopyButton label={name} text={text} />
          )}
          <DownloadButton label={name} source={source} />
        </span>
      </details>
    </li>
  );
}
