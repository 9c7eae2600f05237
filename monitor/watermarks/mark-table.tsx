import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, Rewind } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Watermark } from "#api";
import { post } from "../server/client.ts";
import { addressOf, useChoices } from "../ui/address.ts";
import { counted } from "../ui/numbers.ts";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { EARLIEST_MARK, RewindDialog } from "./rewind-dialog.tsx";

const HISTORY_LENGTH = 50;
const TONES = { Advanced: "good", Ignored: "neutral", Rewound: "waiting" };

/** Polling would keep a serverless database awake. */
export const ONLY_WHEN_ASKED = {
  refetchInterval: false,
  refetchOnWindowFocus: false,
  refetchOnReconnect: false,
} as const;

export interface Database {
  linkedService: string;
  parameters: object;
}

type Change = Watermark["history"][number];

export function MarkTable({ database, marks }: { database: Database; marks: Watermark[] }): ReactNode {
  const [choices, choose] = useChoices();
  const [rewinding, setRewinding] = useState<{ mark: Watermark; to: string }>();
  const { linkedService } = database;
  const rows = marks.map((mark) => {
    const { table, history } = mark;
    const isOpen = choices.linkedService === linkedService && choices.table === table;
    const toggle = (): void =>
      choose(isOpen ? { linkedService: undefined, table: undefined } : { linkedService, table });
    return (
      <tbody key={table}>
        <tr>
          <td>
            <button className="quiet disclosure message" aria-expanded={isOpen} onClick={toggle}>
              {isOpen ? <ChevronDown /> : <ChevronRight />} {table}
            </button>
          </td>
          <td>
            <code>{mark.mark}</code>
          </td>
          <td>
            <Time at={mark.changedAt} />
          </td>
          <td>{history[0] && <Outcome change={history[0]} />}</td>
          <td className="number">
            <button aria-label={`Rewind ${table}`} onClick={() => setRewinding({ mark, to: "" })}>
              <Rewind /> Rewind…
            </button>
          </td>
        </tr>
        {isOpen && (
          <tr className="history">
            <td colSpan={5}>
              <History database={database} table={table} onRewind={(to) => setRewinding({ mark, to })} />
            </td>
          </tr>
        )}
      </tbody>
    );
  });
  return (
    <div className="scrolled">
      <table className="marks">
        <thead>
          <tr>
            {["Table", "Mark, on the source’s clock", "Changed", "Last entry"].map((label) => (
              <th key={label}>{label}</th>
            ))}
            <th aria-label="Actions" />
          </tr>
        </thead>
        {rows}
      </table>
      {rewinding && (
        <RewindDialog database={database} {...rewinding} onClose={() => setRewinding(undefined)} />
      )}
    </div>
  );
}

function Outcome({ change: { outcome, runId, rowsCopied } }: { change: Change }): ReactNode {
  return (
    <span className="row">
      <span className={`tag tone-${TONES[outcome]}`}>{outcome}</span>
      {rowsCopied !== null && <span>{counted(rowsCopied, "row")}</span>}
      {runId && <Link href={addressOf.run(runId)}>See the run</Link>}
    </span>
  );
}

function History(props: { database: Database; table: string; onRewind: (to: string) => void }): ReactNode {
  const body = { ...props.database, table: props.table, history: HISTORY_LENGTH };
  const query = useQuery({
    queryKey: ["watermark history", body],
    queryFn: async ({ signal }) =>
      (await post<{ value: Watermark[] }>("/queryWatermarks", { body, signal })).value[0] ?? null,
    ...ONLY_WHEN_ASKED,
  });
  return (
    <Loaded query={query}>
      {(mark) => (
        <table aria-label={`History of ${props.table}`}>
          {mark?.history.length === HISTORY_LENGTH && (
            <caption className="muted">
              The last {HISTORY_LENGTH} entries. The watermarks command lists more.
            </caption>
          )}
          <thead>
            <tr>
              {["When", "From", "To", "Entry"].map((label) => (
                <th key={label}>{label}</th>
              ))}
              <th aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {mark?.history.map((change, position) => (
              <tr key={position}>
                <td>
                  <Time at={change.changedAt} />
                </td>
                <td>
                  <code>{change.oldMark ?? "None"}</code>
                </td>
                <td>
                  <code>{change.newMark ?? "None"}</code>
                </td>
                <td>
                  <Outcome change={change} />
                </td>
                <td className="number">
                  {change.outcome === "Advanced" && (change.oldMark ?? "") < mark.mark && (
                    <button className="quiet" onClick={() => props.onRewind(change.oldMark ?? EARLIEST_MARK)}>
                      Rewind to before this…
                    </button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Loaded>
  );
}
