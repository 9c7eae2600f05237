import type { FrameView, Iteration, IterationStatus } from "#api";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { goTo, useChoices } from "../../ui/address.ts";
import { formatCount } from "../../ui/numbers.ts";
import { Loaded } from "../../ui/states.tsx";
import { lookOf, Status } from "../../ui/status.tsx";
import { formatDuration } from "../../ui/time.tsx";
import { TypeIcon } from "../type-icon.tsx";
import { durationMsOf } from "../wording.tsx";
import { type Place, usePlaces } from "../place.ts";
import { iterationsQuery, useItems, type Watched } from "../queries.ts";
import { DownloadButton, oneLine } from "../value.tsx";

interface IterationsProps {
  watched: Watched;
  loopKey: string;
  /** Where the list is shown. */
  place: Place;
  /** The filter, until the user chooses one. */
  firstStatus: IterationStatus | "All";
}

const STATUSES: IterationStatus[] = ["Failed", "InProgress", "Cancelled", "Succeeded"];

/** Beside an iteration, the others of its loop. */
export function LoopPanel({
  watched,
  loop: { name, key, frame },
}: {
  watched: Watched;
  loop: FrameView["loops"][number];
}): ReactNode {
  return (
    <aside className="panel" aria-label="Loop">
      <header>
        <TypeIcon type="ForEach" />
        <h2>
          <bdi>{name}</bdi>
        </h2>
      </header>
      <Iterations key={key} watched={watched} loopKey={key} place={{ frame }} firstStatus="All" />
    </aside>
  );
}

export function Iterations({ watched, loopKey, place, firstStatus }: IterationsProps): ReactNode {
  const [{ status = firstStatus, from: fromText }] = useChoices();
  const at = usePlaces(watched.runId);
  const from = Number(fromText) || 0;
  const wanted = STATUSES.find((one) => one === status);
  const page = useQuery({
    ...iterationsQuery(watched, loopKey, from, wanted),
    placeholderData: (last) => last,
  });
  const turnTo = (status: string, from?: number): void =>
    goTo(at({ ...place, status, from: from?.toString() }));
  return (
    <Loaded query={page}>
      {({ counts, value, nextFrom }) => (
        <section className="iterations" aria-label="Iterations">
          <div className="segments" role="group" aria-label="Status of iterations">
            <button type="button" aria-pressed={!wanted} onClick={() => turnTo("All")}>
              All {formatCount(counts.begun)}
            </button>
            {STATUSES.filter((one) => counts[one] > 0 || one === wanted).map((one) => (
              <button key={one} type="button" aria-pressed={one === wanted} onClick={() => turnTo(one)}>
                {lookOf(one).label} {formatCount(counts[one])}
              </button>
            ))}
          </div>
          {value.length > 0 ? (
            <Entries
              watched={watched}
              loopKey={loopKey}
              iterations={value}
              current={place.activity ? undefined : place.frame}
              list={{ status, from: fromText }}
            />
          ) : (
            <p className="muted">
              {nextFrom === undefined
                ? "There are none here."
                : "There are none in this stretch. Try the next."}
            </p>
          )}
          <div className="row">
            {(from > 0 || nextFrom !== undefined) && (
              <>
                <button type="button" disabled={from === 0} onClick={() => turnTo(status)}>
                  First
                </button>
                <button
                  type="button"
                  disabled={nextFrom === undefined}
                  onClick={() => turnTo(status, nextFrom)}
                >
                  Next
                </button>
                <form action={(form) => turnTo("All", Number(form.get("iteration")) - 1)}>
                  <input
                    name="iteration"
                    type="number"
                    required
                    min={1}
                    max={counts.begun}
                    placeholder="Go to"
                    aria-label="Go to iteration"
                  />
                </form>
              </>
            )}
            {counts.total !== undefined && (
              <span className="row actions muted">
                Items{" "}
                <DownloadButton label="items" source={{ runId: watched.runId, kind: "items", of: loopKey }} />
              </span>
            )}
          </div>
        </section>
      )}
    </Loaded>
  );
}

interface EntriesProps extends Pick<IterationsProps, "watched" | "loopKey"> {
  iterations: Iteration[];
  /** The frame that is shown. */
  current: string | undefined;
  list: Pick<Place, "status" | "from">;
}

function Entries({ watched, loopKey, iterations, current, list }: EntriesProps): ReactNode {
  const at = usePlaces(watched.runId);
  const items = useItems(
    watched.runId,
    loopKey,
    iterations.map(({ iteration }) => iteration),
  );
  return (
    <ol className="entries">
      {iterations.map(({ iteration, frame, status, start, end, failure }, position) => (
        <li key={frame}>
          <Link href={at({ frame, ...list })} aria-current={frame === current || undefined}>
            <Status status={status} iconOnly /> <span className="unseen">iteration </span>
            <span>{formatCount(iteration + 1)}</span>{" "}
            <code className="clipped muted">{oneLine(items[position]?.text ?? "")}</code>{" "}
            <span className="muted actions">
              {start && formatDuration(durationMsOf({ start, end }, watched.nowMs))}
            </span>
          </Link>
          {failure && (
            <Link
              className="failure tone-bad"
              href={at({ frame, activity: failure.activityName })}
              title={failure.message}
            >
              <span className="clipped">
                <bdi>{failure.activityName}</bdi>: {failure.message}
              </span>
            </Link>
          )}
        </li>
      ))}
    </ol>
  );
}
