import { CircleCheck, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Overview } from "#api";
import { formatCount } from "../ui/numbers.ts";
import { Card } from "../ui/page.tsx";
import { useDismissals } from "./dismissals.ts";
import { troublesOf } from "./troubles.tsx";

export function Attention({ overview, actions }: { overview: Overview; actions: ReactNode }): ReactNode {
  const { isDismissed, dismiss, restoreAll } = useDismissals();
  const troubles = troublesOf(overview);
  const shown = troubles.filter(({ key, extent }) => !extent || !isDismissed(key, extent));
  return (
    <Card title="Needs attention" actions={actions}>
      {shown.length > 0 ? (
        <ul className="plain-list">
          {shown.map(({ key, item, extent }) => (
            <li key={key} className="attention-item">
              {item}
              {extent && (
                <button
                  className="quiet dismiss"
                  aria-label={`Dismiss ${key}`}
                  title="Dismiss in this browser, until it happens again"
                  // The second click of a double click would find the next item here.
                  onClick={({ detail }) => detail < 2 && dismiss(key, extent)}
                >
                  <X />
                </button>
              )}
            </li>
          ))}
        </ul>
      ) : (
        <p className="all-well">
          <CircleCheck className="tone-good" /> Nothing needs attention
        </p>
      )}
      {shown.length < troubles.length && (
        <p className="row muted dismissed">
          {formatCount(troubles.length - shown.length)} dismissed in this browser
          <button className="quiet" onClick={restoreAll}>
            Show again
          </button>
        </p>
      )}
      {overview.isPartial && (
        <p className="padded muted">So much has failed that the oldest failures are not counted.</p>
      )}
    </Card>
  );
}
