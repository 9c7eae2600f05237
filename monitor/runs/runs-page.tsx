import type { ReactNode } from "react";
import { Link } from "wouter";
import { useChoices } from "../ui/address.ts";
import { Page } from "../ui/page.tsx";
import { Pager } from "../ui/pager.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { PERIODS, RunFilters } from "./run-filters.tsx";
import { equals, useRuns } from "./run-queries.ts";
import { RunsTable } from "./runs-table.tsx";

export function RunsPage(): ReactNode {
  const [{ after, ...filters }] = useChoices();
  const { status, pipeline, trigger, time, from, to } = filters;
  const runs = useRuns({
    filters: equals({
      Status: status === "Running" ? ["Queued", "InProgress", "Canceling"] : status,
      PipelineName: pipeline,
      TriggeredByName: trigger,
      // A rerun is started by hand, so it cannot stand for its group among a trigger's runs.
      LatestOnly: trigger ? undefined : "true",
    }),
    withinMs: PERIODS.find(({ value }) => value === time)?.withinMs,
    lastUpdatedAfter: from && `${from}T00:00:00Z`,
    lastUpdatedBefore: to && `${to}T23:59:59.999Z`,
    continuationToken: after,
  });
  const older = runs.isPlaceholderData ? undefined : runs.data?.continuationToken;
  return (
    <Page title="Runs">
      <div className="card" aria-busy={runs.isPlaceholderData}>
        <header>
          <RunFilters />
        </header>
        <Loaded query={runs}>
          {({ value, continuationToken }) =>
            value.length > 0 ? (
              <RunsTable runs={value} />
            ) : (
              <NoRuns isFiltered={Object.keys(filters).length > 0} hasOlder={Boolean(continuationToken)} />
            )
          }
        </Loaded>
      </div>
      <Pager older={older} />
    </Page>
  );
}

function NoRuns({ isFiltered, hasOlder }: { isFiltered: boolean; hasOlder: boolean }): ReactNode {
  if (hasOlder)
    return <Empty title="None in this part of the history">Older runs have not been searched yet.</Empty>;
  return isFiltered ? (
    <Empty title="No run fits these filters">
      <Link href="/runs">Clear the filters</Link>
    </Empty>
  ) : (
    <Empty title="No runs yet">
      <p>
        <Link href="/pipelines">Run a pipeline</Link>, or <Link href="/triggers">start a trigger</Link>.
      </p>
    </Empty>
  );
}
