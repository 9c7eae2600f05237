import "./events.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { EventRecord, Page as Paged } from "#api";
import { get } from "../server/client.ts";
import { useFactory } from "../server/factory.ts";
import { QUIET_MS } from "../server/live.ts";
import { useChoices } from "../ui/address.ts";
import { FilterSelect } from "../ui/filter-select.tsx";
import { Page } from "../ui/page.tsx";
import { Pager } from "../ui/pager.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { Fates, OUTCOMES } from "./fates.tsx";
import { isPath, PathCheck } from "./path-check.tsx";

const SOURCES = {
  Delivery: "Event Grid or the API",
  FolderWatcher: "Folder watcher",
  Listing: "Catch-up listing",
};
const OUTCOME_LABELS = new Map(Object.entries(OUTCOMES).map(([outcome, { label }]) => [outcome, label]));
/** A search reads up to a thousand rows. */
const SEARCH_MS = 3 * QUIET_MS;

export function EventsPage(): ReactNode {
  const [{ trigger, outcome, search = "", after }] = useChoices();
  const isFiltered = Boolean(trigger ?? outcome ?? search);
  const asked = { trigger, outcome, search, continuationToken: after };
  const query = useQuery({
    queryKey: ["events", asked],
    queryFn: ({ signal }) => get<Paged<EventRecord>>("/events", { query: asked, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: isFiltered ? SEARCH_MS : QUIET_MS,
  });
  const names = useFactory().data?.triggerNames ?? [];
  return (
    <Page title="Events">
      <div className="card events">
        <header>
          <SearchBox label="Find a file, or try container/folder/file" />
          <FilterSelect name="trigger" options={names} />
          <FilterSelect
            name="outcome"
            options={[...OUTCOME_LABELS.keys()]}
            labelOf={(one) => OUTCOME_LABELS.get(one) ?? one}
          />
        </header>
        <Loaded query={query}>
          {({ value, continuationToken }) => (
            <>
              {value.length > 0 ? (
                <EventTable events={value} />
              ) : continuationToken ? (
                <Empty title="None among these events.">There are older ones to search.</Empty>
              ) : (
                <NoEvents isFiltered={isFiltered} />
              )}
              <Pager older={continuationToken} />
            </>
          )}
        </Loaded>
      </div>
      {isPath(search) && <PathCheck path={search} />}
    </Page>
  );
}

function NoEvents({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return (
    <Empty title={isFiltered ? "No such event in the last seven days." : "No events in the last seven days."}>
      <p>
        Dropped a file and nothing happened? Type its <code>container/folder/file</code> above to try it
        against each trigger.
      </p>
      <p>
        Under <code>serve</code>, it must land in a subfolder of a watched folder, be completely written, and
        not have a working name such as <code>.tmp</code>. On Azure, check the storage account’s Event Grid
        subscription.
      </p>
    </Empty>
  );
}

function EventTable({ events }: { events: EventRecord[] }): ReactNode {
  return (
    <div className="scrolled" role="region" aria-label="Received events" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>Received</th>
            <th>Event</th>
            <th>What became of it</th>
          </tr>
        </thead>
        <tbody>
          {events.map(({ id, receivedAt, subject, kind, account, via, fates, sent, sampledUntil }) => (
            <tr key={id}>
              <td>
                <Time at={receivedAt} />
              </td>
              <td className="message">
                {subject || <span className="muted">No subject</span>}
                <p className="muted">
                  {[account ? `${kind} in ${account}` : kind, SOURCES[via]].filter(Boolean).join(" · ")}
                </p>
              </td>
              <td>
                <Fates fates={fates} />
                {sent && (
                  <details>
                    <summary className="muted">As it was sent</summary>
                    <pre className="message">{sent}</pre>
                  </details>
                )}
                {sampledUntil && (
                  <p className="muted">
                    So many came like this that further ones went unrecorded until <Time at={sampledUntil} />.
                  </p>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
